"""Conjunction with types: a typed feature f stands for f x {φ, t1, t2, t1 ⊕ t2}.

A model's keys are those conjunctions. The low two bits of a key say which types it needs, and
the third is the side of its feature.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import Column
from sparkfcm.features.templates.table import Template
from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.kernel import inline, kernel

NEEDS_FIRST, NEEDS_SECOND, NEEDS = 1, 2, 3
VARIANTS = 4
_SIDE = 4
NO_KEY = 0


class Types(NamedTuple):
    """The hash of each candidate's two types, or 0 where one is unknown."""

    first: np.ndarray
    second: np.ndarray


class Stack(NamedTuple):
    """Several columns as one. Column `t` gives candidate `c` the entries from `offsets[t, c]`."""

    offsets: np.ndarray
    features: np.ndarray
    tokens: np.ndarray
    typed: np.ndarray  # one per column


class Bags(NamedTuple):
    """A bag is a run of a candidate's words that share a role: `stack.tokens[start:end]`."""

    offsets: np.ndarray  # each candidate's bags
    roles: np.ndarray  # doubled, plus one if the role is typed
    starts: np.ndarray
    ends: np.ndarray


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
    """`conjoin` for one of `Bags.roles`."""
    return conjoin(role >> 1, variant, first, second) if role & 1 or not variant else NO_KEY


def stack(templates: Sequence[Template], columns: Sequence[Column], emits: str) -> Stack:
    """Join the columns of the word templates, or those of the sparse ones."""
    chosen = [(t, column) for t, column in zip(templates, columns, strict=True) if t.emits == emits]
    offsets, size = np.empty((len(chosen), len(columns[0].offsets)), np.int32), 0
    for row, (_, column) in zip(offsets, chosen, strict=True):
        np.add(column.offsets, size, out=row)
        size += len(column.features)
    nothing = np.zeros(0, np.int32)
    features = np.concatenate([nothing, *(column.features for _, column in chosen)])
    tokens = np.concatenate([nothing, *(column.tokens for _, column in chosen)])
    return Stack(offsets, features, tokens, np.array([t.typed for t, _ in chosen], np.bool_))


def room_for_keys(sparse: Stack) -> np.ndarray:
    """For each candidate, the most keys that `expand` can give it."""
    return np.dot(np.where(sparse.typed, VARIANTS, 1), np.diff(sparse.offsets))


@inline
def expand(sparse: Stack, c: int, types: Types, keys: np.ndarray, tokens: np.ndarray) -> int:
    """Write candidate `c`'s keys, and the token that each is about. Returns their number."""
    count, first, second = 0, types.first[c], types.second[c]
    for t in range(len(sparse.typed)):
        start, end = np.uint32(sparse.offsets[t, c]), np.uint32(sparse.offsets[t, c + 1])
        if sparse.typed[t] and (first or second):
            for i in range(start, end):
                feature, token = sparse.features[i], sparse.tokens[i]
                for variant in range(VARIANTS):
                    key = conjoin(feature, variant, first, second)
                    keys[count], tokens[count] = key, token
                    count += key != NO_KEY
        else:
            for i in range(start, end):
                keys[count], tokens[count] = conjoin(sparse.features[i], 0, 0, 0), sparse.tokens[i]
                count += 1
    return count


def find_bags(words: Stack) -> Bags:
    roles, starts, ends = np.empty((3, len(words.features)), np.int32)
    offsets = np.zeros(words.offsets.shape[1], np.int32)
    _find_bags(words, Bags(offsets, roles, starts, ends))
    return Bags(offsets, roles[: offsets[-1]], starts[: offsets[-1]], ends[: offsets[-1]])


@kernel
def _find_bags(words: Stack, bags: Bags) -> None:
    count = 0
    for c in range(len(bags.offsets) - 1):
        for t in range(len(words.typed)):
            i, end = words.offsets[t, c], words.offsets[t, c + 1]
            while i < end:
                role, bags.starts[count] = words.features[i], i
                while i < end and words.features[i] == role:
                    i += 1
                bags.roles[count], bags.ends[count] = 2 * role + words.typed[t], i
                count += 1
        bags.offsets[c + 1] = count
