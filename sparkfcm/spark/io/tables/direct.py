"""Lets tasks write their own Parquet files, where they share the driver's disk.

The fast model yields rows more quickly than the JVM can take, sort and write them.
"""

import uuid
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

from sparkfcm.spark.io.tables.layouts import Layout, Table
from sparkfcm.spark.io.tables.stream import ROW_GROUP_BYTES, Producer, Rows, Tallies, tallied

_FILE_BYTES = 64 * 2**20
"""Of a table's rows in memory. They are held until then, to be sorted."""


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
    held: dict[tuple[str, str], list[pa.Table]] = defaultdict(list)
    sizes: Counter[tuple[str, str]] = Counter()

    def flush(table: str, batch: str) -> pd.DataFrame:
        del sizes[table, batch]
        name = _write_file(held.pop((table, batch)), layout.table(table), folder)
        return pd.DataFrame({"table": [table], "batch": [batch], "name": [name]})

    for rows in rows_of(frames):
        key, data = (rows.table, rows.batch), rows.in_schema(layout)
        held[key].append(data)
        sizes[key] += data.nbytes
        if sizes[key] >= _FILE_BYTES:
            yield flush(*key)
    for key in list(held):
        yield flush(*key)


def _write_file(parts: list[pa.Table], table: Table, folder: Path) -> str:
    rows, name = pa.concat_tables(parts), f"part-{uuid.uuid4()}.snappy.parquet"
    if table.sorted_by:
        rows = rows.sort_by([(column, "ascending") for column in table.sorted_by])
    group_rows = max(1, len(rows) * ROW_GROUP_BYTES // rows.nbytes)
    pq.write_table(rows, folder / name, row_group_size=group_rows, store_schema=False)
    return name
