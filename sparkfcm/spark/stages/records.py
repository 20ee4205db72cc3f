"""Spreads the input's records evenly over the cluster, so that one small file uses every core."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain, islice
from math import ceil
from typing import Any

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.formats.files import Content, cut_records, suffix_pattern
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Item, Record, Skipped
from sparkfcm.spark.stages.inputs import InputFiles, plain_path
from sparkfcm.spark.tables.frames import row_as_json

TASK_BYTES = 16 * 2**20
_BATCH_RECORDS = 1_000

# A record; or with a `reason`, the error that stands in for it; or with no `path`, a skipped thing.
_RECORDS = pa.schema(
    [("path", pa.string()), ("line", pa.int64()), ("text", pa.string()), ("reason", pa.string())]
)


def file_records(files: InputFiles, options: IngestOptions) -> DataFrame:
    """A frame for `read_records`."""
    reader, tasks = options.reader, _tasks(files)
    if reader.suffixes:
        stem = F.regexp_replace("path", suffix_pattern(reader.suffixes), "")
        return files.whole().repartition(tasks, stem).sortWithinPartitions(stem)
    newline_is_a_byte = b"\n".decode(options.encoding, "ignore") == "\n"  # unlike in UTF-16
    if reader.split is None and newline_is_a_byte:
        return files.lines().repartition(tasks)
    cut = partial(_cut, files.root, options)
    return files.whole().mapInArrow(cut, from_arrow_schema(_RECORDS)).repartition(tasks)


def parquet_records(files: InputFiles) -> DataFrame:
    """A frame for `read_records`, of the rows of Parquet files."""
    rows = files.parquet().select(
        F.col("_metadata.file_path").alias("path"),
        (F.col("_metadata.row_index") + 1).alias("line"),
        row_as_json().cast("binary").alias("content"),
    )
    return rows.repartition(_tasks(files))


def frame_records(documents: DataFrame) -> DataFrame:
    """A frame for `read_records`, of rows with the columns of `jsonl`."""
    if not {"doc_id", "text"}.issubset(documents.columns):
        raise SparkfcmError(f"The DataFrame needs doc_id and text, and has {documents.columns}.")
    return row_records(documents, "DataFrame")


def row_records(rows: DataFrame, name: str) -> DataFrame:
    """A frame for `read_records`, of rows that come from no file."""
    frame = rows.select(
        F.lit(name).alias("path"),
        F.lit(None).cast("long").alias("line"),
        row_as_json().alias("text"),
        F.lit(None).cast("string").alias("reason"),
    )
    cores = rows.sparkSession.sparkContext.defaultParallelism
    return frame.repartition(max(cores, frame.rdd.getNumPartitions()))


def read_records(
    batches: Iterable[pa.RecordBatch], root: str, options: IngestOptions
) -> Iterator[Item]:
    """On an executor, the records in one partition of such a frame."""
    rows = (row for batch in batches for row in zip(*batch.to_pydict().values(), strict=True))
    first = next(rows, None)
    if first is None:
        return
    already_cut = len(first) == len(_RECORDS)  # or else the rows are files or lines, undecoded
    if already_cut:
        yield from (_item(*row) for row in chain([first], rows))
    else:
        contents = (Content(plain_path(uri), *rest) for uri, *rest in chain([first], rows))
        yield from cut_records(contents, root, options)


def _tasks(files: InputFiles) -> int:
    cores = files.spark.sparkContext.defaultParallelism
    return cores * ceil(files.size / TASK_BYTES / cores)


def _cut(
    root: str, options: IngestOptions, files: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    for batch in files:
        items = read_records([batch], root, options)
        while group := list(islice(items, _BATCH_RECORDS)):
            yield pa.RecordBatch.from_pylist(list(map(_row, group)), _RECORDS)


def _row(item: Item) -> dict[str, Any]:
    if isinstance(item, DocumentError):
        return {"path": item.source, "reason": item.reason}
    return {"text": item.what} if isinstance(item, Skipped) else item._asdict()


def _item(path: str | None, line: int | None, text: str, reason: str | None) -> Item:
    if path is None:
        return Skipped(text)
    return DocumentError(reason, source=path) if reason else Record(path, line, text)
