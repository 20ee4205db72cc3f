"""Stable 64-bit hashes. Stored models are keyed by them, so they can never change."""

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.strings import Strings, as_strings

_FNV_BASIS = 0xCBF29CE484222325 - 2**64
_FNV_PRIME = 0x100000001B3
_ODD = (0x1E3779B97F4A7C15, 0x42B2AE3D27D4EB4F, 0x165667B19E3779F9, 0x27D4EB2F165667C5)
_SCRAMBLE = 0xBF58476D1CE4E5B9 - 2**64


@inline
def top_bits(value: int, count: int) -> int:
    """The highest `count` bits of a hash, as a number from zero."""
    return np.int64(np.uint64(value) >> np.uint64(64 - count))  # type: ignore[return-value]


@inline
def mix(first: int, second: int = 0, third: int = 0, fourth: int = 0) -> int:
    """Hash up to four integers, in order."""
    value = first * _ODD[0] + second * _ODD[1] + third * _ODD[2] + fourth * _ODD[3]
    return (value ^ top_bits(value, 32)) * _SCRAMBLE


@inline
def chance(seed: int, draw: int) -> float:
    """A uniform number in [0, 1) that depends only on its arguments, so that reruns agree."""
    return top_bits(mix(seed, draw), 24) / 2**24


def symbol(name: str) -> int:
    """Hash one string as `hash_strings` does, for use as a constant in kernels."""
    if not name:
        return 0
    value = _FNV_BASIS
    for byte in name.encode():
        value = (value ^ byte) * _FNV_PRIME % 2**64
    value = (value ^ value >> 32) * _SCRAMBLE % 2**64
    return value - 2**64 * (value >= 2**63)


def hash_strings(strings: pa.Array) -> np.ndarray:
    """Hash each string's UTF-8 bytes. Null and the empty string give 0, which means unknown."""
    hashes = np.empty(len(strings), np.int64)
    _hash_strings(as_strings(strings), hashes)
    return hashes


@inline
def hash_bytes(data: np.ndarray, start: int, end: int) -> int:
    """FNV-1a, then scrambled so that the top bits depend on every byte."""
    value = _FNV_BASIS
    for position in range(start, end):
        value = (value ^ np.int64(data[position])) * _FNV_PRIME  # type: ignore[assignment]
    return (value ^ top_bits(value, 32)) * _SCRAMBLE if end > start else 0


@kernel
def _hash_strings(strings: Strings, hashes: np.ndarray) -> None:
    for i in range(len(hashes)):
        hashes[i] = hash_bytes(strings.data, strings.offsets[i], strings.offsets[i + 1])


def hash_runs(values: np.ndarray, starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """Hash each `values[start:end]`."""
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
