"""A hash table from 64-bit keys to rows, in one array that can be stored and memory-mapped.

Rows count from 1. Every table of rows keeps row 0 for "not found", so that kernels need no branch.
"""

import numpy as np

from sparkfcm.primitives.hashing import mix, top_bits
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import prefetch

KEY, ROW = 0, 1

AHEAD = 24
"""How many keys ahead of a search to `prefetch_key`."""


def empty_index(capacity: int) -> np.ndarray:
    """Make a table, shaped (slots, 2), that is at most half full with `capacity` keys."""
    return np.zeros((1 << (2 * capacity).bit_length(), 2), np.int64)


def build_index(keys: np.ndarray, rows: np.ndarray | None = None, *, spare: int = 1) -> np.ndarray:
    """Map `keys` to `rows`, by default 1, 2, 3 and so on. The first of equal keys wins.

    A table `spare` times as large has fewer collisions.
    """
    index = empty_index(len(keys) * spare)
    _insert_all(index, keys, np.arange(1, len(keys) + 1) if rows is None else rows)
    return index


def look_up(index: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Return each key's row, or 0."""
    rows = np.empty(keys.shape, np.int32)
    _find_all(index, keys.reshape(-1), rows.reshape(-1))
    return rows


@inline
def _home(index: np.ndarray, key: int) -> int:
    return top_bits(mix(key), 32) & len(index) - 1


@inline
def prefetch_key(index: np.ndarray, key: int) -> None:
    """Say that `key` will soon be looked for, so that the wait for memory overlaps other work."""
    prefetch(index, _home(index, key), KEY)


@inline
def find_slot(index: np.ndarray, key: int) -> int:
    """The slot that holds `key`, or the empty one where it belongs."""
    last = len(index) - 1
    slot = _home(index, key)
    # One branch, which only a collision takes: whether a key is present cannot be predicted.
    while min(np.uint64(index[slot, KEY] ^ key), np.uint64(index[slot, ROW])):
        slot = (slot + 1) & last
    return slot


@kernel
def _insert_all(index: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(keys)):
        slot = find_slot(index, keys[i])
        if index[slot, ROW] == 0:
            index[slot, KEY] = keys[i]
            index[slot, ROW] = rows[i]


@kernel
def _find_all(index: np.ndarray, keys: np.ndarray, rows: np.ndarray) -> None:
    for i in range(len(keys)):
        prefetch_key(index, keys[min(i + AHEAD, len(keys) - 1)])
        rows[i] = index[find_slot(index, keys[i]), ROW]


class SievedIndex:
    """An index for keys that are mostly absent. A bit per hashed key rules out most of those.

    The bits are few enough to stay in the processor's cache. Keys must be well mixed.
    """

    def __init__(self, keys: np.ndarray) -> None:
        self._index = build_index(keys)
        self._sieve = np.zeros(1 << len(keys).bit_length(), np.uint8)
        _fill_sieve(self._sieve, keys)

    def find(self, keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the positions of the keys that are present, and their rows."""
        positions, rows = np.empty((2, len(keys)), np.uint32)
        count = _find_present(self._index, self._sieve, keys, positions, rows)
        return positions[:count], rows[:count]


@inline
def _place_in(sieve: np.ndarray, key: int) -> tuple[np.uint64, int]:
    """A key's byte and bit."""
    return np.uint64(key >> 32 & len(sieve) - 1), key >> 29 & 7


@kernel
def _fill_sieve(sieve: np.ndarray, keys: np.ndarray) -> None:
    for key in keys:
        byte, bit = _place_in(sieve, key)
        sieve[byte] |= 1 << bit


@kernel
def _find_present(
    index: np.ndarray, sieve: np.ndarray, keys: np.ndarray, positions: np.ndarray, rows: np.ndarray
) -> np.uint64:
    """Each pass writes every key and keeps only some, where a branch could not be predicted."""
    likely = found = np.uint64(0)
    for position in range(len(keys)):
        byte, bit = _place_in(sieve, keys[position])
        positions[likely] = position
        likely += np.uint64(sieve[byte] >> bit & 1)
    sifted = positions[:likely]
    for i, position in enumerate(sifted):
        prefetch_key(index, keys[sifted[min(i + AHEAD, len(sifted) - 1)]])
        row = index[find_slot(index, keys[position]), ROW]
        positions[found], rows[found] = position, row
        found += np.uint64(row != 0)
    return found
