"""Labelled sentences as the transformer learns from them."""

import json
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.errors import SparkfcmError
from sparkfcm.features.examples import pairable
from sparkfcm.features.gold import LABELS, GoldRelations, entity_labels
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.features.spans import MAX_LENGTH
from sparkfcm.models.labels import NOTHING, Classes
from sparkfcm.models.transformer.model import Labels
from sparkfcm.models.transformer.pieces import Pieces, PieceTokenizer
from sparkfcm.primitives.lists import booleans, offsets_by, owners_of
from sparkfcm.settings import RELATIONS
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.counts import add_counts
from sparkfcm.training.examples.targets import Balance, encode_targets

MAX_UNRELATED_PAIRS = 500
"""A sentence with more gives a sample of them."""

SAME_TYPE_NESTED_SHARE = 0.05


class Example(NamedTuple):
    """A sentence. Spans count its own words, and pairs its own mentions."""

    pieces: Pieces
    start: np.ndarray  # (mentions,)
    end: np.ndarray
    types: np.ndarray  # NOTHING if the mention has no type
    first: np.ndarray  # (pairs,)
    second: np.ndarray
    targets: np.ndarray  # (pairs, relations): each row sums to the pair's weight

    @property
    def size(self) -> int:
        return sum(len(window.ids) for window in self.pieces.windows)


class Sentences(NamedTuple):
    """Some of a batch's sentences."""

    corpus: DocumentBatch
    numbers: np.ndarray

    @classmethod
    def labelled(cls, corpus: DocumentBatch, marked: np.ndarray) -> "Sentences":
        """Those that are `marked`, have words, and lie in documents whose mentions are known."""
        known = booleans(corpus.batch["mentions"].is_valid())[corpus.sentences.document]
        return cls(corpus, np.flatnonzero(marked & known & (np.diff(corpus.sentence_bounds) > 0)))

    def mentions(self) -> Mentions:
        """Sentence by sentence."""
        mentions = pairable(self.corpus.given_mentions)
        own = np.flatnonzero(np.isin(mentions.sentence, self.numbers))
        return mentions.take(own[np.argsort(mentions.sentence[own], kind="stable")])


def agree_on_labels(
    train: Sequence[Sentences], symmetric: Collection[str], collective: Collective
) -> Labels:
    """Find what all ranks' training documents label, and refuse them if it cannot be learnt."""
    types, relations, widths = Counter[str](), Counter[str](), Counter[str]()
    balance, nested = Balance(RELATIONS), 0
    for sentences in train:
        mentions = sentences.mentions()
        types.update(mentions.types.drop_null().to_pylist())
        widths.update(map(str, (mentions.spans.end - mentions.spans.start).tolist()))
        nested += _count_nested_in_own_type(mentions)
        _, _, labels = labelled_pairs(sentences.corpus, mentions)
        balance.add(labels, np.zeros(len(labels), np.bool_))
        related = [label for label in labels.flatten().to_pylist() if label["label"] is not None]
        relations.update(json.dumps([label["label"], label["reversed"]]) for label in related)
    seen = [tuple(json.loads(key)) for key in add_counts(relations, collective)]
    if not seen:
        raise SparkfcmError(
            "there are no labels to train on: the documents have no relation between two "
            "mentions of a sentence"
        )
    balance.check(collective)
    all_types, all_widths = add_counts(types, collective), add_counts(widths, collective)
    nested = add_counts({"nested": nested}, collective).get("nested", 0)
    return Labels(
        Classes.of([(name, False) for name in all_types], ()),
        Classes.of(seen, symmetric),
        min(max(map(int, all_widths)) + 2, MAX_LENGTH),
        nested > SAME_TYPE_NESTED_SHARE * sum(all_widths.values()),
    )


def make_examples(train: Sentences, tokenizer: PieceTokenizer, labels: Labels) -> Iterator[Example]:
    (corpus, sentences), mentions = train, train.mentions()
    first, second, lists = labelled_pairs(corpus, mentions)
    weights, _, offsets, classes, shares = encode_targets(lists, labels.relations)
    targets = np.zeros((len(first), len(labels.relations)), np.float32)
    np.add.at(targets, (owners_of(offsets), classes), shares)
    targets *= weights[:, None]

    types = labels.types.number(entity_labels(mentions))
    count = len(corpus.sentence_bounds) - 1
    mention_bounds = offsets_by(mentions.sentence, count)
    pair_bounds = offsets_by(mentions.sentence[first], count)
    for sentence, pieces in zip(sentences, tokenizer.split(corpus, sentences), strict=True):
        own, pairs = (slice(*bounds[sentence:][:2]) for bounds in (mention_bounds, pair_bounds))
        if len(labels.types) > 1 or pairs.stop > pairs.start:
            base = corpus.sentence_bounds[sentence]
            spans = mentions.spans.start[own] - base, mentions.spans.end[own] - base
            kept = pairs.start + _sample_pairs(targets[pairs])
            ends = first[kept] - own.start, second[kept] - own.start
            yield Example(pieces, *spans, types[own], *ends, targets[kept])


def labelled_pairs(
    corpus: DocumentBatch, mentions: Mentions
) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """The pairs that somebody judged, sentence by sentence, with their LABELS."""
    gold = GoldRelations(corpus, mentions)
    ends, columns = [np.zeros((2, 0), np.int32)], [pa.array([], LABELS)]
    for pairs in pair_blocks(corpus.tokens, mentions):
        labels = gold.labels_of(pairs.first_mention, pairs.second_mention)
        judged = booleans(labels.is_valid())
        ends.append(np.stack([pairs.first_mention, pairs.second_mention])[:, judged])
        columns.append(labels.drop_null())
    first, second = np.hstack(ends)
    return first, second, pa.concat_arrays(columns)


def _sample_pairs(targets: np.ndarray) -> np.ndarray:
    related = targets[:, NOTHING + 1 :].any(axis=1)
    unrelated = np.flatnonzero(~related)
    if len(unrelated) > MAX_UNRELATED_PAIRS:
        unrelated = np.random.default_rng(0).choice(unrelated, MAX_UNRELATED_PAIRS, replace=False)
    return np.append(np.flatnonzero(related), unrelated)


def _count_nested_in_own_type(mentions: Mentions) -> int:
    spans, names = mentions.spans, mentions.types.to_pylist()
    reach: dict[str, int] = {}
    nested = 0
    for mention in np.lexsort((-spans.end, spans.start)):  # by start, and the longest first
        name, end = names[mention], int(spans.end[mention])
        nested += end <= reach.get(name, 0)
        reach[name] = max(end, reach.get(name, 0))
    return nested
