"""Stable 64-bit hashes. Stored models are keyed by them, so they can never change."""

from typing import Any

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.strings import Strings, as_strings

# Kernels hash in unsigned integers: LLVM assumes that signed arithmetic never overflows.
_FNV_BASIS, _FNV_PRIME = np.uint64(0xCBF29CE484222325), np.uint64(0x100000001B3)
_A, _B = np.uint64(0x1E3779B97F4A7C15), np.uint64(0x42B2AE3D27D4EB4F)
_C, _D = np.uint64(0x165667B19E3779F9), np.uint64(0x27D4EB2F165667C5)
_SCRAMBLE = np.uint64(0xBF58476D1CE4E5B9)


@inline
def _unsigned(value: int) -> np.uint64:
    return np.uint64(np.int64(value))


@inline
def _scrambled(value: np.uint64) -> Any:
    """Make the top bits depend on all the others."""
    return np.int64((value ^ value >> np.uint64(32)) * _SCRAMBLE)


@inline
def top_bits(value: int, count: int) -> Any:
    """The highest `count` bits of a hash, as a number from zero."""
    return np.int64(_unsigned(value) >> np.uint64(64 - count))


@inline
def mix(first: int, second: int = 0, third: int = 0, fourth: int = 0) -> Any:
    """Hash up to four integers, in order."""
    early = _unsigned(first) * _A + _unsigned(second) * _B
    return _scrambled(early + _unsigned(third) * _C + _unsigned(fourth) * _D)


@inline
def _hash_bytes(values: np.ndarray, start: int, end: int) -> Any:
    """FNV-1a over `values[start:end]`, then scrambled. An empty run gives 0."""
    value = _FNV_BASIS
    for position in range(start, end):
        value = (value ^ _unsigned(values[position])) * _FNV_PRIME
    return _scrambled(value) if end > start else 0


@inline
def chance(seed: int, draw: int) -> float:
    """A uniform number in [0, 1) that depends only on its arguments, so that reruns agree."""
    return top_bits(mix(seed, draw), 24) / 2**24


def symbol(name: str) -> int:
    """Hash one string as `hash_strings` does, for use as a constant in kernels."""
    with np.errstate(over="ignore"):
        return int(_hash_bytes(np.frombuffer(name.encode(), np.uint8), 0, len(name.encode())))


def hash_strings(strings: pa.Array) -> np.ndarray:
    """Hash each string's UTF-8 bytes. Null and the empty string give 0, which means unknown."""
    hashes = np.empty(len(strings), np.int64)
    _hash_strings(as_strings(strings), hashes)
    return hashes


@kernel
def _hash_strings(strings: Strings, hashes: np.ndarray) -> None:
    for i in range(len(hashes)):
        hashes[i] = _hash_bytes(strings.data, strings.offsets[i], strings.offsets[i + 1])


def hash_runs(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Hash each `values[start:end]`, by folding it with `mix`."""
    hashes = np.empty(len(starts), np.int64)
    _hash_runs(values, starts, ends, hashes)
    return hashes


@kernel
def _hash_runs(
    values: np.ndarray, starts: np.ndarray, ends: np.ndarray, hashes: np.ndarray
) -> None:
    for i in range(len(hashes)):
        value = 0
        for position in range(starts[i], ends[i]):
            value = mix(value, values[position])
        hashes[i] = value


def hash_pairs(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """A hash of each pair of integers."""
    keys = np.empty(len(first), np.int64)
    _hash_pairs(first.astype(np.int64, copy=False), second.astype(np.int64, copy=False), keys)
    return keys


@kernel
def _hash_pairs(first: np.ndarray, second: np.ndarray, keys: np.ndarray) -> None:
    for i in range(len(keys)):
        keys[i] = mix(first[i], second[i])
