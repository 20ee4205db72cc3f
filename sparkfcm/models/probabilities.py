"""From scores to calibrated probabilities and decisions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparkfcm.models.labels import NOTHING
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import LANES, exponential, load, splat, total


class Calibration(NamedTuple):
    """P(y) ∝ exp(sharpness * score(y)), with `bias` added to the exponent of NOTHING."""

    sharpness: float = 1.0
    bias: float = 0.0
    threshold: float = 0.5  # the lowest probability at which the best label is output


class Guesses(NamedTuple):
    """For each candidate, its best class other than NOTHING."""

    label: np.ndarray
    probability: np.ndarray
    nothing: np.ndarray  # the probability of NOTHING

    def take(self, chosen: np.ndarray) -> "Guesses":
        return Guesses(*(field[chosen] for field in self))


def join_guesses(blocks: Sequence[Guesses]) -> Guesses:
    return Guesses(*map(np.concatenate, zip(_room_for(0), *blocks, strict=True)))


def _room_for(count: int) -> Guesses:
    return Guesses(np.empty(count, np.int32), np.empty(count), np.empty(count))


def guess(scores: np.ndarray, classes: int, calibration: Calibration) -> Guesses:
    """`scores` is (candidates, padded classes)."""
    guesses = _room_for(len(scores))
    is_label = np.zeros((1, scores.shape[1]), np.float32)
    is_label[0, NOTHING + 1 : classes] = 1
    _guess(scores, classes, is_label, calibration.sharpness, calibration.bias, guesses)
    return guesses


@kernel
def _guess(
    scores: np.ndarray,
    classes: int,
    is_label: np.ndarray,
    sharpness: float,
    bias: float,
    out: Guesses,
) -> None:
    for c in range(len(scores)):
        best, highest = 1, scores[c, 1]
        for label in range(2, classes):
            score = scores[c, label]
            best, highest = (label, score) if score > highest else (best, highest)
        # Odds against the best label.
        odds = splat(0)
        for column in range(0, scores.shape[1], LANES):
            behind = (load(scores, c, column) - splat(highest)) * load(is_label, 0, column)
            odds += exponential(behind * splat(sharpness)) * load(is_label, 0, column)
        nothing = np.exp(min(sharpness * (scores[c, NOTHING] - highest) + bias, 80.0))
        out.label[c], out.probability[c] = best, 1 / (total(odds) + nothing)
        out.nothing[c] = nothing * out.probability[c]
