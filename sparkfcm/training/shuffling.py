"""The order of an epoch, made as it is needed, so that its memory does not grow with the shard."""

from collections.abc import Iterator

import numpy as np

_RUN, _RUNS_IN_WINDOW = 2**10, 2**8


def shuffled_rounds(
    examples: np.ndarray, rounds: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield each example once, in exactly `rounds` parts of nearly equal size."""
    windows, waiting = _windows(examples, random), np.zeros(0, np.int64)
    for number in range(rounds):
        size = len(examples) // rounds + (number < len(examples) % rounds)
        while len(waiting) < size:
            waiting = np.append(waiting, next(windows))
        yield waiting[:size]
        waiting = waiting[size:]


def _windows(examples: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Shuffle runs, then shuffle within windows, so that a shard on disk is read in long pieces."""
    starts = random.permutation(np.arange(0, len(examples), _RUN))
    for first in range(0, len(starts), _RUNS_IN_WINDOW):
        runs = starts[first : first + _RUNS_IN_WINDOW]
        window = np.concatenate([examples[start : start + _RUN] for start in runs])
        random.shuffle(window)
        yield window
