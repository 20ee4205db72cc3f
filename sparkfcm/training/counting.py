"""Counts keys in bounded memory, to choose those that get a row of weights."""

import numpy as np

from sparkfcm.primitives.index import AHEAD, KEY, ROW, empty_index, expect, find_slot
from sparkfcm.primitives.kernel import kernel
from sparkfcm.training.collective import Collective

_MAX_KEYS = 2**22 - 1


class KeyCounter:
    """Exact up to four million distinct keys. Past that the rarer half is forgotten.

    Zero is not counted: it is NO_KEY, and the row of an unknown word.
    """

    def __init__(self) -> None:
        self._index, self._size = empty_index(2**15), 0

    def add(self, keys: np.ndarray, counts: np.ndarray | None = None) -> None:
        counts = np.ones(len(keys), np.int64) if counts is None else counts
        while len(keys):
            done, self._size = _count(self._index, self._size, keys, counts)
            keys, counts = keys[done:], counts[done:]
            if len(keys):
                self._make_room()

    def commonest(self, limit: int) -> np.ndarray:
        """Return at most `limit` (key, count) rows, the commonest first."""
        entries = self._index[self._index[:, ROW] > 0]
        entries = entries[np.argsort(entries[:, KEY])]
        return entries[np.argsort(-entries[:, ROW], kind="stable")[:limit]]

    def over_all_ranks(self, collective: Collective, limit: int) -> np.ndarray:
        """`commonest`, for the sum of every rank's counts."""
        if collective.size == 1:
            return self.commonest(limit)
        share = min(limit, _MAX_KEYS // collective.size * 2)
        summed = KeyCounter()
        summed.add(*np.ascontiguousarray(collective.allgather(self.commonest(share)).T))
        return summed.commonest(limit)

    def _make_room(self) -> None:
        full = self._size > _MAX_KEYS
        kept = self.commonest(_MAX_KEYS // 2) if full else self._index[self._index[:, ROW] > 0]
        self._index, self._size = empty_index(min(4 * len(kept) - 1, _MAX_KEYS)), 0
        self.add(*np.ascontiguousarray(kept.T))


@kernel
def _count(index: np.ndarray, size: int, keys: np.ndarray, counts: np.ndarray) -> tuple[int, int]:
    """Stops when the table is half full. Returns how many keys were done, and the new size."""
    for i in range(len(keys)):
        if 2 * size >= len(index):
            return i, size
        expect(index, keys[min(i + AHEAD, len(keys) - 1)])
        slot = find_slot(index, keys[i])
        size += (index[slot, ROW] == 0) & (keys[i] != 0)
        index[slot, KEY] = keys[i]
        index[slot, ROW] += counts[i] * (keys[i] != 0)
    return len(keys), size
