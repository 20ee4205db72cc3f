"""A hash table from 64-bit keys to rows, in one array that can be stored and memory-mapped.

Rows count from 1. Every table of rows keeps row 0 for "not found", so that kernels need no branch.
"""

import numpy as np

from sparkfcm.primitives.hashing import mix, top_bits
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import prefetch

KEY, ROW = 0, 1

AHEAD = 16
"""How many keys ahead of a search to `expect`."""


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
def expect(index: np.ndarray, key: int) -> None:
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
        expect(index, keys[min(i + AHEAD, len(keys) - 1)])
        rows[i] = index[find_slot(index, keys[i]), ROW]


def build_sieve(keys: np.ndarray) -> np.ndarray:
    """One bit per hashed key: small enough to stay in the cache, and rules out most other keys."""
    sieve = np.zeros(1 << len(keys).bit_length(), np.uint8)
    np.bitwise_or.at(sieve, keys >> 32 & len(sieve) - 1, (1 << (keys >> 29 & 7)).astype(np.uint8))
    return sieve


@inline
def may_hold(sieve: np.ndarray, key: int) -> int:
    """0 if the key is certainly absent, else 1."""
    return sieve[np.uint64(key >> 32 & len(sieve) - 1)] >> (key >> 29 & 7) & 1
