"""Conjunction with types: a typed feature f stands for f x {φ, t1, t2, t1 ⊕ t2}.

A model's keys are those conjunctions. The low two bits of a key say which types it needs, and
the third which mention its feature is about, so that `mirror_images` can swap them.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.kernel import inline, kernel

NEEDS_FIRST, NEEDS_SECOND, NEEDS = 1, 2, 3
VARIANTS = 4
_SIDE = 4
NO_KEY = 0


class Types(NamedTuple):
    """The hash of each candidate's two types, or 0 where one is unknown."""

    first: np.ndarray  # (candidates,)
    second: np.ndarray  # (candidates,)


def conjoin(features: np.ndarray, owners: np.ndarray, types: Types | None) -> np.ndarray:
    """The keys of some candidates' features: (features, VARIANTS), or (features, 1) untyped.

    A variant that needs an unknown type has NO_KEY.
    """
    keys = np.empty((len(features), VARIANTS if types else 1), np.int64)
    if types:
        _typed_keys(features, owners, types, keys)
    else:
        _untyped_keys(features, keys[:, 0])
    return keys


def all_variants(keys: np.ndarray) -> np.ndarray:
    """Give what `conjoin` returned a column for each variant."""
    if keys.shape[1] == VARIANTS:
        return keys
    widened = np.full((len(keys), VARIANTS), NO_KEY)
    widened[:, :1] = keys
    return widened


def mirror_images(keys: np.ndarray) -> np.ndarray:
    """The keys that the same features would have if the two mentions swapped places."""
    return (keys ^ _SIDE) & ~NEEDS | (keys & NEEDS_FIRST) << 1 | (keys & NEEDS_SECOND) >> 1


@inline
def _key(feature: int, variant: int, first: int, second: int) -> int:
    is_known = ((first != 0) * NEEDS_FIRST | (second != 0) * NEEDS_SECOND) & variant == variant
    first, second = first * (variant & NEEDS_FIRST), second * (variant >> 1)
    own, other = (second, first) if feature & 1 else (first, second)
    key = mix(feature >> 1, own, other) & ~(_SIDE | NEEDS) | _SIDE * (feature & 1) | variant
    return key if is_known else NO_KEY


@kernel
def _untyped_keys(features: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(features)):
        keys[i] = _key(features[i], 0, 0, 0)


@kernel
def _typed_keys(features: np.ndarray, owners: np.ndarray, types: Types, keys: np.ndarray) -> None:
    for i in range(len(features)):
        feature, first, second = features[i], types.first[owners[i]], types.second[owners[i]]
        for variant in range(VARIANTS):
            keys[i, variant] = _key(feature, variant, first, second)
