"""Fits probabilities, and the threshold that gives the best F1, to held-out scores."""

from typing import NamedTuple

import numpy as np

from sparkfcm.models.labels import NOTHING
from sparkfcm.models.probabilities import Calibration, guess

_THRESHOLDS = np.arange(1, 96) / 100
_SMOOTHING = 0.06
_PRIOR = 2.0
"""How hard the fit is pulled toward the raw scores. It matters only for a handful of examples."""


class HeldOut(NamedTuple):
    """Scores, with one (example, class) per gold label. A class may be UNSEEN."""

    scores: np.ndarray  # (examples, padded classes)
    classes: int
    gold_examples: np.ndarray
    gold_classes: np.ndarray


class Fit(NamedTuple):
    calibration: Calibration
    f1: float  # micro-averaged, at the threshold
    loss: float  # cross-entropy


def calibrate(held_out: HeldOut) -> Fit:
    sharpness, bias, loss = _fit_probabilities(held_out)
    guesses = guess(held_out.scores, held_out.classes, Calibration(sharpness, bias))
    right = np.zeros(len(guesses.label), np.bool_)
    right[
        held_out.gold_examples[guesses.label[held_out.gold_examples] == held_out.gold_classes]
    ] = True
    output, correct = (
        len(chances) - np.searchsorted(np.sort(chances), _THRESHOLDS)
        for chances in (guesses.probability, guesses.probability[right])
    )
    f1 = 2 * correct / np.maximum(output + np.count_nonzero(held_out.gold_classes != NOTHING), 1)
    # On a small dev set the curve is ragged, and its highest point is luck.
    nearness = np.exp(-0.5 * ((_THRESHOLDS[:, None] - _THRESHOLDS) / _SMOOTHING) ** 2)
    smooth = nearness @ f1 / nearness.sum(axis=1)
    # Among equals prefer half the best F1, which is ideal for calibrated probabilities.
    best = np.argmax(smooth - 0.01 * np.abs(_THRESHOLDS - smooth.max() / 2))
    threshold = float(_THRESHOLDS[best]) if f1.any() else Calibration().threshold
    return Fit(Calibration(sharpness, bias, threshold), float(f1[best]), loss)


def _fit_probabilities(held_out: HeldOut) -> tuple[float, float, float]:
    """Newton's method on the cross-entropy, which is convex in the sharpness and the bias."""
    known = held_out.gold_classes >= 0
    examples, gold = held_out.gold_examples[known], held_out.gold_classes[known]
    scores = np.ascontiguousarray(held_out.scores[examples, : held_out.classes].T)
    scores -= scores.max(axis=0, initial=-np.inf)
    observed = np.array(
        [scores[gold, np.arange(len(gold))].sum(dtype=float), np.sum(gold == NOTHING)]
    )
    start = point = np.array([1.0, 0.0])
    for _ in range(20):
        odds = np.exp(scores * np.float32(point[0]))
        odds[NOTHING] *= np.float32(np.exp(point[1]))
        partition = odds.sum(axis=0)
        loss = (np.log(partition).sum(dtype=float) - observed @ point) / max(len(gold), 1)
        nothing, weighted = odds[NOTHING] / partition, odds * scores
        mean, mean_square = (
            weighted.sum(axis=0) / partition,
            np.einsum("ce,ce->e", weighted, scores) / partition,
        )
        slope = (
            np.array([mean.sum(dtype=float), nothing.sum(dtype=float)])
            - observed
            + _PRIOR * (point - start)
        )
        across = np.sum(nothing * (scores[NOTHING] - mean))
        curvature = [
            [np.sum(mean_square - mean**2), across],
            [across, np.sum(nothing * (1 - nothing))],
        ]
        step = np.linalg.solve(curvature + _PRIOR * np.eye(2), slope)
        if np.abs(step).max() < 5e-3:
            break
        point = point - step / max(1, 2 * abs(step[0]) / point[0], abs(step[1]))
    return round(float(point[0]), 4), round(float(point[1]), 4), float(loss)
