"""Scores a transformer on all ranks' held-out sentences, and fits its calibration to them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import Mentions
from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.calibration import Fit, HeldOut, calibrate
from sparkfcm.extraction.transformer import score_pairs
from sparkfcm.features.examples import pairable
from sparkfcm.features.gold import (
    MISSING,
    Labelling,
    entity_labels,
    match_spans,
    typed,
)
from sparkfcm.models.labels import NOTHING, UNSEEN, Classes
from sparkfcm.models.manifest import Calibration
from sparkfcm.models.transformer.model import Calibrations, Labels, Transformer
from sparkfcm.models.transformer.reading import Reading, distributions
from sparkfcm.primitives.lists import booleans, owners_of
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.targets import encode_targets
from sparkfcm.training.transformer.examples import Sentences, labelled_pairs

MAX_SENTENCES = 2_000
COMPARED_SENTENCES = 200
_NO_FIT = Fit(Calibration(), 0.0, 0.0)


class Assessment(NamedTuple):
    mentions: Fit
    pairs: Fit  # of the given mentions

    @property
    def calibrations(self) -> Calibrations:
        return Calibrations(self.mentions.calibration, self.pairs.calibration)

    @property
    def merit(self) -> float:
        return self.mentions.f1 + self.pairs.f1


class DevSet:
    """This rank's held-out documents. Every rank must make the same calls."""

    def __init__(
        self, held_out: Sequence[Sentences], labels: Labels, collective: Collective
    ) -> None:
        self._held_out, self._labels, self._collective = held_out, labels, collective
        totals = np.zeros(2, np.int64)
        for sentences in held_out:
            _, _, lists = labelled_pairs(sentences.corpus, sentences.mentions())
            known = labels.relations.number(lists.flatten()) > NOTHING
            totals += len(sentences.numbers), int(known.sum())
        collective.allreduce(totals)
        self._count = int(totals[0])
        if not totals[1]:
            raise SparkfcmError(
                "the held-out data has no example of a relation that the training data has, so "
                "it cannot tell a good model from a bad one; give dev data that has some"
            )

    def assess(self, model: Transformer) -> Assessment:
        readings = list(self._read(model, MAX_SENTENCES))
        types, relations = self._labels.types, self._labels.relations
        pairs = self._fit((_given_pairs(r, relations) for r in readings), len(relations))
        spans = (_spans(reading, types) for reading in readings)
        mentions = self._fit(spans, len(types)) if len(types) > 1 else None
        return Assessment(mentions or _NO_FIT, pairs or _NO_FIT)

    def disagreement(self, model: Transformer, other: Transformer) -> float:
        """The probability that moves between the two, as a share of that of all labels."""
        sums = np.zeros(2)
        readings = (self._read(each, COMPARED_SENTENCES) for each in (model, other))
        for own, others in zip(*readings, strict=True):
            spans, mentions = own.candidates(), _given_mentions(own)
            for one, another in (
                [distributions(r.span_scores(spans), Calibration()) for r in (own, others)],
                [score_pairs(model, r, mentions).probabilities for r in (own, others)],
            ):
                sums += np.abs(one - another).sum() / 2, one[:, NOTHING + 1 :].sum()
        self._collective.allreduce(sums)
        return float(sums[0] / max(sums[1], 1))

    def _read(self, model: Transformer, most: int) -> Iterator[Reading]:
        """Sentences at even intervals, about `most` over all ranks."""
        for corpus, numbers in self._held_out:
            yield from model.read(corpus, numbers[:: -(-self._count // most)])

    def _fit(self, parts: Iterable[HeldOut], classes: int) -> Fit | None:
        """Join all ranks' parts. Returns None if they have nothing to find."""
        scores, golds, count = [np.zeros((0, classes), np.float32)], [np.zeros((0, 3))], 0
        for part in parts:
            scores.append(part.scores)
            gold = part.gold_examples + count, part.gold_classes, part.gold_shares
            golds.append(np.column_stack(np.broadcast_arrays(*gold)))
            count += len(part.scores)
        gather, own = self._collective.allgather, np.concatenate(golds)
        own[:, 0] += gather(np.array([count]))[: self._collective.rank].sum()
        examples, numbers, shares = gather(own).T
        all_scores = gather(np.concatenate(scores))
        if not np.any(numbers != NOTHING):
            return None
        return calibrate(
            HeldOut(all_scores, classes, examples.astype(int), numbers.astype(np.int32), shares)
        )


def _given_mentions(reading: Reading) -> Mentions:
    return reading.own(pairable(reading.corpus.given_mentions))


def _given_pairs(reading: Reading, relations: Classes) -> HeldOut:
    mentions = _given_mentions(reading)
    first, second, lists = labelled_pairs(reading.corpus, mentions)
    return _held_out(reading.pair_scores(mentions, first, second), lists, relations)


def _spans(reading: Reading, types: Classes) -> HeldOut:
    candidates, given = reading.candidates(), _given_mentions(reading)
    known = typed(given)
    lists = Labelling(known.spans.keys(), entity_labels(known)).of(
        candidates.keys(), match_spans(candidates, given.spans) == MISSING
    )
    missed = np.count_nonzero(match_spans(known.spans, candidates) == MISSING)
    return _with_missed(_held_out(reading.span_scores(candidates), lists, types), int(missed))


def _held_out(scores: np.ndarray, lists: pa.Array, classes: Classes) -> HeldOut:
    _, _, offsets, numbers, shares = encode_targets(lists.drop_null(), classes)
    labelled = booleans(lists.is_valid())
    return HeldOut(scores[labelled], len(classes), owners_of(offsets), numbers, shares)


def _with_missed(held_out: HeldOut, missed: int) -> HeldOut:
    """Count gold labels that had no candidate, as those of one more that is surely NOTHING."""
    scores, classes, examples, numbers, shares = held_out
    hopeless = np.where(np.arange(classes) == NOTHING, 0, -100).astype(np.float32)
    return HeldOut(
        np.vstack([scores, hopeless]),
        classes,
        np.append(examples, np.full(missed, len(scores))),
        np.append(numbers, np.full(missed, UNSEEN)),
        np.append(np.broadcast_to(shares, len(numbers)), np.ones(missed)),
    )
