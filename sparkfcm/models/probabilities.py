"""From scores to calibrated probabilities and decisions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparkfcm.models.kernels.margins import margin_width
from sparkfcm.models.manifest import Calibration
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import (
    LANES,
    at_least,
    exponential,
    if_less,
    largest,
    load,
    splat,
    total,
)
from sparkfcm.primitives.lists import join


class TopLabels(NamedTuple):
    """For each candidate, its best class other than NOTHING."""

    label: np.ndarray  # (candidates,), as are the others
    probability: np.ndarray
    nothing: np.ndarray  # the probability of NOTHING

    def take(self, chosen: np.ndarray) -> "TopLabels":
        return TopLabels(*(field[chosen] for field in self))


def join_top_labels(blocks: Sequence[TopLabels]) -> TopLabels:
    none = TopLabels(np.empty(0, np.int32), np.empty(0), np.empty(0))
    return join([none, *blocks])


def top_labels(margins: np.ndarray, classes: int, calibration: Calibration) -> TopLabels:
    """Each row starts with a candidate's margins, whose padding may hold any finite number."""
    labels = np.zeros((1, margin_width(classes)), np.float32)
    labels[0, : classes - 1] = np.arange(1, classes)
    best, (highest, odds) = np.empty(len(margins), np.int32), np.empty((2, len(margins)))
    _weigh_labels(margins, labels, calibration.inverse_temperature, best, highest, odds)
    nothing = np.exp(np.minimum(calibration.bias - calibration.inverse_temperature * highest, 80))
    probability = 1 / (odds + nothing)
    return TopLabels(best, probability, nothing * probability)


@kernel
def _weigh_labels(
    margins: np.ndarray,
    labels: np.ndarray,
    inverse_temperature: float,
    best: np.ndarray,
    highest: np.ndarray,
    odds: np.ndarray,
) -> None:
    """Find each row's best label, its margin, and the odds of all labels against that one."""
    zero, lowest = splat(0), splat(-np.inf)
    for c in range(len(margins)):
        tops = lowest
        for column in range(0, labels.shape[1], LANES):
            own = if_less(zero, load(labels, 0, column), load(margins, c, column), lowest)
            tops = at_least(tops, own)
        top, summed, first = splat(largest(tops)), zero, lowest
        for column in range(0, labels.shape[1], LANES):
            label = load(labels, 0, column)
            own = if_less(zero, label, load(margins, c, column), lowest)
            summed += if_less(
                zero, label, exponential((own - top) * splat(inverse_temperature)), zero
            )
            first = at_least(first, if_less(own, top, lowest, zero - label))
        best[c], highest[c], odds[c] = max(-largest(first), 1), largest(tops), total(summed)
