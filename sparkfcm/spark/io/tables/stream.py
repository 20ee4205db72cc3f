"""Carries the rows of several tables, and their counts, out of one Spark stage.

The stream has exactly the main table's columns, plus the two that it is partitioned by. So the main
table's files, which hold most of the bytes, are final as first written. The rows of a lesser table
borrow columns of the same types, and get their own names back in a projection inside the JVM.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa
from pyspark import AccumulatorParam, TaskContext
from pyspark.sql import DataFrame
from pyspark.sql.pandas.types import from_arrow_schema

from sparkfcm.spark.io.frames import setting
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import Layout, check_batch_name
from sparkfcm.spark.pandas_codec import map_in_pandas

_OPEN_FILES = 8

_ROWS_PER_FILE = 4_000_000

_ROW_GROUP_BYTES = 16 * 2**20
"""A row group is the least that a task reads or a filter skips, and text expands a lot."""


class Rows(NamedTuple):
    """Rows for one table of one batch. `data` has the table's columns, without `batch`."""

    table: str
    batch: str
    data: pa.RecordBatch | pa.Table


class Tally(NamedTuple):
    """Adds to a batch's counts. Rows are counted already, under their table's name."""

    batch: str
    counts: Mapping[str, int]


Producer = Callable[[Iterator[Any]], Iterable[Rows | Tally]]
Counts = dict[str, Counter[str]]


class _ByPartition(AccumulatorParam[dict[int, Counts]]):
    """A task that runs twice replaces its counts, and never adds to them."""

    def zero(self, value: dict[int, Counts]) -> dict[int, Counts]:
        return {}

    def addInPlace(self, value1: dict[int, Counts], value2: dict[int, Counts]) -> dict[int, Counts]:
        value1.update(value2)
        return value1


def borrowed_columns(layout: Layout, table: str) -> dict[str, str]:
    """Map each column of `table` to the column of the stream that carries it."""
    main = layout.main
    # Borrowing a column that the stream is sorted by would shuffle a lesser table's rows.
    free = [
        field for field in main.schema if table == main.name or field.name not in main.sorted_by
    ]
    carriers = {}
    for column in layout.table(table).schema:
        carrier = next(field for field in free if field.type == column.type)
        free.remove(carrier)
        carriers[column.name] = carrier.name
    return carriers


def write_stream(
    frame: DataFrame, produce: Producer, layout: Layout, target: Location, *, pandas: bool
) -> Counts:
    """Run `produce` once, writing to `target/table=T/batch=B/`, and return each batch's counts."""
    spark = frame.sparkSession
    tallies = spark.sparkContext.accumulator({}, _ByPartition())
    schema = pa.schema([*layout.main.schema, ("table", pa.string()), ("batch", pa.string())])

    def arrow_batches(inputs: Iterable[Any]) -> Iterator[pa.RecordBatch]:
        counts: Counts = defaultdict(Counter)
        for item in produce(iter(inputs)):
            if isinstance(item, Tally):
                counts[item.batch].update({name: int(n) for name, n in item.counts.items()})
            elif item.data.num_rows:
                counts[item.batch][item.table] += item.data.num_rows
                yield from _widen(item, layout, schema).to_batches()
        task = TaskContext.get()
        assert task is not None
        tallies.add({task.partitionId(): dict(counts)})

    if pandas:
        stream = map_in_pandas(frame, arrow_batches, schema)
    else:
        stream = frame.mapInArrow(arrow_batches, from_arrow_schema(schema))
    if layout.main.sorted_by:
        stream = stream.sortWithinPartitions("table", "batch", *layout.main.sorted_by)
    # With one file open at a time, Spark would first sort every task's rows by folder.
    open_files = 0 if layout.main.sorted_by else _OPEN_FILES
    with setting(spark, "spark.sql.maxConcurrentOutputFileWriters", open_files):
        write_parquet(stream, target, "table", "batch")

    totals: Counts = defaultdict(Counter)
    for counts in tallies.value.values():
        for batch, counter in counts.items():
            totals[batch].update(counter)
    return totals


def write_parquet(rows: DataFrame, target: Location, *partitions: str) -> None:
    sizes = {"parquet.block.size": _ROW_GROUP_BYTES, "maxRecordsPerFile": _ROWS_PER_FILE}
    rows.write.options(**sizes).partitionBy(*partitions).parquet(target.uri)


def _widen(rows: Rows, layout: Layout, schema: pa.Schema) -> pa.Table:
    size = rows.data.num_rows
    columns = {
        carrier: rows.data.column(name)
        for name, carrier in borrowed_columns(layout, rows.table).items()
    }
    columns["table"] = pa.repeat(rows.table, size)
    columns["batch"] = pa.repeat(check_batch_name(rows.batch), size)
    arrays = [columns[f.name] if f.name in columns else pa.nulls(size, f.type) for f in schema]
    return pa.table(arrays, schema=schema)
