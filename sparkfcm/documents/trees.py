"""Depths in dependency trees."""

import numpy as np

from sparkfcm.documents.schema import ROOT
from sparkfcm.primitives.kernel import kernel

UNROOTED = -1
"""The depth of a token whose heads go round in a cycle or leave its sentence."""


def measure_depths(heads: np.ndarray, sentence_bounds: np.ndarray) -> np.ndarray:
    """Count the tokens from each one up to its root, both included. Safe on any heads."""
    depths = np.zeros(len(heads), np.int32)
    _measure_depths(heads, sentence_bounds, depths)
    return depths


@kernel
def _measure_depths(heads: np.ndarray, bounds: np.ndarray, depths: np.ndarray) -> None:
    for sentence in range(len(bounds) - 1):
        start, end = bounds[sentence], bounds[sentence + 1]
        for token in range(start, end):
            # Climb to a root or to a token already seen, marking the way so that a cycle shows.
            above, steps = token, 0
            while start <= above < end and depths[above] == 0:
                depths[above] = UNROOTED
                above, steps = heads[above], steps + 1
            if above == ROOT:
                depth = steps
            elif start <= above < end and depths[above] != UNROOTED:
                depth = depths[above] + steps
            else:
                continue
            below = token
            for step in range(steps):
                depths[below] = depth - step
                below = heads[below]
