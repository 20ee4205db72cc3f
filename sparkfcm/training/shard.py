"""A rank's examples, encoded for the inner loop and memory-mapped from local disk."""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparkfcm.models.conjunction import VARIANTS


class Shard(NamedTuple):
    """Each `*_offsets` array cuts the arrays after it into runs."""

    split_keys: np.ndarray  # one per example: see `split.py`
    sentence_keys: np.ndarray  # one per example
    feature_offsets: np.ndarray
    features: np.ndarray  # a row of the sparse terms, times four, plus the types that it needs
    bag_offsets: np.ndarray
    slots: np.ndarray  # (bags, VARIANTS): each bag's slots, or 0
    word_offsets: np.ndarray  # one run per bag
    words: np.ndarray  # rows of the lexicon
    weights: np.ndarray  # one per example
    negative: np.ndarray  # one per example: the share of NOTHING in its target
    target_offsets: np.ndarray
    target_classes: np.ndarray
    target_shares: np.ndarray


_FLOATS = ("weights", "negative", "target_shares")


def _dtype(field: str) -> type:
    if field in _FLOATS:
        return np.float32
    return np.int64 if field.endswith(("_offsets", "_keys")) else np.int32


def join_on_disk(blocks: Iterable[Shard], folder: Path) -> Shard:
    """Append blocks to one file per field, and map those, so that a shard may outgrow memory."""
    ends = {field: 0 for field in Shard._fields if field.endswith("_offsets")}
    with ExitStack() as stack:
        files = {field: stack.enter_context((folder / field).open("wb")) for field in Shard._fields}
        for field in ends:
            files[field].write(np.int64(0).tobytes())
        for block in blocks:
            for field, array in block._asdict().items():
                array = np.ascontiguousarray(array, _dtype(field))
                if field in ends:
                    array, ends[field] = array[1:] + ends[field], ends[field] + array[-1]
                array.tofile(files[field])
    shard = Shard(*(mapped(folder / field, _dtype(field)) for field in Shard._fields))
    return shard._replace(slots=shard.slots.reshape(-1, VARIANTS))


def mapped(path: Path, dtype: type) -> np.ndarray:
    """A file of numbers as an array."""
    if path.stat().st_size == 0:
        return np.zeros(0, dtype)
    return np.asarray(np.memmap(path, dtype, "r+"))
