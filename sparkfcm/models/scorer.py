"""Scores blocks of candidates with a trained model."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.corpus import Spans, Tokens
from sparkfcm.features.columns import NO_TOKEN
from sparkfcm.features.featurizer import featurize
from sparkfcm.features.pairs import Pairs
from sparkfcm.models.conjunction import Types, no_types, sparse_entries, word_entries
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.model import Model
from sparkfcm.models.probabilities import Guesses, guess
from sparkfcm.models.projections import Projections
from sparkfcm.models.terms import interaction, linear
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.models.terms.interaction import Factors, make_factors
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import aligned_zeros, padded
from sparkfcm.vectors.table import Vectors


class Addends(NamedTuple):
    """One term of the scores: candidate `c` adds up `values[rows[offsets[c]:offsets[c + 1]]]`."""

    values: np.ndarray
    offsets: np.ndarray
    rows: np.ndarray
    tokens: np.ndarray  # the token that each row is about, or NO_TOKEN


class Scored(NamedTuple):
    """A block's scores. Its addends hold until the scorer's next block."""

    scores: np.ndarray
    guesses: Guesses
    addends: list[Addends]


def make_lexicon(vectors: Vectors, tuned_words: np.ndarray, changes: np.ndarray) -> Lexicon:
    """`changes[i + 1]` is what fine-tuning added to the vector of `tuned_words[i]`."""
    change_of = np.zeros(len(vectors.scales) if len(tuned_words) else 0, np.int32)
    change_of[tuned_words] = np.arange(1, len(tuned_words) + 1)
    return Lexicon(vectors.codes, vectors.scales, change_of, changes)


class Scorer:
    """Holds a cache, so make one per thread and keep it."""

    def __init__(self, model: Model, arrays: Mapping[str, np.ndarray] | None = None) -> None:
        """`arrays` replaces some of the model's own."""
        self.model, self._templates = model, model.recipe.templates
        arrays, classes = {**model.arrays, **(arrays or {})}, len(model.classes)
        self._features = build_index(arrays["feature_keys"])
        self._linear, self._interaction = arrays["linear"], arrays["interaction"]
        self._factors = make_factors(model.recipe.factors, classes)
        lexicon = make_lexicon(model.vectors, arrays["tuned_words"], arrays["tuning"])
        self._projections = Projections(arrays["slot_keys"], arrays["embedding"], lexicon, classes)
        self._tokens: Tokens | None = None

    def score(
        self,
        tokens: Tokens,
        candidates: Pairs | Spans,
        types: Types | None = None,
        *,
        itemized: bool = False,
    ) -> Scored:
        """`itemized`, which is for a few candidates, makes the interactions an addend too."""
        columns = featurize(self._templates, tokens, candidates)
        count, classes = len(columns[0].offsets) - 1, len(self.model.classes)
        types = types or no_types(count)
        scores, addends = aligned_zeros(count, padded(classes)), []
        if len(self._linear):
            entries = sparse_entries(self._templates, columns, types)
            rows = look_up(self._features, entries.keys)
            addends.append(Addends(self._linear, entries.offsets, rows, entries.tokens))
            if self._factors.per_class and itemized:
                addends.append(_split_interactions(self._interaction, addends[0], self._factors))
            elif self._factors.per_class:
                _add_interactions(self._interaction, entries.offsets, rows, self._factors, scores)
        if self.model.recipe.needs_vectors:
            entries = word_entries(self._templates, columns)
            rows = self._projections.rows_of(entries, self._vector_rows(tokens), types)
            addends.append(Addends(self._projections.values, entries.offsets, rows, entries.tokens))
        for term in addends:
            _add_up(term, scores)
        return Scored(scores, guess(scores, classes, self.model.calibration), addends)

    def _vector_rows(self, tokens: Tokens) -> np.ndarray:
        if tokens is not self._tokens:
            self._tokens, self._rows = tokens, self.model.vectors.rows_of(tokens.word)
        return self._rows


def word_shares(
    scored: Scored, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, size: int
) -> np.ndarray:
    """Split chosen candidates' margins, score(label) - score(NOTHING), among their words.

    Token `t`'s share for the i-th candidate is at `origins[i] + t`, in an array of `size`.
    """
    shares = np.zeros(size, np.float32)
    for term in scored.addends:
        _add_shares(term, chosen, labels, origins, shares)
    return shares


def _split_interactions(values: np.ndarray, features: Addends, factors: Factors) -> Addends:
    """Give each feature half of its product with every other: ½ <v_i, Σ_j v_j - v_i>."""
    count, shape = len(features.rows), (factors.per_class, factors.classes)
    own = values[features.rows, : shape[0] * shape[1]].reshape(count, *shape)
    halves = aligned_zeros(count, padded(factors.classes))
    for start, end in pairwise(features.offsets):
        v = own[start:end]
        halves[start:end, : factors.classes] = (v * (v.sum(axis=0) - v)).sum(axis=1) / 2
    return features._replace(values=halves, rows=np.arange(count, dtype=features.rows.dtype))


@kernel
def _add_up(term: Addends, scores: np.ndarray) -> None:
    for c in range(len(scores)):
        linear.forward(
            term.values, term.rows[term.offsets[c] : term.offsets[c + 1]], 1.0, scores, c
        )


@kernel
def _add_interactions(
    values: np.ndarray, offsets: np.ndarray, rows: np.ndarray, factors: Factors, scores: np.ndarray
) -> None:
    for c in range(len(scores)):
        interaction.forward(values, rows[offsets[c] : offsets[c + 1]], 1.0, factors, scores, c)


@kernel
def _add_shares(
    term: Addends, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, shares: np.ndarray
) -> None:
    for i, c in enumerate(chosen):
        for entry in range(term.offsets[c], term.offsets[c + 1]):
            if term.tokens[entry] != NO_TOKEN:
                row = term.rows[entry]
                margin = term.values[row, labels[i]] - term.values[row, NOTHING]
                shares[origins[i] + term.tokens[entry]] += margin
