"""FCM's term at extraction time.

The term is linear in each word, so a word in a role, between two types, always adds the same
vector of label scores: its projection. Projections are computed once and kept in a bounded cache,
after which a candidate costs a few short additions.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.models.conjunction import VARIANTS, Entries, Types, slot_key
from sparkfcm.models.terms import embedding
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.index import KEY, ROW, build_index, empty_index, find_slot
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, padded, splat, store

CACHE_BYTES = 192 * 2**20
_MAX_ROWS = 2**21 - 1


class Missing(NamedTuple):
    """What each projection that the cache lacked is made from, in the order of their new rows."""

    word: np.ndarray
    group: np.ndarray  # a hash of the next three
    role: np.ndarray
    first: np.ndarray
    second: np.ndarray


class Projections:
    """`values[row]` is a projection. Rows stay valid until the next call of `rows_of`."""

    def __init__(
        self, slot_keys: np.ndarray, weights: np.ndarray, lexicon: Lexicon, classes: int
    ) -> None:
        self._slots = build_index(slot_keys)
        self._weights, self._lexicon, self._classes = weights, lexicon, classes
        self._empty(0)

    def rows_of(self, entries: Entries, words: np.ndarray, types: Types) -> np.ndarray:
        """Return each entry's row. `words` holds each token's row in the lexicon."""
        count = len(entries.keys)
        if self._used + count > len(self.values):
            self._empty(count)
        keys, rows = np.empty(count, np.int64), np.empty(count, np.int32)
        _name_entries(entries, words, types, keys)
        new = np.empty(count, np.int32)
        new = new[: _assign_rows(self._index, keys, self._used, rows, new)]
        self._fill(entries, words, types, new)
        return rows

    def _fill(self, entries: Entries, words: np.ndarray, types: Types, new: np.ndarray) -> None:
        role, candidate = entries.keys[new], np.searchsorted(entries.offsets, new, "right") - 1
        first, second = (side[candidate] * (role & 1) for side in types)
        missing = Missing(
            words[entries.tokens[new]], role + 3 * first + 5 * second, role, first, second
        )
        matrix = aligned_zeros(self._classes, self._weights.shape[1])
        vector = aligned_zeros(1, self._weights.shape[1])
        values = self.values[self._used : self._used + len(new)]
        # In this order each group's matrix is folded once, and stays in the processor's cache.
        order = np.argsort(missing.group)
        _project(missing, order, self._slots, self._weights, self._lexicon, matrix, vector, values)
        self._used += len(new)

    def _empty(self, needed: int) -> None:
        width = padded(self._classes)
        capacity = max(min(CACHE_BYTES // (4 * width), _MAX_ROWS, 256 * needed), needed + 1)
        self.values, self._index = aligned_zeros(capacity, width), empty_index(capacity)
        self._used = 1


@kernel
def _name_entries(entries: Entries, words: np.ndarray, types: Types, keys: np.ndarray) -> None:
    for c in range(len(entries.offsets) - 1):
        both = mix(types.first[c], types.second[c])
        for i in range(entries.offsets[c], entries.offsets[c + 1]):
            role = entries.keys[i]
            keys[i] = (role << 32 | words[entries.tokens[i]]) + both * (role & 1)


@kernel
def _assign_rows(
    index: np.ndarray, keys: np.ndarray, used: int, rows: np.ndarray, new: np.ndarray
) -> int:
    count = 0
    for i in range(len(keys)):
        slot = find_slot(index, keys[i])
        if index[slot, ROW] == 0:
            index[slot, KEY], index[slot, ROW] = keys[i], used + count
            new[count] = i
            count += 1
        rows[i] = index[slot, ROW]
    return count


@kernel
def _fold(
    role: int, first: int, second: int, slots: np.ndarray, weights: np.ndarray, matrix: np.ndarray
) -> None:
    """Add up the matrices of a role's conjunctions with two types."""
    for variant in range(VARIANTS):
        slot = slots[find_slot(slots, slot_key(role, variant, first, second)), ROW]
        if slot or not variant:
            for label in range(len(matrix)):
                for column in range(0, matrix.shape[1], LANES):
                    so_far = load(matrix, label, column) if variant else splat(0)
                    part = load(weights, slot * len(matrix) + label, column)
                    store(matrix, label, column, so_far + part)


@kernel
def _project(
    missing: Missing,
    order: np.ndarray,
    slots: np.ndarray,
    weights: np.ndarray,
    lexicon: Lexicon,
    matrix: np.ndarray,
    vector: np.ndarray,
    values: np.ndarray,
) -> None:
    for position, m in enumerate(order):
        if position == 0 or missing.group[m] != missing.group[order[position - 1]]:
            _fold(missing.role[m], missing.first[m], missing.second[m], slots, weights, matrix)
        embedding.sum_vectors(lexicon, missing.word[m : m + 1], vector, 0)
        embedding.forward(matrix, vector, 0, values, m)
