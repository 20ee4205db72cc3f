import numpy as np
import pytest

from sparkfcm.evaluation.calibration import HeldOut, calibrate
from sparkfcm.models.labels import NOTHING
from sparkfcm.primitives.lanes import LANES


def held_out(scores, gold):
    wide = np.zeros((len(scores), LANES), np.float32)
    wide[:, : scores.shape[1]] = scores
    return HeldOut(wide, scores.shape[1], np.arange(len(gold)), gold)


def test_the_true_temperature_and_bias_are_recovered():
    random = np.random.default_rng(0)
    scores = random.normal(0, 4, (20_000, 4))
    gold = np.argmax(0.4 * scores + [1.5, 0, 0, 0] + random.gumbel(size=scores.shape), axis=1)
    fit = calibrate(held_out(scores, gold))
    fitted = fit.calibration.inverse_temperature, fit.calibration.bias
    assert fitted == pytest.approx((0.4, 1.5), rel=0.05)
    assert fit.calibration.threshold == pytest.approx(fit.f1 / 2, abs=0.1)


def test_held_out_data_without_positives_does_not_open_the_gates():
    scores = np.tile([5.0, 0.0], (50, 1))
    assert calibrate(held_out(scores, np.full(50, NOTHING))).calibration.threshold >= 0.25
