"""The rows of a local Parquet file, each as the JSON object that `table` parses."""

import base64
import json
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from typing import Any, BinaryIO
from urllib.parse import unquote

import pyarrow.parquet as pq

from sparkfcm.formats.records import Record

_BATCH_ROWS = 64
_NULL_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def parquet_rows(file: pq.ParquetFile, path: str, share: int, shares: int) -> Iterator[Record]:
    """One of `shares` shares of the rows: whole row groups, or if they are few, parts of one."""
    groups, partition, first = file.num_row_groups, _partition_columns(path), 1
    for group in range(groups):
        takers = range(group % shares, shares, groups)
        if share in takers:
            batches = file.iter_batches(_BATCH_ROWS, [group], use_threads=False)
            line = first
            for index, batch in enumerate(batches):
                if takers[index % len(takers)] == share:
                    for number, row in enumerate(batch.to_pylist(maps_as_pydicts="lossy"), line):
                        yield Record(path, number, json.dumps(row | partition, default=_as_json))
                line += batch.num_rows
        first += file.metadata.row_group(group).num_rows


def open_parquet(stream: BinaryIO) -> pq.ParquetFile:
    return pq.ParquetFile(stream, buffer_size=2**20, pre_buffer=False)


def _partition_columns(path: str) -> dict[str, str | None]:
    """A column for each level of folders named as `year=2027`."""
    pairs = (folder.split("=", 1) for folder in path.split("/")[:-1] if "=" in folder)
    return {unquote(k): None if v == _NULL_PARTITION else unquote(v) for k, v in pairs}


def _as_json(value: Any) -> str | int | float:
    """As Spark's `to_json` writes it, so that a file gives the same rows at any URI."""
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, Decimal):
        return int(value) if value.same_quantum(1) else float(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
