"""Scores blocks of candidates with a trained model, one template's column at a time."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.corpus import Spans, Tokens
from sparkfcm.features.columns import Column
from sparkfcm.features.featurizer import count_candidates, featurize
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.table import WORDS
from sparkfcm.models.conjunction import Types
from sparkfcm.models.folding import FoldedWeights
from sparkfcm.models.model import Model
from sparkfcm.models.probabilities import Guesses, guess
from sparkfcm.models.projections import Projections, add_projections
from sparkfcm.models.sparse import Known, SparseTerms
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.primitives.lanes import aligned_zeros
from sparkfcm.primitives.lists import gather
from sparkfcm.vectors.table import Vectors


class Scored(NamedTuple):
    """A block's margins, and all that `shares.word_shares` needs to explain them."""

    margins: np.ndarray  # further columns hold the sums of the factors, if the model has any
    guesses: Guesses
    sparse_terms: SparseTerms
    features: list[Known]
    weights: FoldedWeights
    lexicon: Lexicon
    words: list[tuple[Column, Projections]]


class _Narrowed(NamedTuple):
    """A corpus's distinct words: their rows of the vectors, and a lexicon of just them."""

    tokens: Tokens
    rows: np.ndarray
    lexicon: Lexicon


def make_lexicon(vectors: Vectors, tuned_words: np.ndarray, changes: np.ndarray) -> Lexicon:
    """`changes[i + 1]` is what fine-tuning added to the vector of `tuned_words[i]`."""
    change_of = np.zeros(len(vectors.scales) if len(tuned_words) else 0, np.int32)
    change_of[tuned_words] = np.arange(1, len(tuned_words) + 1)
    return Lexicon(vectors.codes, vectors.scales, change_of, changes)


class Scorer:
    """Make one per thread, and keep it: making one indexes the model's keys."""

    def __init__(self, model: Model, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        """`arrays` replaces some of the model's own."""
        self.model, self._templates = model, model.recipe.templates
        arrays, classes = {**model.arrays, **(arrays or {})}, len(model.classes)
        self._sparse_terms = SparseTerms(arrays, classes, model.recipe.factors)
        self._weights = FoldedWeights(arrays, classes)
        self._lexicon = make_lexicon(model.vectors, arrays["tuned_words"], arrays["tuning"])
        self._narrowed: _Narrowed | None = None

    def score(
        self, tokens: Tokens, candidates: Pairs | Spans, types: Types | None = None
    ) -> Scored:
        terms, weights = self._sparse_terms, self._weights
        lexicon = self._narrowed_to(tokens).lexicon
        sums = aligned_zeros(count_candidates(candidates), terms.table.shape[1])
        features, words = [], []
        for template in self._templates:
            column = featurize(template, tokens, candidates)
            own_types = types if template.typed else None
            if template.emits == WORDS:
                rows = gather(tokens.word_number, column.tokens)
                projections = add_projections(weights, lexicon, column, rows, own_types, sums)
                words.append((column, projections))
            else:
                features.append(terms.add(column, own_types, sums))
        terms.add_interactions(sums)
        guesses = guess(sums, terms.classes, self.model.calibration)
        return Scored(sums, guesses, terms, features, weights, lexicon, words)

    def count_unknown(self, tokens: Tokens) -> int:
        """The number of tokens that have no vector."""
        rows = gather(self._narrowed_to(tokens).rows, tokens.word_number)
        return int(np.count_nonzero(rows == 0))

    def _narrowed_to(self, tokens: Tokens) -> _Narrowed:
        if self._narrowed is None or self._narrowed.tokens is not tokens:
            rows = self.model.vectors.rows_of(tokens.distinct_words)
            self._narrowed = _Narrowed(tokens, rows, self._lexicon.take(rows))
        return self._narrowed
