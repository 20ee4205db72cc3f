"""Scores blocks of candidates with a trained model, one template's column at a time."""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.features.columns import Column
from sparkfcm.features.featurizer import count_candidates, featurize
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.table import WORDS
from sparkfcm.models.kernels.conjunction import Types
from sparkfcm.models.kernels.embedding import FoldedWeights, Projections, add_projections
from sparkfcm.models.kernels.linear import FeatureWeights, KnownFeatures
from sparkfcm.models.kernels.word_vectors import EmbeddingTable, make_embeddings
from sparkfcm.models.model import Model
from sparkfcm.models.probabilities import TopLabels, top_labels
from sparkfcm.primitives.lanes import aligned_zeros
from sparkfcm.primitives.lists import gather


class Scored(NamedTuple):
    """A block's margins, and all that `word_attributions` needs to explain them."""

    margins: np.ndarray  # (candidates, padded labels), then any factors' sums
    top: TopLabels
    feature_weights: FeatureWeights
    features: list[KnownFeatures]
    weights: FoldedWeights
    embeddings: EmbeddingTable
    words: list[tuple[Column, Projections]]


class _BatchVectors(NamedTuple):
    """A batch's distinct words: their rows of the vectors, and a table of just them."""

    tokens: Tokens
    rows: np.ndarray
    embeddings: EmbeddingTable


class Scorer:
    """Make one per thread, and keep it: making one indexes the model's keys."""

    def __init__(self, model: Model) -> None:
        self.model, self._templates = model, model.recipe.templates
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
        for template in self._templates:
            column = featurize(template, tokens, candidates)
            own_types = types if template.typed else None
            if template.emits == WORDS:
                rows = gather(tokens.word_number, column.tokens)
                projections = add_projections(weights, embeddings, column, rows, own_types, sums)
                words.append((column, projections))
            else:
                features.append(terms.add(column, own_types, sums))
        terms.add_interactions(sums)
        top = top_labels(sums, terms.classes, self.model.calibration)
        return Scored(sums, top, terms, features, weights, embeddings, words)

    def count_unknown(self, tokens: Tokens) -> int:
        """The number of tokens that have no vector."""
        rows = gather(self._vectors_of(tokens).rows, tokens.word_number)
        return int(np.count_nonzero(rows == 0))

    def _vectors_of(self, tokens: Tokens) -> _BatchVectors:
        if self._batch_vectors is None or self._batch_vectors.tokens is not tokens:
            rows = self.model.vectors.rows_of(tokens.distinct_words)
            self._batch_vectors = _BatchVectors(tokens, rows, self._embeddings.take(rows))
        return self._batch_vectors
