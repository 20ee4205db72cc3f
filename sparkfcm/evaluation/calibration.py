"""Fits probabilities, and the threshold that gives the best F1, to held-out scores."""

from typing import NamedTuple

import numpy as np

from sparkfcm.models.kernels.margins import margins_of
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.manifest import Calibration
from sparkfcm.models.probabilities import top_labels
from sparkfcm.primitives.kernel import kernel

_THRESHOLDS = np.arange(1, 96) / 100
_SMOOTHING = 0.06
_RAW = np.array([1.0, 0.0])
_PRIOR = 2.0
"""How hard the fit is pulled toward the raw scores. It matters only for a handful of examples."""


class HeldOut(NamedTuple):
    """Scores, with one (example, class) per gold label. A class may be UNSEEN."""

    scores: np.ndarray  # (examples, padded classes)
    classes: int
    gold_examples: np.ndarray
    gold_classes: np.ndarray
    gold_shares: np.ndarray | float = 1.0  # of their example's weight

    def unrelated(self) -> np.ndarray:
        """Each example's share of NOTHING, which for a soft label lies between 0 and 1."""
        shares = self.gold_shares * (self.gold_classes == NOTHING)
        return np.bincount(self.gold_examples, shares, len(self.scores))


class Fit(NamedTuple):
    calibration: Calibration
    f1: float  # micro-averaged, at the threshold
    loss: float  # cross-entropy


def calibrate(held_out: HeldOut) -> Fit:
    inverse_temperature, bias, loss = _fit_probabilities(held_out)
    calibration = Calibration(inverse_temperature=inverse_temperature, bias=bias)
    top = top_labels(
        margins_of(held_out.scores, held_out.classes),
        held_out.classes,
        calibration,
    )
    right = np.zeros(len(top.label), np.bool_)
    related = held_out.unrelated()[held_out.gold_examples] <= 0.5
    hits = related & (top.label[held_out.gold_examples] == held_out.gold_classes)
    right[held_out.gold_examples[hits]] = True
    wanted = np.count_nonzero(related & (held_out.gold_classes != NOTHING))
    threshold, f1 = best_threshold(top.probability, right, int(wanted))
    return Fit(calibration.replace(threshold=threshold), f1, loss)


def best_threshold(probability: np.ndarray, right: np.ndarray, gold: int) -> tuple[float, float]:
    """The threshold on some outputs that gives the best F1 for `gold` labels, and that F1."""
    output, correct = (
        len(chances) - np.searchsorted(np.sort(chances), _THRESHOLDS)
        for chances in (probability, probability[right])
    )
    f1 = 2 * correct / np.maximum(output + gold, 1)
    # On a small dev set the curve is ragged, and its highest point is luck.
    nearness = np.exp(-0.5 * ((_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING) ** 2)
    smooth = nearness @ f1 / nearness.sum(axis=1)
    # Among equals prefer half the best F1, which is ideal for calibrated probabilities.
    best = np.argmax(smooth - 0.01 * np.abs(_THRESHOLDS - smooth.max() / 2))
    return float(_THRESHOLDS[best]) if f1.any() else Calibration().threshold, float(f1[best])


def _fit_probabilities(held_out: HeldOut) -> tuple[float, float, float]:
    """Fit the inverse temperature and the bias by Newton's method. Also returns the cross-entropy.

    Users see the probabilities of the best label and of NOTHING alone, so the likelihood is of
    three outcomes: one of those two, or any other class.
    """
    known = held_out.gold_classes >= 0
    examples, gold = held_out.gold_examples[known], held_out.gold_classes[known]
    # An example with several labels is right on any of them, so it answers to its likeliest.
    order = np.lexsort((-held_out.scores[examples, gold], examples))
    # A soft label answers to NOTHING as well, each by its share.
    first = order[np.unique((2 * examples + (gold == NOTHING))[order], return_index=True)[1]]
    examples, gold = examples[first], gold[first]
    unrelated = held_out.unrelated()[examples]
    weights = np.where(gold == NOTHING, unrelated, 1 - unrelated)
    scores = np.ascontiguousarray(held_out.scores[examples, : held_out.classes])
    point, sums = _RAW.copy(), np.zeros(6)
    for _ in range(20):
        _take_moments(scores, gold, weights, point[0], point[1], sums)
        loss, *slope, a, b, c = sums.tolist()
        curvature = [[a, b], [b, c]] + _PRIOR * np.eye(2)
        step = np.linalg.solve(curvature, slope + _PRIOR * (point - _RAW))
        if not np.abs(step).max() >= 2e-3:  # NaN stops it too
            break
        # A step changes the inverse temperature by at most half, and the bias by at most 1.
        point -= step / max(1, 2 * abs(step[0]) / point[0], abs(step[1]))
    return (
        max(round(float(point[0]), 3), 0.001),
        round(float(point[1]), 3),
        loss / max(float(weights.sum()), 1),
    )


@kernel
def _take_moments(
    scores: np.ndarray,
    gold: np.ndarray,
    weights: np.ndarray,
    inverse_temperature: float,
    bias: float,
    sums: np.ndarray,
) -> None:
    """Set `sums` to the cross-entropy, its slopes (s, b) and its curvatures (ss, sb, bb).

    s is the inverse temperature and b the bias. `first` and `second` are moments of the score over
    all classes, and `outcome_first` over those that make up the true outcome.
    """
    sums[:] = 0
    for example, true in enumerate(gold):
        row, best = scores[example], 1
        for label in range(2, len(row)):
            best = label if row[label] > row[best] else best
        top = max(row[best], row[NOTHING])
        partition = first = second = outcome = outcome_first = nothing = 0.0
        for label in range(len(row)):
            score = row[label] - top
            odds = np.exp(max(inverse_temperature * score + bias * (label == NOTHING), -60.0))
            partition += odds
            first += odds * score
            second += odds * score**2
            both_other = label != NOTHING and label != best and true != NOTHING and true != best
            if label == true or both_other:
                outcome += odds
                outcome_first += odds * score
            nothing += odds * (label == NOTHING)
        mean, nothing = first / partition, nothing / partition
        loss = (
            np.log(partition) - inverse_temperature * (row[true] - top) - bias * (true == NOTHING)
        )
        weight = weights[example]
        sums[0] += weight * loss
        sums[1] += weight * (mean - outcome_first / outcome)
        sums[2] += weight * (nothing - (true == NOTHING))
        sums[3] += weight * (second / partition - mean**2)
        sums[4] += weight * nothing * (row[NOTHING] - top - mean)
        sums[5] += weight * nothing * (1 - nothing)
