"""Extraction works in margins: each label's score less that of NOTHING.

Probabilities depend on nothing else, and a word's share of a margin is what explains a row.
Label `y` is in column `y - 1`, and rows are padded to whole lanes.
"""

import numpy as np

from sparkfcm.models.labels import NOTHING
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, padded, prefetch, store

_AHEAD = 16


def margin_width(classes: int) -> int:
    return padded(classes - 1)


def margins_of(scores: np.ndarray, classes: int) -> np.ndarray:
    """Convert rows that have a column for each class."""
    margins = aligned_zeros(len(scores), margin_width(classes))
    np.subtract(scores[:, 1:classes], scores[:, NOTHING, None], out=margins[:, : classes - 1])
    return margins


@kernel
def add_rows(table: np.ndarray, rows: np.ndarray, owners: np.ndarray, sums: np.ndarray) -> None:
    """Add each `table[rows[i]]` to `sums[owners[i]]`."""
    for i in range(len(rows)):
        owner, row, soon = owners[i], rows[i], rows[min(i + _AHEAD, len(rows) - 1)]
        for column in range(0, table.shape[1], LANES):
            prefetch(table, soon, column)
            store(sums, owner, column, load(sums, owner, column) + load(table, row, column))
