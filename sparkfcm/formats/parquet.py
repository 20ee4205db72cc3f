"""The rows of a local Parquet file, for the `table` format."""

from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.raw_texts import BLOCK_BYTES, numbered_sources
from sparkfcm.formats.records import Item
from sparkfcm.formats.table import read_rows

_BATCH_ROWS = 64  # few, since each may hold megabytes
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"

_Numbered = tuple[pa.RecordBatch, np.ndarray]  # rows, with their numbers in the file


def parquet_rows(
    file: pq.ParquetFile, path: str, share: int, shares: int, options: IngestOptions
) -> Iterator[Item]:
    """One of `shares` shares of the rows: whole row groups, or if they are few, parts of one."""
    partition = _partition_columns(path)
    for rows, lines in _in_blocks(_shared(file, share, shares)):
        rows.validate(full=True)  # Parquet's reader takes any bytes for UTF-8
        columns = dict(zip(rows.schema.names, rows.columns, strict=True))
        for name, value in partition.items():
            columns[name] = pa.repeat(pa.scalar(value, pa.string()), len(rows))
        yield from read_rows(numbered_sources(path, lines), pa.record_batch(columns), options)


def _shared(file: pq.ParquetFile, share: int, shares: int) -> Iterator[_Numbered]:
    groups, first = file.num_row_groups, 1
    for group in range(groups):
        takers = range(group % shares, shares, groups)
        if share in takers:
            batches = file.iter_batches(_BATCH_ROWS, [group], use_threads=False)
            line = first
            for index, batch in enumerate(batches):
                if takers[index % len(takers)] == share:
                    yield batch, np.arange(line, line + len(batch))
                line += len(batch)
        first += file.metadata.row_group(group).num_rows


def _in_blocks(batches: Iterator[_Numbered]) -> Iterator[_Numbered]:
    for first in batches:
        held, size = [first], first[0].nbytes
        while size < BLOCK_BYTES and (following := next(batches, None)):
            held.append(following)
            size += following[0].nbytes
        rows, lines = zip(*held, strict=True)
        yield pa.concat_batches(rows), np.concatenate(lines)


def open_parquet(stream: BinaryIO) -> pq.ParquetFile:
    return pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)


def _partition_columns(path: str) -> dict[str, str | None]:
    """A column for each level of folders named as `year=2027`."""
    pairs = (folder.split("=", 1) for folder in path.split("/")[:-1] if "=" in folder)
    return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, v in pairs}
