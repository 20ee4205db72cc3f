"""Scores blocks of candidates with a trained model."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.corpus import Spans, Tokens
from sparkfcm.features.featurizer import featurize
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.table import SPARSE, WORDS
from sparkfcm.models.conjunction import (
    Bags,
    Stack,
    Types,
    expand,
    find_bags,
    no_types,
    room_for_keys,
    stack,
)
from sparkfcm.models.model import Model
from sparkfcm.models.probabilities import Guesses, guess
from sparkfcm.models.projections import Embedding, Projections, add_projections
from sparkfcm.models.terms import interaction, linear
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.models.terms.interaction import Factors, make_factors
from sparkfcm.primitives.index import ROW, build_index, build_sieve, expect, find_slot, may_hold
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import aligned_copy, aligned_zeros, padded, prefetch
from sparkfcm.primitives.lists import gather
from sparkfcm.vectors.table import Vectors


class SparseTerms(NamedTuple):
    """The trained linear and interaction terms, with room for one candidate's features."""

    features: np.ndarray  # an index of keys
    sieve: np.ndarray
    linear: np.ndarray
    interaction: np.ndarray
    factors: Factors
    keys: np.ndarray
    rows: np.ndarray
    tokens: np.ndarray


class Scored(NamedTuple):
    """A block's scores, and all that `shares.word_shares` needs to explain them."""

    scores: np.ndarray
    guesses: Guesses
    types: Types
    sparse_terms: SparseTerms
    sparse: Stack
    embedding: Embedding
    bags: Bags
    projections: Projections
    tokens: np.ndarray  # of the bags
    words: np.ndarray  # those tokens' rows in the lexicon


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
        # Copies get the system's large pages, in which a random row is found sooner.
        weights, interactions = aligned_copy(arrays["linear"]), aligned_copy(arrays["interaction"])
        keys, factors = arrays["feature_keys"], make_factors(model.recipe.factors, classes)
        self._sparse_terms = build_index(keys), build_sieve(keys), weights, interactions, factors

        slots = build_index(arrays["slot_keys"], spare=4)
        lexicon = make_lexicon(model.vectors, arrays["tuned_words"], arrays["tuning"])
        self._embedding = Embedding(slots, aligned_copy(arrays["embedding"]), lexicon, classes)
        self._tokens: Tokens | None = None

    def score(
        self,
        tokens: Tokens,
        candidates: Pairs | Spans,
        types: Types | None = None,
    ) -> Scored:
        columns = featurize(self._templates, tokens, candidates)
        count, classes = len(columns[0].offsets) - 1, len(self.model.classes)
        types, scores = types or no_types(count), aligned_zeros(count, padded(classes))
        sparse, in_roles = (stack(self._templates, columns, emits) for emits in (SPARSE, WORDS))

        room = int(room_for_keys(sparse).max(initial=0)) + 1
        terms = SparseTerms(
            *self._sparse_terms, np.empty(room, np.int64), *np.empty((2, room), np.int32)
        )
        if len(terms.linear):
            _add_sparse_terms(terms, sparse, types, scores)
        bags, embedding = find_bags(in_roles), self._embedding_for(tokens)
        words = gather(tokens.word_number, in_roles.tokens)
        projections = add_projections(embedding, bags, words, types, scores)
        guesses = guess(scores, classes, self.model.calibration)
        return Scored(
            scores,
            guesses,
            types,
            terms,
            sparse,
            embedding,
            bags,
            projections,
            in_roles.tokens,
            words,
        )

    def _embedding_for(self, tokens: Tokens) -> Embedding:
        """The term, with a lexicon of a corpus's distinct words."""
        if tokens is not self._tokens:
            lexicon = self._embedding.lexicon.take(
                self.model.vectors.rows_of(tokens.distinct_words)
            )
            self._tokens, self._narrowed = tokens, self._embedding._replace(lexicon=lexicon)
        return self._narrowed


@inline
def find_rows(terms: SparseTerms, sparse: Stack, c: int, types: Types) -> int:
    """Put candidate `c`'s known features in `terms.rows` and `terms.tokens`. Returns how many."""
    keys, rows, tokens = terms.keys, terms.rows, terms.tokens
    likely, count = np.uint64(0), np.uint64(0)
    for i in range(expand(sparse, c, types, keys, tokens)):
        key = keys[likely] = keys[i]
        tokens[likely] = tokens[i]
        likely += np.uint64(may_hold(terms.sieve, key))
    for key in keys[:likely]:
        expect(terms.features, key)
    for i, key in enumerate(keys[:likely]):
        row = terms.features[find_slot(terms.features, key), ROW]
        prefetch(terms.linear, row, 0)
        rows[count], tokens[count] = row, tokens[i]
        count += np.uint64(row != 0)
    return np.int64(count)  # type: ignore[return-value]


@kernel
def _add_sparse_terms(terms: SparseTerms, sparse: Stack, types: Types, scores: np.ndarray) -> None:
    for c in range(len(scores)):
        rows = terms.rows[: find_rows(terms, sparse, c, types)]
        linear.forward(terms.linear, rows, 1.0, scores, c)
        interaction.forward(terms.interaction, rows, 1.0, terms.factors, scores, c)
