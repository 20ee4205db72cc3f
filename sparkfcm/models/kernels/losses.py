"""Losses. Each reads `scores[0]` and a target distribution, and writes `gradient[0]`."""

from typing import Any, NamedTuple

import numpy as np

from sparkfcm.models.labels import NOTHING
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
    is_label: np.ndarray  # the same, with 0 for NOTHING too


def make_target(classes: int) -> Target:
    target = Target(*(aligned_zeros(1, padded(classes)) for _ in Target._fields))
    target.is_class[0, :classes] = target.is_label[0, 1:classes] = 1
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
    """One versus all, as in the FM paper: Σ_y max(0, 1 - sign_y s_y).

    If NOTHING has a share q of the target, this is the mean over its two readings: that NOTHING is
    right, with probability q, and that all the other labels are.
    """
    zero, one, loss, q = splat(0), splat(1), splat(0), target.shares[0, NOTHING]
    for column in range(0, scores.shape[1], LANES):
        is_class, score = load(target.is_class, 0, column), load(scores, 0, column)
        is_label, shares = load(target.is_label, 0, column), load(target.shares, 0, column)
        right = if_less(zero, is_label, if_less(zero, shares, one - splat(q), zero), shares)
        wrong = is_class - right
        too_low, too_high = at_least(one - score, zero), at_least(one + score, zero)
        slope = if_less(zero, too_high, wrong, zero) - if_less(zero, too_low, right, zero)
        store(gradient, 0, column, slope)
        loss += right * too_low + wrong * too_high
    return total(loss)
