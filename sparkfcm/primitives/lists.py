"""Arrow list columns as offsets and flat values."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.kernel import kernel

Arrays = TypeVar("Arrays", bound=tuple[np.ndarray, ...])

OUT_OF_RANGE = -(2**30)


def lengths_of(lists: pa.Array) -> np.ndarray:
    """Each list's length, with null as empty."""
    return integers(pc.list_value_length(lists), null=0)


def offsets_of(lengths: np.ndarray) -> np.ndarray:
    """Where each of some consecutive runs starts, and where the last ends."""
    offsets = np.zeros(len(lengths) + 1, np.int32)
    np.cumsum(lengths, out=offsets[1:])
    return offsets


def owners_of(offsets: np.ndarray) -> np.ndarray:
    """For each flat value, the number of its run."""
    return np.repeat(np.arange(len(offsets) - 1, dtype=np.int32), np.diff(offsets))


def offsets_by(groups: np.ndarray, count: int) -> np.ndarray:
    """Where each of `count` groups would start and the last end, were `groups` sorted."""
    sizes = np.zeros(count, np.int32)
    _tally(groups, sizes)
    return offsets_of(sizes)


def sort_by(groups: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """A stable counting sort of numbers below `count`. Returns `offsets_by` and the order."""
    offsets, order = offsets_by(groups, count), np.empty(len(groups), np.int32)
    _deal(groups, offsets.copy(), order)
    return offsets, order


@kernel
def _tally(groups: np.ndarray, sizes: np.ndarray) -> None:
    for group in groups:
        sizes[group] += 1


@kernel
def _deal(groups: np.ndarray, places: np.ndarray, order: np.ndarray) -> None:
    for i, group in enumerate(groups):
        order[places[group]] = i
        places[group] += 1


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """`arange(start, start + length)` for each run, joined."""
    offsets = offsets_of(lengths)
    return np.repeat(starts - offsets[:-1], lengths) + np.arange(offsets[-1], dtype=np.int32)


def integers(array: pa.Array, null: int = OUT_OF_RANGE) -> np.ndarray:
    """Copy to int32. By default null becomes a number that fails every range check."""
    filled = array.fill_null(null) if array.null_count else array
    return np.array(filled.to_numpy(), np.int32)


def booleans(array: pa.Array) -> np.ndarray:
    """Copy to a mask, with null as false."""
    return np.array(array.fill_null(False).to_numpy(zero_copy_only=False), np.bool_)


def pack(high: np.ndarray, low: np.ndarray) -> np.ndarray:
    """Make one key of two indices."""
    return high.astype(np.int64) << 32 | low


def unpack(keys: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The two indices that `pack` was given."""
    return keys >> 32, keys & 2**32 - 1


def join(parts: Sequence[Arrays]) -> Arrays:
    """Concatenate named tuples of arrays, field by field."""
    return type(parts[0])(*map(np.concatenate, zip(*parts, strict=True)))


def runs_by(batches: Iterable[pa.RecordBatch], column: str) -> Iterator[tuple[pa.RecordBatch, Any]]:
    """Cut batches wherever `column` changes, and yield each piece with its value."""
    for batch in batches:
        runs = pc.run_end_encode(batch[column])
        extents = pairwise([0, *runs.run_ends.to_pylist()])
        for (start, end), value in zip(extents, runs.values.to_pylist(), strict=True):
            yield batch[start:end], value


def gather(values: np.ndarray, positions: np.ndarray) -> np.ndarray:
    """`values[positions]`, unchecked. NumPy would first copy int32 positions to int64."""
    gathered = np.empty(len(positions), values.dtype)
    _gather(values, positions, gathered)
    return gathered


@kernel
def _gather(values: np.ndarray, positions: np.ndarray, gathered: np.ndarray) -> None:
    for i, position in enumerate(positions):
        gathered[i] = values[position]
