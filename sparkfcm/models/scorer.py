"""Scores blocks of candidates with a trained model, one column of features at a time."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.features.columns import Column
from sparkfcm.features.featurizer import count_candidates, featurize_together
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.table import WORDS
from sparkfcm.models.kernels.conjunction import Types
from sparkfcm.models.kernels.embedding import FoldedWeights, Projections, add_projections
from sparkfcm.models.kernels.linear import FeatureWeights, KnownFeatures
from sparkfcm.models.kernels.word_vectors import EmbeddingTable, make_embeddings
from sparkfcm.models.manifest import Calibration
from sparkfcm.models.model import Model
from sparkfcm.models.probabilities import TopLabels, top_labels
from sparkfcm.primitives.lanes import aligned_zeros
from sparkfcm.primitives.lists import gather

_SMALL_BLOCK = 1_024
"""With fewer candidates, calls cost more than their work, so like templates share one column."""


@dataclass(frozen=True)
class Scored:
    """A block's margins, and all that `word_attributions` needs to explain them."""

    margins: np.ndarray  # (candidates, padded labels), then any factors' sums
    calibration: Calibration
    feature_weights: FeatureWeights
    features: list[KnownFeatures]
    weights: FoldedWeights
    embeddings: EmbeddingTable
    words: list[tuple[Column, Projections]]

    @cached_property
    def top(self) -> TopLabels:
        return top_labels(self.margins, self.feature_weights.classes, self.calibration)


class _BatchVectors(NamedTuple):
    """A batch's distinct words: their rows of the vectors, and a table of just them."""

    tokens: Tokens
    rows: np.ndarray
    embeddings: EmbeddingTable


class Scorer:
    """Make one per thread, and keep it: making one indexes the model's keys."""

    def __init__(self, model: Model) -> None:
        self.model, templates = model, model.recipe.templates
        self._apart = [[template] for template in templates]
        self._alike = [list(run) for _, run in groupby(templates, attrgetter("emits", "typed"))]
        arrays, classes = model.arrays, len(model.classes)
        self._feature_weights = FeatureWeights(arrays, classes, model.recipe.factors)
        self._weights = FoldedWeights(arrays, classes)
        self._embeddings = make_embeddings(model.vectors, arrays["tuned_words"], arrays["tuning"])
        self._batch_vectors: _BatchVectors | None = None

    def score(
        self, tokens: Tokens, candidates: Pairs | Spans, types: Types | None = None
    ) -> Scored:
        terms, weights = self._feature_weights, self._weights
        embeddings = self._vectors_of(tokens).embeddings
        sums = aligned_zeros(count_candidates(candidates), terms.table.shape[1])
        features, words = [], []
        for templates in self._alike if len(sums) < _SMALL_BLOCK else self._apart:
            column = featurize_together(templates, tokens, candidates)
            own_types = types if templates[0].typed else None
            if templates[0].emits == WORDS:
                rows = gather(tokens.word_number, column.tokens)
                projections = add_projections(weights, embeddings, column, rows, own_types, sums)
                words.append((column, projections))
            else:
                features.append(terms.add(column, own_types, sums))
        terms.add_interactions(sums)
        return Scored(sums, self.model.calibration, terms, features, weights, embeddings, words)

    def count_unknown(self, tokens: Tokens) -> int:
        """The number of tokens that have no vector."""
        rows = gather(self._vectors_of(tokens).rows, tokens.word_number)
        return int(np.count_nonzero(rows == 0))

    def _vectors_of(self, tokens: Tokens) -> _BatchVectors:
        if self._batch_vectors is None or self._batch_vectors.tokens is not tokens:
            rows = self.model.vectors.rows_of(tokens.distinct_words)
            self._batch_vectors = _BatchVectors(tokens, rows, self._embeddings.take(rows))
        return self._batch_vectors
