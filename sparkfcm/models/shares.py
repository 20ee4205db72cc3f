"""Each word's exact share of a score. The terms only add, so nothing here is an estimate."""

from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import NO_TOKEN
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.projections import find_slots, load_folded
from sparkfcm.models.scorer import Scored, SparseTerms, find_rows
from sparkfcm.models.terms import embedding, interaction
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, store


class Wanted(NamedTuple):
    """Token `t`'s share for the i-th chosen candidate goes to `shares[origins[i] + t]`."""

    chosen: np.ndarray
    labels: np.ndarray
    origins: np.ndarray
    shares: np.ndarray


def word_shares(
    scored: Scored, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, size: int
) -> np.ndarray:
    """Split the chosen candidates' margins, score(label) - score(NOTHING), among their words.

    Token `t`'s share for the i-th candidate is at `origins[i] + t`, in an array of `size`.
    """
    chosen, labels, origins = (np.asarray(a, np.int64) for a in (chosen, labels, origins))
    wanted = Wanted(chosen, labels, origins, np.zeros(size, np.float32))
    if len(scored.sparse_terms.linear):
        _share_sparse_terms(scored, wanted, aligned_zeros(1, scored.scores.shape[1]))
    margin = aligned_zeros(1, scored.embedding.weights.shape[1])
    _share_embedding(scored, wanted, margin)
    return wanted.shares


@inline
def _part(terms: SparseTerms, row: int, label: int) -> float:
    """A feature's weight, and half of its product with each other feature: ½ <v_i, Σ v_j - v_i>."""
    part, factors = terms.linear[row, label], terms.factors
    for column in range(label, factors.per_class * factors.classes, factors.classes):
        own = terms.interaction[row, column]
        part += own * (factors.work[interaction.SUMS, column] - own) / np.float32(2)
    return part


@kernel
def _share_sparse_terms(scored: Scored, wanted: Wanted, unused: np.ndarray) -> None:
    terms = scored.sparse_terms
    for i, c in enumerate(wanted.chosen):
        rows = terms.rows[: find_rows(terms, scored.sparse, c, scored.types)]
        interaction.forward(terms.interaction, rows, 1.0, terms.factors, unused, 0)
        for entry, row in enumerate(rows):
            if terms.tokens[entry] != NO_TOKEN:
                margin = _part(terms, row, wanted.labels[i]) - _part(terms, row, NOTHING)
                wanted.shares[wanted.origins[i] + terms.tokens[entry]] += margin


@kernel
def _share_embedding(scored: Scored, wanted: Wanted, margin: np.ndarray) -> None:
    """A word's share is its vector times (T_label - T_NOTHING) for its role."""
    term, bags, types = scored.embedding, scored.bags, scored.types
    for i, c in enumerate(wanted.chosen):
        for bag in range(bags.offsets[c], bags.offsets[c + 1]):
            start, end = bags.starts[bag], bags.ends[bag]
            if end == start + 1:  # a lone word has its whole bag's share
                own = scored.projections.values[scored.projections.rows[bag]]
                wanted.shares[wanted.origins[i] + scored.tokens[start]] += (
                    own[wanted.labels[i]] - own[NOTHING]
                )
                continue
            slots = find_slots(term, bags.roles[bag], types.first[c], types.second[c])
            for column in range(0, margin.shape[1], LANES):
                wins = load_folded(term, slots, wanted.labels[i], column)
                store(margin, 0, column, wins - load_folded(term, slots, NOTHING, column))
            words, tokens = scored.words[start:end], scored.tokens[start:end]
            embedding.add_word_products(
                term.lexicon, words, margin, tokens, wanted.origins[i], wanted.shares
            )
