"""Each word's exact share of a margin. The terms only add, so nothing here is an estimate."""

from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import NO_TOKEN
from sparkfcm.models.kernels.embedding import Projections
from sparkfcm.models.kernels.interaction import FactorColumns
from sparkfcm.models.kernels.linear import KnownFeatures
from sparkfcm.models.kernels.word_vectors import EmbeddingTable, add_word_products
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.scorer import Scored
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, store


class Wanted(NamedTuple):
    """Token `t`'s share for candidate `c` goes to `shares[origins[c] + t]`."""

    labels: np.ndarray  # (candidates,): NOTHING for one that is not wanted
    origins: np.ndarray  # (candidates,)
    shares: np.ndarray  # (size,)


def word_attributions(
    scored: Scored, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, size: int
) -> np.ndarray:
    """Split the chosen candidates' margins for some labels among their words.

    Token `t`'s share for the i-th candidate is at `origins[i] + t`, in an array of `size`.
    No candidate may be chosen twice.
    """
    by_candidate = np.zeros((2, len(scored.margins)), np.int32)
    wanted = Wanted(by_candidate[0], by_candidate[1], np.zeros(size, np.float32))
    wanted.labels[chosen], wanted.origins[chosen] = labels, origins
    terms, matrices = scored.feature_weights, scored.weights.matrices
    for known in scored.features:
        _attribute_features(known, terms.table, scored.margins, terms.factors, wanted)
    weights = aligned_zeros(1, matrices.shape[2])
    for column, projections in scored.words:
        _attribute_bags(column.tokens, projections, matrices, scored.embeddings, weights, wanted)
    return wanted.shares


@kernel
def _attribute_features(
    known: KnownFeatures,
    table: np.ndarray,
    sums: np.ndarray,
    factors: FactorColumns,
    wanted: Wanted,
) -> None:
    """A feature has its weight, and half of its product with each other feature."""
    for i, c in enumerate(known.owners):
        label = wanted.labels[c]
        if label == NOTHING or known.tokens[known.entries[i]] == NO_TOKEN:
            continue
        own, summed = table[known.rows[i]], sums[c]
        share = own[label - 1]
        for at in range(factors.start, factors.end, factors.classes):
            share += (own[at + label] * summed[at + label] - own[at] * summed[at]) / 2
        wanted.shares[wanted.origins[c] + known.tokens[known.entries[i]]] += share


@kernel
def _attribute_bags(
    tokens: np.ndarray,
    projections: Projections,
    matrices: np.ndarray,
    embeddings: EmbeddingTable,
    weights: np.ndarray,
    wanted: Wanted,
) -> None:
    """A word has its vector times the label's weights for its role."""
    bags = projections.bags
    for bag, c in enumerate(bags.owners):
        label = wanted.labels[c]
        if label == NOTHING:
            continue
        start, end, job = bags.offsets[bag], bags.offsets[bag + 1], projections.jobs[bag]
        if end == start + 1:  # a lone word has its whole bag's share
            wanted.shares[wanted.origins[c] + tokens[start]] += projections.values[job, label - 1]
            continue
        slots = projections.slots[projections.groups[job]]
        one, other = matrices[slots[0]], matrices[slots[1]]
        for column in range(0, weights.shape[1], LANES):
            store(weights, 0, column, load(one, label - 1, column) + load(other, label - 1, column))
        add_word_products(
            embeddings,
            projections.words[start:end],
            weights,
            tokens[start:end],
            wanted.origins[c],
            wanted.shares,
        )
