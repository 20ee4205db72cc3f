"""Carries the rows of several tables, and their tallies, out of one Spark stage.

A stage writes one schema. It is the main table's, so that those files, which hold most of the
bytes, are final as first written. The other tables' rows go into folders of their own as parcels:
Arrow IPC streams, one a row, which `read_parcels` opens. Any table's columns can travel so.
"""

from base64 import b64decode, b64encode
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import AccumulatorParam, TaskContext
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.spark.internals import from_arrow_schema
from sparkfcm.spark.io.frames import batched_schema, setting
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import Layout, check_batch_name
from sparkfcm.spark.pandas_codec import map_in_pandas
from sparkfcm.tally import Tally

_PARCEL_COLUMN, _PARCEL_ROWS = "doc_id", 8_192
_OPEN_FILES = 8

_ROWS_PER_FILE = 4_000_000

ROW_GROUP_BYTES = 16 * 2**20
"""A row group is the least that a task reads or a filter skips, and text expands a lot."""


class Rows(NamedTuple):
    """Rows for one table of one batch. `data` has the table's columns, without `batch`."""

    table: str
    batch: str
    data: pa.RecordBatch | pa.Table

    def in_schema(self, layout: Layout) -> pa.Table:
        schema = layout.table(self.table).schema
        return pa.table([self.data[name] for name in schema.names], schema=schema)


class BatchTally(NamedTuple):
    """Adds to a batch's tally. Rows are counted already, under their table's name."""

    batch: str
    tally: Tally


Producer = Callable[[Iterator[Any]], Iterable[Rows | BatchTally]]
Tallies = dict[str, Tally]


class _ByPartition(AccumulatorParam[dict[int, Any]]):
    """A task that runs twice replaces its tallies, and never adds to them."""

    def zero(self, value: dict[int, Any]) -> dict[int, Any]:
        return {}

    def addInPlace(self, value1: dict[int, Any], value2: dict[int, Any]) -> dict[int, Any]:
        value1.update(value2)
        return value1


def tallied(
    spark: SparkSession, produce: Producer
) -> tuple[Callable[[Iterable[Any]], Iterator[Rows]], Callable[[], Tallies]]:
    """What gives a task its rows, and what then gives the driver each batch's tally."""
    by_partition = spark.sparkContext.accumulator({}, _ByPartition())

    def rows_of(inputs: Iterable[Any]) -> Iterator[Rows]:
        tallies: Tallies = defaultdict(Tally)
        for item in produce(iter(inputs)):
            if isinstance(item, BatchTally):
                tallies[item.batch].add(item.tally)
            elif item.data.num_rows:
                tallies[check_batch_name(item.batch)].counts[item.table] += item.data.num_rows
                yield item
        task = TaskContext.get()
        assert task is not None
        by_partition.add({task.partitionId(): tallies})

    def added_up() -> Tallies:
        totals: Tallies = defaultdict(Tally)
        for tallies in by_partition.value.values():
            for batch, tally in tallies.items():
                totals[batch].add(tally)
        return totals

    return rows_of, added_up


def make_stream(
    frame: DataFrame, produce: Producer, layout: Layout, *, pandas: bool
) -> tuple[DataFrame, Callable[[], Tallies]]:
    """The stream, lazily, and a function that gives each batch's tally once it has been run."""
    rows_of, tallies = tallied(frame.sparkSession, produce)
    schema = pa.schema([*layout.main.schema, ("table", pa.string()), ("batch", pa.string())])

    def arrow_batches(inputs: Iterable[Any]) -> Iterator[pa.RecordBatch]:
        for rows in rows_of(inputs):
            yield from _as_stream(rows, layout, schema).to_batches()

    if pandas:
        return map_in_pandas(frame, arrow_batches, schema), tallies
    return frame.mapInArrow(arrow_batches, from_arrow_schema(schema)), tallies


def write_stream(
    frame: DataFrame, produce: Producer, layout: Layout, target: Location, *, pandas: bool
) -> Tallies:
    """Run `produce` once, writing to `target/table=T/batch=B/`, and return each batch's tally."""
    stream, tallies = make_stream(frame, produce, layout, pandas=pandas)
    if layout.main.sorted_by:
        stream = stream.sortWithinPartitions("table", "batch", *layout.main.sorted_by)
    # With one file open at a time, Spark would first sort every task's rows by folder.
    open_files = 0 if layout.main.sorted_by else _OPEN_FILES
    with setting(frame.sparkSession, "spark.sql.maxConcurrentOutputFileWriters", open_files):
        write_parquet(stream, target, "table", "batch")
    return tallies()


def write_parquet(rows: DataFrame, target: Location, *partitions: str) -> None:
    sizes = {"parquet.block.size": ROW_GROUP_BYTES, "maxRecordsPerFile": _ROWS_PER_FILE}
    rows.write.options(**sizes).partitionBy(*partitions).parquet(target.uri)


def read_parcels(stream: DataFrame, schema: pa.Schema) -> DataFrame:
    """The rows, with `batch`, in one table's part of a written stream."""

    def unpack(inputs: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for parcels in inputs:
            for parcel, batch in zip(*parcels.columns, strict=True):
                for rows in pa.ipc.open_stream(b64decode(parcel.as_buffer())):
                    yield rows.append_column("batch", pa.repeat(batch.as_py(), len(rows)))

    return stream.select(_PARCEL_COLUMN, "batch").mapInArrow(unpack, batched_schema(schema))


def _parcel(rows: pa.RecordBatch) -> bytes:
    sink, options = (
        pa.BufferOutputStream(),
        pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False),
    )
    with pa.ipc.new_stream(sink, rows.schema, options=options) as writer:
        writer.write_batch(rows)
    return b64encode(sink.getvalue())


def _as_stream(rows: Rows, layout: Layout, schema: pa.Schema) -> pa.Table:
    data = rows.in_schema(layout)
    if rows.table != layout.main.name:
        data = pa.table({_PARCEL_COLUMN: list(map(_parcel, data.to_batches(_PARCEL_ROWS)))})
    columns = dict(zip(data.column_names, data.columns, strict=True))
    columns["table"] = pa.repeat(rows.table, len(data))
    columns["batch"] = pa.repeat(rows.batch, len(data))
    arrays = [columns[f.name] if f.name in columns else pa.nulls(len(data), f.type) for f in schema]
    return pa.table(arrays, schema=schema)
