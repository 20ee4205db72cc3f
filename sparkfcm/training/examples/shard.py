"""A rank's examples on local disk: first as Arrow batches, then encoded and memory-mapped."""

from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.models.kernels.conjunction import VARIANTS


class Shard(NamedTuple):
    """Each `*_offsets` array cuts the arrays after it into runs."""

    split_keys: np.ndarray  # (examples,): see `split.py`
    sentence_keys: np.ndarray  # (examples,)
    fact_keys: np.ndarray  # (examples,): see `facts.py`
    feature_offsets: np.ndarray  # (examples + 1,)
    features: np.ndarray  # (features,): each one's row of weights << 2 | the types that it needs
    bag_offsets: np.ndarray  # (examples + 1,); a bag is an example's words that share a role
    slots: np.ndarray  # (bags, VARIANTS): the role's slot with each choice of types, or 0
    word_offsets: np.ndarray  # (bags + 1,)
    words: np.ndarray  # (words,): rows of the vectors
    weights: np.ndarray  # (examples,)
    negative: np.ndarray  # (examples,): the share of NOTHING in the target
    target_offsets: np.ndarray  # (examples + 1,)
    target_classes: np.ndarray  # (targets,)
    target_shares: np.ndarray  # (targets,): each example's add up to 1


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


class Spool:
    """Keeps a stream of batches for a second pass. Iterate once `keep` has run to its end."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def keep(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Pass the batches on, writing each."""
        batches = iter(batches)
        if (first := next(batches, None)) is not None:
            with pa.ipc.new_stream(str(self._path), first.schema) as writer:
                for batch in chain([first], batches):
                    writer.write_batch(batch)
                    yield batch

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        if self._path.exists():
            with pa.OSFile(str(self._path)) as file:
                yield from pa.ipc.open_stream(file)

    def discard(self) -> None:
        self._path.unlink(missing_ok=True)


def regrouped(batches: Iterable[pa.RecordBatch], rows: int) -> Iterator[pa.RecordBatch]:
    """Regroup a stream so that each batch but the last has exactly `rows` rows."""
    waiting: list[pa.RecordBatch] = []
    room = rows
    for batch in batches:
        while batch.num_rows >= room:
            yield pa.concat_batches([*waiting, batch[:room]]) if waiting else batch[:room]
            batch, waiting, room = batch[room:], [], rows
        if batch.num_rows:
            waiting.append(batch)
            room -= batch.num_rows
    if waiting:
        yield pa.concat_batches(waiting)
