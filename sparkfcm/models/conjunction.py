"""Conjunction with types: a typed feature f stands for f x {φ, t1, t2, t1 ⊕ t2}.

A model's keys are those conjunctions. The low two bits of a key say which types it needs, and
the third is the side of its feature.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import Column
from sparkfcm.features.templates.table import SPARSE, WORDS, Template
from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lists import offsets_of

NEEDS_FIRST, NEEDS_SECOND, NEEDS = 1, 2, 3
VARIANTS = 4
_SIDE = 4
NO_KEY = 0


class Types(NamedTuple):
    """The hash of each candidate's two types, or 0 where one is unknown."""

    first: np.ndarray
    second: np.ndarray


class Entries(NamedTuple):
    """Several columns as one. Candidate `c` has the entries from `offsets[c]` on."""

    offsets: np.ndarray
    keys: np.ndarray
    tokens: np.ndarray


def no_types(count: int) -> Types:
    return Types(*np.zeros((2, count), np.int64))


@inline
def conjoin(feature: int, variant: int, first: int, second: int) -> int:
    """The key of one of a feature's four variants, or NO_KEY if it needs an unknown type."""
    if (variant & NEEDS_FIRST and not first) or (variant & NEEDS_SECOND and not second):
        return NO_KEY
    first, second = first * (variant & NEEDS_FIRST), second * (variant >> 1)
    own, other = (second, first) if feature & 1 else (first, second)
    return mix(feature >> 1, own, other) & ~(_SIDE | NEEDS) | _SIDE * (feature & 1) | variant


def mirror_images(keys: np.ndarray) -> np.ndarray:
    """The keys that the same features would have if the two mentions swapped places."""
    return (keys ^ _SIDE) & ~NEEDS | (keys & NEEDS_FIRST) << 1 | (keys & NEEDS_SECOND) >> 1


@inline
def slot_key(role: int, variant: int, first: int, second: int) -> int:
    """`conjoin` for a key of `word_entries`."""
    return conjoin(role >> 1, variant, first, second) if role & 1 or not variant else NO_KEY


def sparse_entries(
    templates: Sequence[Template], columns: Sequence[Column], types: Types
) -> Entries:
    """Merge the sparse templates' columns, with each typed feature expanded."""
    variants = (1 + (types.first != 0)) * (1 + (types.second != 0))
    chosen = [(t.typed, c) for t, c in zip(templates, columns, strict=True) if t.emits == SPARSE]
    lengths = np.zeros(len(variants), np.int64)
    for typed, column in chosen:
        lengths += np.diff(column.offsets) * variants if typed else np.diff(column.offsets)
    entries, cursors = _room_for(lengths)
    for typed, column in chosen:
        _append_expanded(column, VARIANTS if typed else 1, types, cursors, entries)
    return entries


def word_entries(templates: Sequence[Template], columns: Sequence[Column]) -> Entries:
    """Merge the word templates' columns. A key is a role, doubled, plus one if it is typed."""
    chosen = [(t.typed, c) for t, c in zip(templates, columns, strict=True) if t.emits == WORDS]
    ends = sum((column.offsets for _, column in chosen), np.zeros_like(columns[0].offsets))
    entries, cursors = _room_for(np.diff(ends))
    for typed, column in chosen:
        _append_roles(column, int(typed), cursors, entries)
    return entries


def _room_for(lengths: np.ndarray) -> tuple[Entries, np.ndarray]:
    offsets = offsets_of(lengths)
    entries = Entries(offsets, np.empty(offsets[-1], np.int64), np.empty(offsets[-1], np.int32))
    return entries, offsets[:-1].copy()


@kernel
def _append_expanded(
    column: Column, variants: int, types: Types, cursors: np.ndarray, entries: Entries
) -> None:
    for c in range(len(cursors)):
        at, first, second = cursors[c], types.first[c], types.second[c]
        for variant in range(variants):
            if (first or not variant & NEEDS_FIRST) and (second or not variant & NEEDS_SECOND):
                for i in range(column.offsets[c], column.offsets[c + 1]):
                    entries.keys[at] = conjoin(column.features[i], variant, first, second)
                    entries.tokens[at] = column.tokens[i]
                    at += 1
        cursors[c] = at


@kernel
def _append_roles(column: Column, typed: int, cursors: np.ndarray, entries: Entries) -> None:
    for c in range(len(cursors)):
        at = cursors[c]
        for i in range(column.offsets[c], column.offsets[c + 1]):
            entries.keys[at] = 2 * np.int64(column.features[i]) + typed
            entries.tokens[at] = column.tokens[i]
            at += 1
        cursors[c] = at
