"""Lets tasks write their own Parquet files, where they share the driver's disk.

The fast model yields rows more quickly than the JVM can take, sort and write them.
"""

import uuid
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from sparkfcm.spark.io.tables.layouts import Layout, Table
from sparkfcm.spark.io.tables.stream import ROW_GROUP_BYTES, Producer, Rows, Tallies, tallied

_SORTED_BYTES = 64 * 2**20
"""A sorted table gets a file for each such lot of rows, in Arrow's form."""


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
    writers: dict[tuple[str, str], _TableWriter | _SortedWriter] = {}
    for rows in rows_of(frames):
        if (key := (rows.table, rows.batch)) not in writers:
            table = layout.table(rows.table)
            writers[key] = (_SortedWriter if table.sorted_by else _TableWriter)(table, folder)
        writers[key].add(rows.in_schema(layout))
    for (name, batch), writer in writers.items():
        yield pd.DataFrame({"table": name, "batch": batch, "name": writer.finish()})


class _TableWriter:
    """One task's file of one table and batch."""

    def __init__(self, table: Table, folder: Path) -> None:
        self._name = _new_name()
        self._file = pq.ParquetWriter(folder / self._name, table.schema, store_schema=False)
        self._held: list[pa.Table] = []
        self._held_bytes = 0

    def add(self, rows: pa.Table) -> None:
        self._held.append(rows)
        self._held_bytes += rows.nbytes
        if self._held_bytes >= ROW_GROUP_BYTES:
            self._flush()

    def finish(self) -> list[str]:
        """Return the files' names."""
        if self._held:
            self._flush()
        self._file.close()
        return [self._name]

    def _flush(self) -> None:
        self._file.write_table(pa.concat_tables(self._held))
        self._held, self._held_bytes = [], 0


class _SortedWriter:
    """One task's files of a sorted table. Rows wait on disk, so that memory holds one row group."""

    def __init__(self, table: Table, folder: Path) -> None:
        self._table, self._folder = table, folder
        self._waiting = folder / f"{uuid.uuid4()}.arrows"
        self._names: list[str] = []

    def add(self, rows: pa.Table) -> None:
        with self._waiting.open("ab") as file:
            file.writelines(batch.serialize() for batch in rows.to_batches())
        if self._waiting.stat().st_size >= _SORTED_BYTES:
            self._flush()

    def finish(self) -> list[str]:
        """Return the files' names."""
        if self._waiting.exists():
            self._flush()
        return self._names

    def _flush(self) -> None:
        schema, keys = self._table.schema, [(name, "ascending") for name in self._table.sorted_by]
        messages = pa.ipc.MessageReader.open_stream(pa.memory_map(str(self._waiting)))
        rows = pa.Table.from_batches(pa.ipc.read_record_batch(one, schema) for one in messages)
        groups = max(1, rows.nbytes // ROW_GROUP_BYTES)
        group_of_row = np.argsort(pc.sort_indices(rows, keys)) * groups // len(rows)
        self._names.append(name := _new_name())
        with pq.ParquetWriter(self._folder / name, schema, store_schema=False) as file:
            for group in np.unique(group_of_row):
                file.write_table(rows.filter(group_of_row == group).sort_by(keys))
        self._waiting.unlink()


def _new_name() -> str:
    return f"part-{uuid.uuid4()}.snappy.parquet"
