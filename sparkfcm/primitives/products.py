"""A small matrix product for kernels, where BLAS would spend longer packing than multiplying."""

from typing import Any

import numpy as np

from sparkfcm.primitives.kernel import inline
from sparkfcm.primitives.lanes import LANES, load, splat, store, totals


@inline
def multiply_four(
    matrix: np.ndarray, vectors: np.ndarray, tile: np.ndarray, out: np.ndarray, places: np.ndarray
) -> None:
    """Set `out[places[i]]` to `matrix @ vectors[i]`, for up to four vectors.

    Four rows by four vectors keep all sixteen sums in registers. `vectors` has four rows,
    `matrix` a multiple of four, and `tile` is (1, LANES).
    """
    zeros = splat(0), splat(0), splat(0), splat(0)
    for first in range(0, len(matrix), 4):
        a = b = c = d = zeros
        for column in range(0, matrix.shape[1], LANES):
            rows = _load_four(matrix, first, column)
            four = _load_four(vectors, 0, column)
            a, b = _add_products(a, rows, four[0]), _add_products(b, rows, four[1])
            c, d = _add_products(c, rows, four[2]), _add_products(d, rows, four[3])
        store(tile, 0, 0, totals((a, b, c, d)))
        for i, place in enumerate(places):
            for row in range(4):
                out[place, first + row] = tile[0, 4 * i + row]


@inline
def _load_four(matrix: np.ndarray, row: int, column: int) -> Any:
    first, second = load(matrix, row, column), load(matrix, row + 1, column)
    return first, second, load(matrix, row + 2, column), load(matrix, row + 3, column)


@inline
def _add_products(sums: Any, rows: Any, vector: Any) -> Any:
    a, b, c, d = sums
    return a + vector * rows[0], b + vector * rows[1], c + vector * rows[2], d + vector * rows[3]
