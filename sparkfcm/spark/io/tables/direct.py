"""Lets tasks write their own Parquet files, where they share the driver's disk.

The fast model yields rows more quickly than the JVM can take, sort and write them.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import ceil
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from sparkfcm.spark.io.tables.layouts import Layout, Table
from sparkfcm.spark.io.tables.stream import ROW_GROUP_BYTES, Producer, Rows, Tallies, tallied

_SORTED_BYTES = 64 * 2**20
"""Of rows in memory. A sorted table gets a file for each such lot."""


def write_directly(frame: DataFrame, produce: Producer, layout: Layout, target: Path) -> Tallies:
    """As `write_stream` with `pandas`, but each table's files have that table's columns.

    Only the attempts that succeed report their files, so a retried task adds its rows once.
    """
    rows_of, tallies = tallied(frame.sparkSession, produce)
    attempts = target / "attempts"
    attempts.mkdir(parents=True)
    write = partial(_write, rows_of, layout, attempts)
    files = frame.mapInPandas(write, "`table` string, batch string, name string").collect()
    for table, batch, name in files:
        folder = target / f"table={table}" / f"batch={batch}"
        folder.mkdir(parents=True, exist_ok=True)
        (attempts / name).rename(folder / name)
    return tallies()


def _write(
    rows_of: Callable[[Iterable[Any]], Iterator[Rows]],
    layout: Layout,
    folder: Path,
    frames: Iterable[pd.DataFrame],
) -> Iterator[pd.DataFrame]:
    writers: dict[tuple[str, str], _TableWriter] = {}
    for rows in rows_of(frames):
        if (key := (rows.table, rows.batch)) not in writers:
            writers[key] = _TableWriter(layout.table(rows.table), folder)
        writers[key].add(rows.in_schema(layout))
    for (table, batch), writer in writers.items():
        yield pd.DataFrame({"table": table, "batch": batch, "name": writer.finish()})


class _TableWriter:
    """One task's files of one table and batch."""

    def __init__(self, table: Table, folder: Path) -> None:
        self._table, self._folder = table, folder
        self._held: list[pa.Table] = []
        self._held_bytes = 0
        self._file: pq.ParquetWriter | None = None
        self._names: list[str] = []

    def add(self, rows: pa.Table) -> None:
        self._held.append(rows)
        self._held_bytes += rows.nbytes
        if self._held_bytes >= (_SORTED_BYTES if self._table.sorted_by else ROW_GROUP_BYTES):
            self._flush()

    def finish(self) -> list[str]:
        """Return the files' names."""
        if self._held:
            self._flush()
        if self._file:
            self._file.close()
        return self._names

    def _flush(self) -> None:
        rows, order = pa.concat_tables(self._held), self._table.sorted_by
        groups = max(1, self._held_bytes // ROW_GROUP_BYTES)
        self._held, self._held_bytes = [], 0
        if order:
            rows = rows.sort_by([(column, "ascending") for column in order])
        if self._file is None:
            self._names.append(name := f"part-{uuid.uuid4()}.snappy.parquet")
            self._file = pq.ParquetWriter(self._folder / name, rows.schema, store_schema=False)
        self._file.write_table(rows, row_group_size=ceil(len(rows) / groups))
        if order:
            self._file.close()
            self._file = None
