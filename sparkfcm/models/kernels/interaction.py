"""The factorization machine's term, equation 1 of Hirata and Komachi, for all classes at once.

score(y) = Σ_{i<j} <v_i, v_j> x_i x_j = ½ Σ_f [(Σ_i v_if x_i)² - Σ_i (v_if x_i)²], where each
class y has its own v. Column `f * classes + y` of a feature's row is its factor f for class y.

Training runs `forward` and `update` on one example. In scoring, features are binary, so the sum of
squares moves into the linear weights, and `add_half_squares` needs only the sum of the factors.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.models.kernels.adagrad import WeightTable, descend
from sparkfcm.models.labels import NOTHING
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, padded, splat, store

SUMS, PAIRS, GRADIENT = 0, 1, 2


class Factors(NamedTuple):
    """The layout of a row, and room to work in."""

    per_class: int
    classes: int
    work: np.ndarray  # (3, padded factors + LANES): rows SUMS, PAIRS and GRADIENT


def make_factors(count: int, classes: int) -> Factors:
    return Factors(count, classes, aligned_zeros(3, padded(count * classes) + LANES))


@inline
def forward(
    values: np.ndarray, rows: np.ndarray, x: float, factors: Factors, scores: np.ndarray, at: int
) -> None:
    """Add the interactions of some rows, each of value `x`, to `scores[at]`.

    The scores' padding takes numbers that mean nothing.
    """
    for column in range(0, values.shape[1], LANES):
        sums, squares = splat(0), splat(0)
        for row in rows:
            v = load(values, row, column)
            sums += v
            squares += v * v
        store(factors.work, SUMS, column, sums)
        store(factors.work, PAIRS, column, splat(0.5 * x * x) * (sums * sums - squares))
    for column in range(0, scores.shape[1], LANES):
        summed = load(scores, at, column)
        for factor in range(factors.per_class):
            summed += load(factors.work, PAIRS, factor * factors.classes + column)
        store(scores, at, column, summed)


@inline
def update(
    table: WeightTable, rows: np.ndarray, x: float, factors: Factors, gradient: np.ndarray
) -> None:
    """After `forward`: ∂score(y)/∂v_if = x_i (Σ_j v_jf x_j - v_if x_i)."""
    for factor in range(factors.per_class):
        for column in range(0, gradient.shape[1], LANES):
            scaled = splat(x * x) * load(gradient, 0, column)
            store(factors.work, GRADIENT, factor * factors.classes + column, scaled)
    for column in range(0, table.values.shape[1], LANES):
        sums, slope = load(factors.work, SUMS, column), load(factors.work, GRADIENT, column)
        for row in rows:
            descend(table, row, column, slope * (sums - load(table.values, row, column)))


class FactorColumns(NamedTuple):
    """Where a scoring row keeps its factors: from `start` to `end`, a column per class each."""

    start: int
    end: int
    classes: int


@kernel
def add_half_squares(rows: np.ndarray, factors: FactorColumns, sign: float) -> None:
    """Add `sign` * ½ Σ_f (v_fy² - v_f,NOTHING²) to each row's margin for each label y."""
    half = np.float32(sign / 2)
    for i in range(len(rows)):
        margins = rows[i, : factors.classes - 1]
        for at in range(factors.start, factors.end, factors.classes):
            nothing, labels = rows[i, at + NOTHING] ** 2, rows[i, at + 1 :]
            for y in range(len(margins)):
                margins[y] += half * (labels[y] * labels[y] - nothing)
