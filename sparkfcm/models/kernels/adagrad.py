"""A table of weights under AdaGrad."""

from typing import Any, NamedTuple

import numpy as np

from sparkfcm.primitives.kernel import inline
from sparkfcm.primitives.lanes import inverse_root, load, splat, store


class WeightTable(NamedTuple):
    """Rows of weights. A term that a model lacks has a table with no rows."""

    values: np.ndarray  # float32 (rows, width)
    accumulators: np.ndarray  # squared gradients so far: (rows, width), or (rows, 1) for vectors
    touched: np.ndarray  # uint8 (rows,): changed since the last exchange between workers
    rate: float
    l2: float


@inline
def descend(table: WeightTable, row: int, column: int, gradient: Any) -> None:
    """Take an AdaGrad step on the lanes at `[row, column]`."""
    values = load(table.values, row, column)
    gradient += splat(table.l2) * values
    squares = load(table.accumulators, row, column) + gradient * gradient
    store(table.accumulators, row, column, squares)
    store(table.values, row, column, values - splat(table.rate) * gradient * inverse_root(squares))
    table.touched[np.uint32(row)] = 1


@inline
def row_rate(table: WeightTable, row: int, squared_gradient: float) -> float:
    """AdaGrad's rate for a whole row, which is as good where inputs are whitened, and faster."""
    table.accumulators[row, 0] += squared_gradient
    table.touched[row] = 1
    return table.rate / np.sqrt(table.accumulators[row, 0])
