"""The linear term: score(y) = Σ over a candidate's features i of w[i, y].

Training runs `forward` and `update` on one example. Scoring uses `FeatureWeights` on a block.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import Column
from sparkfcm.models.kernels.adagrad import WeightTable, descend
from sparkfcm.models.kernels.conjunction import VARIANTS, Types, conjoin
from sparkfcm.models.kernels.interaction import FactorColumns, add_half_squares
from sparkfcm.models.kernels.margins import add_rows, margin_width, margins_of
from sparkfcm.primitives.index import SievedIndex
from sparkfcm.primitives.kernel import inline
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, padded, splat, store
from sparkfcm.primitives.lists import gather


@inline
def forward(values: np.ndarray, rows: np.ndarray, x: float, scores: np.ndarray, at: int) -> None:
    """Add `x` times the sum of some rows of `values` (rows, labels) to `scores[at]`."""
    for column in range(0, values.shape[1], LANES):
        summed = splat(0)
        for row in rows:
            summed += load(values, row, column)
        store(scores, at, column, load(scores, at, column) + splat(x) * summed)


@inline
def update(table: WeightTable, rows: np.ndarray, x: float, gradient: np.ndarray) -> None:
    """`gradient` (1, labels) is the loss's, with respect to the scores."""
    for column in range(0, gradient.shape[1], LANES):
        slope = splat(x) * load(gradient, 0, column)
        for row in rows:
            descend(table, row, column, slope)


class KnownFeatures(NamedTuple):
    """The features of a column that have weights."""

    owners: np.ndarray  # (features,): each one's candidate
    rows: np.ndarray  # (features,): in the table of weights
    entries: np.ndarray  # (features,): in the column
    tokens: np.ndarray  # (the column's entries,)


class FeatureWeights:
    """`table` has a row per feature: its margins, then its factors for the interaction term.

    A candidate is the sum of its features' rows.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], classes: int, factors: int) -> None:
        self.classes, width = classes, margin_width(classes)
        self.factors = FactorColumns(width, width + classes * factors, classes)
        self._features = SievedIndex(arrays["feature_keys"])
        self.table = margins_of(arrays["linear"], classes)
        if factors:
            margins = self.table
            self.table = aligned_zeros(len(margins), width + padded(classes * factors))
            self.table[:, :width], self.table[:, width:] = margins, arrays["interaction"]
            add_half_squares(self.table, self.factors, -1.0)

    def add(self, column: Column, types: Types | None, sums: np.ndarray) -> KnownFeatures:
        """Add a column's features to their candidates' sums."""
        entries, rows = self._features.find(conjoin(column.features, column.owners, types).ravel())
        if types:
            entries //= VARIANTS
        owners = gather(column.owners, entries)
        add_rows(self.table, rows, owners, sums)
        return KnownFeatures(owners, rows, entries, column.tokens)

    def add_interactions(self, sums: np.ndarray) -> None:
        """Complete the margins, once all columns are in `sums`."""
        add_half_squares(sums, self.factors, 1.0)
