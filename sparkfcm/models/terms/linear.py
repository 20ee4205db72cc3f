"""The linear term: score(y) = Σ over a candidate's features i of w[i, y]."""

import numpy as np

from sparkfcm.models.terms.table import Table, descend
from sparkfcm.primitives.kernel import inline
from sparkfcm.primitives.lanes import LANES, load, splat, store


@inline
def forward(values: np.ndarray, rows: np.ndarray, x: float, scores: np.ndarray, at: int) -> None:
    """Add `x` times the sum of some rows of `values` (rows, labels) to `scores[at]`."""
    for column in range(0, values.shape[1], LANES):
        summed = splat(0)
        for row in rows:
            summed += load(values, row, column)
        store(scores, at, column, load(scores, at, column) + splat(x) * summed)


@inline
def update(table: Table, rows: np.ndarray, x: float, gradient: np.ndarray) -> None:
    """`gradient` (1, labels) is the loss's, with respect to the scores."""
    for column in range(0, gradient.shape[1], LANES):
        slope = splat(x) * load(gradient, 0, column)
        for row in rows:
            descend(table, row, column, slope)
