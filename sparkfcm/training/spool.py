"""Keeps a stream of Arrow batches on local disk, for a second pass."""

from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import pyarrow as pa


class Spool:
    """Iterate over it once `keep` has run to its end."""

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
