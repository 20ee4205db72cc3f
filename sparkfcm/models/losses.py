"""Losses. Each reads `scores[0]` and a target distribution, and writes `gradient[0]`."""

import numpy as np

from sparkfcm.primitives.kernel import inline


@inline
def softmax(scores: np.ndarray, target: np.ndarray, gradient: np.ndarray) -> float:
    """Cross-entropy, the FCM paper's section 4: ∂loss/∂s = P(y|x) - target."""
    highest = scores[0, 0]
    for label in range(len(target)):
        highest = max(highest, scores[0, label])
    partition, expected = np.float32(0), np.float32(0)
    for label in range(len(target)):
        gradient[0, label] = np.exp(max(scores[0, label] - highest, np.float32(-30)))
        partition += gradient[0, label]
        expected += target[label] * scores[0, label]
    for label in range(len(target)):
        gradient[0, label] = gradient[0, label] / partition - target[label]
    return float(highest + np.log(partition) - expected)


@inline
def hinge(scores: np.ndarray, target: np.ndarray, gradient: np.ndarray) -> float:
    """One versus all, as in the FM paper: Σ_y max(0, 1 - sign_y s_y)."""
    loss = 0.0
    for label in range(len(target)):
        sign = 1.0 if target[label] > 0 else -1.0
        shortfall = 1 - sign * scores[0, label]
        gradient[0, label] = -sign if shortfall > 0 else 0.0
        loss += 0.0 if shortfall <= 0 else shortfall
    return loss
