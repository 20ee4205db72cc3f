"""Losses. Each reads `scores[0]` and a target distribution, and writes `gradient[0]`."""

from typing import Any, NamedTuple

import numpy as np

from sparkfcm.primitives.kernel import inline
from sparkfcm.primitives.lanes import (
    LANES,
    aligned_zeros,
    at_least,
    exponential,
    if_less,
    largest,
    load,
    padded,
    splat,
    store,
    total,
)


class Target(NamedTuple):
    """Each is (1, padded classes)."""

    shares: np.ndarray
    is_class: np.ndarray  # 1, or 0 in the padding


def make_target(classes: int) -> Target:
    target = Target(*(aligned_zeros(1, padded(classes)) for _ in Target._fields))
    target.is_class[0, :classes] = 1
    return target


@inline
def _score(scores: np.ndarray, target: Target, column: int) -> Any:
    """Some lanes of the scores, with the padding below them all."""
    is_class = load(target.is_class, 0, column)
    return if_less(splat(0), is_class, load(scores, 0, column), splat(-1e30))


@inline
def softmax(scores: np.ndarray, target: Target, gradient: np.ndarray) -> float:
    """Cross-entropy, the FCM paper's section 4: ∂loss/∂s = P(y|x) - target."""
    columns, tops = range(0, scores.shape[1], LANES), splat(-np.inf)
    for column in columns:
        tops = at_least(tops, _score(scores, target, column))
    highest, partition, expected = splat(largest(tops)), splat(0), splat(0)
    for column in columns:
        behind = _score(scores, target, column) - highest
        odds = exponential(behind) * load(target.is_class, 0, column)
        store(gradient, 0, column, odds)
        partition += odds
        expected += load(target.shares, 0, column) * behind
    scale = splat(np.float32(1) / total(partition))
    for column in columns:
        store(
            gradient, 0, column, scale * load(gradient, 0, column) - load(target.shares, 0, column)
        )
    return float(np.log(total(partition)) - total(expected))


@inline
def hinge(scores: np.ndarray, target: Target, gradient: np.ndarray) -> float:
    """One versus all, as in the FM paper: Σ_y max(0, 1 - sign_y s_y)."""
    zero, one, loss = splat(0), splat(1), splat(0)
    for column in range(0, scores.shape[1], LANES):
        is_class = load(target.is_class, 0, column)
        sign = if_less(zero, load(target.shares, 0, column), one, zero - is_class)
        shortfall = at_least(is_class - sign * load(scores, 0, column), zero)
        store(gradient, 0, column, if_less(zero, shortfall, zero - sign, zero))
        loss += shortfall
    return total(loss)
