"""The linear and the interaction terms at extraction time.

Features are binary, so ½ Σ_f [(Σ_i v_if)² - Σ_i v_if²] splits: the squares move into the linear
weights, and what is left needs only the sum of the factors. A feature is then one row, its margins
followed by its factors, and a candidate is the sum of its features' rows.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import Column
from sparkfcm.models.conjunction import VARIANTS, Types, conjoin
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.margins import add_rows, margin_width, margins_of
from sparkfcm.primitives.index import SievedIndex
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import aligned_zeros, padded
from sparkfcm.primitives.lists import gather


class FactorColumns(NamedTuple):
    """Where a row keeps its factors: from `start` to `end`, each with a column per class."""

    start: int
    end: int
    classes: int


class Known(NamedTuple):
    """The features of a column that have weights."""

    owners: np.ndarray
    rows: np.ndarray
    entries: np.ndarray
    tokens: np.ndarray  # the column's own: one per entry


class SparseTerms:
    def __init__(self, arrays: Mapping[str, np.ndarray], classes: int, factors: int) -> None:
        self.classes, width = classes, margin_width(classes)
        self.factors = FactorColumns(width, width + classes * factors, classes)
        self._features = SievedIndex(arrays["feature_keys"])
        self.table = margins_of(arrays["linear"], classes)
        if factors:
            margins = self.table
            self.table = aligned_zeros(len(margins), width + padded(classes * factors))
            self.table[:, :width], self.table[:, width:] = margins, arrays["interaction"]
            _add_half_squares(self.table, self.factors, -1.0)

    def add(self, column: Column, types: Types | None, sums: np.ndarray) -> Known:
        """Add a column's features to their candidates' sums."""
        entries, rows = self._features.find(conjoin(column.features, column.owners, types).ravel())
        if types:
            entries //= VARIANTS
        owners = gather(column.owners, entries)
        add_rows(self.table, rows, owners, sums)
        return Known(owners, rows, entries, column.tokens)

    def add_interactions(self, sums: np.ndarray) -> None:
        """Complete the margins, once all columns are in `sums`."""
        _add_half_squares(sums, self.factors, 1.0)


@kernel
def _add_half_squares(rows: np.ndarray, factors: FactorColumns, sign: float) -> None:
    half = np.float32(sign / 2)
    for i in range(len(rows)):
        margins = rows[i, : factors.classes - 1]
        for at in range(factors.start, factors.end, factors.classes):
            nothing, labels = rows[i, at + NOTHING] ** 2, rows[i, at + 1 :]
            for y in range(len(margins)):
                margins[y] += half * (labels[y] * labels[y] - nothing)
