"""FCM scoring as a PyTorch expert would write it, given all that can be prepared for free.

Features are ready-made, type conjunctions and calibration are folded into one matrix per pair of
types, and pairs are grouped by those types. What is timed is `embedding_bag`, a matrix product
and a softmax, in float32 on one thread, at the best of several batch sizes.
"""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import torch

from benchmarks.speed.measuring import measure, seconds_of
from benchmarks.speed.results import Figure
from sparkfcm.documents.validation import accept
from sparkfcm.extraction.relation_scorer import RelationScorer
from sparkfcm.features.examples import describe_arguments, pairable
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.models.kernels.conjunction import Types, conjoin
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.model import RelationModel
from sparkfcm.primitives.lists import join, offsets_of, ranges, sort_by

BATCH_SIZES = (32, 64, 128, 256, 512, 2048)
_TRIAL_SHARE = 5  # each size is tried on every fifth batch
_TOLERANCE = 1e-3


class Features(NamedTuple):
    lengths: np.ndarray  # per pair: its number of entries
    types: np.ndarray  # (pairs, 2)
    expected: np.ndarray  # (pairs, 2): our probabilities of the best label and of NOTHING
    roles: np.ndarray  # per entry
    words: np.ndarray  # per entry


class Batch(NamedTuple):
    pairs: np.ndarray
    words: torch.Tensor
    offsets: torch.Tensor  # a bag for each pair and role
    matrix: torch.Tensor  # (roles * dimensions, classes)


class TorchScorer:
    """Scores the pairs of some documents with a model that has only FCM's term, not fine-tuned."""

    def __init__(self, model: RelationModel, documents: Iterable[pa.RecordBatch]) -> None:
        blocks = zip(*_featurize(model, documents), strict=True)
        features = Features(*map(np.concatenate, blocks))
        roles, role = np.unique(features.roles, return_inverse=True)
        self._expected, count = features.expected, len(features.lengths)
        bag = np.repeat(np.arange(count), features.lengths) * len(roles) + role
        self._words = features.words[np.argsort(bag, kind="stable")]
        self._bag_sizes = np.bincount(bag, minlength=count * len(roles)).reshape(count, -1)
        self._starts, self._lengths = offsets_of(features.lengths), features.lengths
        types, group = np.unique(features.types, axis=0, return_inverse=True)
        self._groups = np.split(np.argsort(group, kind="stable"), np.bincount(group).cumsum()[:-1])
        self._matrices = list(_fold(model, roles, types))
        self._vectors = torch.from_numpy(model.vectors.codes * model.vectors.scales[:, None])
        self._bias = torch.zeros(len(model.classes))
        self._bias[NOTHING] = model.calibration.bias

    def batches(self, size: int) -> Iterator[Batch]:
        for group, matrix in zip(self._groups, self._matrices, strict=True):
            for pairs in np.array_split(group, -(-len(group) // size)):
                words = self._words[ranges(self._starts[pairs], self._lengths[pairs])]
                offsets = offsets_of(self._bag_sizes[pairs].ravel())[:-1].astype(words.dtype)
                yield Batch(pairs, torch.from_numpy(words), torch.from_numpy(offsets), matrix)

    def probabilities(self, batch: Batch) -> torch.Tensor:
        sums = torch.nn.functional.embedding_bag(
            batch.words, self._vectors, batch.offsets, mode="sum"
        )
        return torch.addmm(self._bias, sums.view(len(batch.pairs), -1), batch.matrix).softmax(1)

    @torch.inference_mode()
    def score(self, batches: Iterable[Batch]) -> None:
        for batch in batches:
            self.probabilities(batch)

    def check(self, batches: Iterable[Batch]) -> None:
        """Make sure that it computes what we do."""
        for batch in batches:
            found = self.probabilities(batch).numpy()
            both = np.column_stack([found[:, NOTHING + 1 :].max(axis=1), found[:, NOTHING]])
            np.testing.assert_allclose(both, self._expected[batch.pairs], atol=_TOLERANCE)

    def held_mb(self) -> float:
        return sum(tensor.nbytes for tensor in (self._vectors, *self._matrices)) / 2**20


def time_scoring(
    model: RelationModel, documents: Iterable[pa.RecordBatch], repeats: int
) -> tuple[Figure, int]:
    """Returns the figure, whose memory is that of the weights, and the best batch size."""
    torch.set_num_threads(1)
    scorer = TorchScorer(model, documents)
    scorer.check(scorer.batches(BATCH_SIZES[-1]))

    def trial(size: int) -> float:
        some = list(scorer.batches(size))[::_TRIAL_SHARE]
        return seconds_of(partial(scorer.score, some)) / sum(len(batch.pairs) for batch in some)

    best = min(BATCH_SIZES, key=trial)
    batches = list(scorer.batches(best))
    figure = measure(partial(scorer.score, batches), repeats)._replace(peak_mb=scorer.held_mb())
    return figure.per(sum(len(batch.pairs) for batch in batches), "pairs"), best


def _featurize(model: RelationModel, documents: Iterable[pa.RecordBatch]) -> Iterator[Features]:
    scorer = RelationScorer(model)
    for batch in documents:
        corpus = accept(batch, model.recipe.layers)
        mentions, rows = pairable(corpus.given_mentions), model.vectors.rows_of(corpus.tokens.word)
        types = model.mention_types.of(describe_arguments(corpus, mentions))
        if not model.manifest.mention_types:  # then one matrix serves all pairs
            types = np.zeros_like(types)
        for pairs, scores in scorer.score(corpus, mentions, pair_blocks(corpus.tokens, mentions)):
            scored = scores.scored
            entries = join([column for column, _ in scored.words])
            offsets, order = sort_by(entries.owners, len(scored.margins))
            yield Features(
                np.diff(offsets),
                np.column_stack([types[pairs.first_mention], types[pairs.second_mention]]),
                np.column_stack([scored.top.probability, scored.top.nothing]),
                entries.features[order],
                rows[entries.tokens[order]],
            )


def _fold(model: RelationModel, roles: np.ndarray, types: np.ndarray) -> Iterator[torch.Tensor]:
    keys, classes = model.arrays["slot_keys"].tolist(), len(model.classes)
    slot_of = {key: slot for slot, key in enumerate(keys, 1)}
    weights = model.arrays["embedding"].reshape(len(keys) + 1, classes, -1)
    for pair in types:
        # An untyped role has no slots for its other variants.
        conjoined = conjoin(roles, np.zeros_like(roles), Types(*pair[:, None].copy()))
        slots = [[slot_of.get(key, 0) for key in variants] for variants in conjoined.tolist()]
        folded = weights[slots].sum(axis=1) * np.float32(model.calibration.inverse_temperature)
        yield torch.from_numpy(folded.transpose(0, 2, 1).reshape(-1, classes).copy())
