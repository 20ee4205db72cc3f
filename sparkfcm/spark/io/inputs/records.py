"""The input as a DataFrame whose partitions executors turn into records, evenly over the cores."""

import pickle
from collections.abc import Callable, Iterable, Iterator
from functools import partial, reduce
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
from pyspark import Broadcast, SparkContext
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import IntegralType, StringType

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.formats.files import Content, cut_records, suffix_pattern
from sparkfcm.formats.listing import File
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.parts import Part, byte_limit, is_parquet, read_parts, reads_lines, too_long
from sparkfcm.formats.raw_texts import BLOCK_BYTES, RAW_FIELDS, RAW_TEXTS
from sparkfcm.formats.records import Item, LostFile, RawTexts, Record, Skipped, whole_file
from sparkfcm.formats.sharing import count_lines, likely_size, share_out, task_count
from sparkfcm.formats.table import column_names, read_rows
from sparkfcm.spark.internals import from_arrow_schema
from sparkfcm.spark.io.frames import row_as_json
from sparkfcm.spark.io.inputs import remote
from sparkfcm.spark.io.inputs.files import InputFiles

FETCHED_WHOLE = 64 * 2**20
"""A remote file of lines is fetched whole up to this size, and read by Spark above it."""

_COUNTED_ON_DRIVER = 2**30
_BATCH_RECORDS = 1_000
_BATCH_CHARACTERS = 4 * 2**20

# How an `Item` passes through a shuffle. It is a `Record` unless one of the last four is set.
_ITEMS = pa.schema(
    [
        ("path", pa.string()),
        ("line", pa.int64()),
        ("text", pa.string()),
        ("root", pa.string()),
        ("standoff", pa.string()),
        ("error", pa.string()),
        ("lost_bytes", pa.int64()),
        ("skipped", pa.string()),  # with its number in `line`
        ("raw_texts", pa.binary()),  # an Arrow message
    ]
)

Reader = Callable[[Iterable[pa.RecordBatch]], Iterator[Item]]


class Records(NamedTuple):
    frame: DataFrame
    read: Reader
    """On an executor, gives the records of one partition of `frame`."""


def file_records(found: InputFiles, options: IngestOptions) -> Records:
    """Where some files are not local, use the result inside `remote.steady_splits`."""
    cores = found.spark.sparkContext.defaultParallelism
    tasks = task_count(sum(map(likely_size, found.files)), cores, options)
    sources = [_local(found, options, tasks)] if found.local else []
    if found.remote:
        sources += _remote(found, options, tasks)
    if len(sources) == 1:
        return sources[0]
    return Records(reduce(DataFrame.union, map(_as_items, sources)), _read_items)


def frame_records(documents: DataFrame) -> Records:
    """Of rows with the columns of `jsonl`."""
    if not {"doc_id", "text"}.issubset(documents.columns):
        raise SparkfcmError(f"The DataFrame needs doc_id and text, and has {documents.columns}.")
    return _row_records(documents, "DataFrame")


def table_records(rows: DataFrame, name: str, options: IngestOptions) -> Records:
    """Of a catalog table."""
    if not (columns := _raw_text_columns(rows, options)):
        return _row_records(rows, name)
    frame = rows.select(F.lit(name).alias("path"), F.lit(None).cast("long").alias("line"), *columns)
    return Records(_over_the_cores(frame), partial(_read_columns, "", rows.columns, options))


def _raw_text_columns(rows: DataFrame, options: IngestOptions) -> list[Column] | None:
    """Each column as strings, if all that is read of the rows can do without JSON."""
    ours = {theirs: name for name, theirs in column_names(options).items()}
    columns = []
    for number, field in enumerate(rows.schema):
        column = F.col("`{}`".format(field.name.replace("`", "``")))
        is_plain = isinstance(field.dataType, StringType | IntegralType)
        if field.name not in (*ours, *options.metadata):
            column = F.when(column.isNotNull(), "")  # to be counted as skipped
        elif not is_plain or ours.get(field.name, "text") not in RAW_FIELDS:
            return None
        columns.append(F.make_valid_utf8(column.cast("string")).alias(f"_{number}"))
    return columns


def _row_records(rows: DataFrame, name: str) -> Records:
    """Of rows that come from no file."""
    frame = rows.select(
        F.lit(name).alias("path"),
        F.lit(None).cast("long").alias("line"),
        row_as_json().alias("text"),
    )
    return Records(_over_the_cores(frame), _read_rows)


def _over_the_cores(frame: DataFrame) -> DataFrame:
    cores = frame.sparkSession.sparkContext.defaultParallelism
    return frame.repartition(max(cores, frame.rdd.getNumPartitions()))


def _local(found: InputFiles, options: IngestOptions, tasks: int) -> Records:
    """A row per task, which opens its own files: their bytes never pass through the JVM."""
    context = found.spark.sparkContext
    count = partial(_count_lines, context)
    shared = share_out(found.local, options, context.defaultParallelism, count)
    plan = context.broadcast(list(map(pickle.dumps, shared)))  # a task unpacks only its own
    frame = found.spark.range(len(shared), numPartitions=len(shared))
    records = Records(frame, partial(_read_planned, plan, found.root, options))
    evenly_shared = reads_lines(options) or options.reader.split is whole_file
    return records if evenly_shared else _spread(records, tasks)


def _count_lines(context: SparkContext, parts: list[Part]) -> Iterable[int]:
    if sum(part.length for part in parts) <= _COUNTED_ON_DRIVER:
        return map(count_lines, parts)
    return context.parallelize(parts).map(count_lines).collect()


def _remote(found: InputFiles, options: IngestOptions, tasks: int) -> list[Records]:
    spark, patterns, root = found.spark, found.remote_patterns, found.root
    reader, limit = options.reader, byte_limit(options)
    if is_parquet(found.remote[0], options):
        partitioned = any("=" in file.name.removeprefix(root) for file in found.remote)
        rows = remote.parquet_rows(spark, patterns, partitioned=partitioned)
        return [_parquet(rows, root, options, tasks)]

    by_line, read = reads_lines(options), partial(_read_fetched, root, options)
    files = remote.whole_files(spark, patterns, FETCHED_WHOLE if by_line else limit)
    if reader.suffixes:
        stem = F.regexp_replace("path", suffix_pattern(reader.suffixes), "")
        return [Records(files.repartition(tasks, stem).sortWithinPartitions(stem), read)]
    if not by_line or all(file.size <= FETCHED_WHOLE for file in found.remote):
        return [_spread(Records(files, read), tasks)]
    small = Records(files.where(F.col("length") <= FETCHED_WHOLE), read)
    lines = remote.numbered_lines(spark, patterns, FETCHED_WHOLE, limit)
    return [
        _spread(small, tasks),
        Records(lines.repartition(tasks), partial(_read_lines, root, options)),
    ]


def _parquet(rows: DataFrame, root: str, options: IngestOptions, tasks: int) -> Records:
    path, line = F.col("_metadata.file_path"), F.col("_metadata.row_index") + 1
    read: Reader = partial(_read_columns, root, rows.columns, options)
    if not (columns := _raw_text_columns(rows, options)):
        columns = [row_as_json().cast("binary").alias("content")]
        read = partial(_read_lines, root, options)
    frame = rows.select(path.alias("path"), line.alias("line"), *columns)
    return Records(frame.repartition(tasks), read)


def _spread(records: Records, tasks: int) -> Records:
    """Cut files into records and shuffle those, so that one file can keep every core busy."""
    return Records(_as_items(records).repartition(tasks), _read_items)


def _as_items(records: Records) -> DataFrame:
    return records.frame.mapInArrow(partial(_write_items, records.read), from_arrow_schema(_ITEMS))


def _rows(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[Any, ...]]:
    for batch in batches:
        yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)


def _read_planned(
    plan: "Broadcast[list[bytes]]",
    root: str,
    options: IngestOptions,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[Item]:
    for (task,) in _rows(batches):
        yield from read_parts(pickle.loads(plan.value[task]), root, options)


def _read_fetched(
    root: str, options: IngestOptions, batches: Iterable[pa.RecordBatch]
) -> Iterator[Item]:
    parts = (Part(File(uri.encode(), size), content=data) for uri, size, data in _rows(batches))
    return read_parts(parts, root, options)


def _read_lines(
    root: str, options: IngestOptions, batches: Iterable[pa.RecordBatch]
) -> Iterator[Item]:
    reader = options.reader
    for uri, line, data in _rows(batches):
        path = unquote(uri)
        if data is None:
            yield too_long(f"{path.removeprefix(root)}:{line}", byte_limit(options))
        else:
            yield from cut_records([Content(path, line, data)], root, options, reader)


def _read_rows(batches: Iterable[pa.RecordBatch]) -> Iterator[Item]:
    return (Record(*row) for row in _rows(batches))


def _read_columns(
    root: str, names: list[str], options: IngestOptions, batches: Iterable[pa.RecordBatch]
) -> Iterator[Item]:
    """Each batch has `path`, `line` and then the columns that `names` are for."""
    for batch in batches:
        uris = batch["path"].dictionary_encode()
        paths = [unquote(uri).removeprefix(root) for uri in uris.dictionary.to_pylist()]
        places = pa.array(paths, pa.string()).take(uris.indices), batch["line"].cast(pa.string())
        sources = pc.binary_join_element_wise(*places, ":", null_handling="skip")
        rows = pa.record_batch(batch.columns[2:], names)
        step = max(1, len(batch) * BLOCK_BYTES // max(batch.nbytes, 1))
        for first in range(0, len(batch), step):
            yield from read_rows(sources.slice(first, step), rows.slice(first, step), options)


def _write_items(read: Reader, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    rows, characters = [], 0
    for row in map(_row, read(batches)):
        rows.append(row)
        characters += len(row.get("text") or row.get("raw_texts", ""))
        if len(rows) >= _BATCH_RECORDS or characters >= _BATCH_CHARACTERS:
            yield pa.RecordBatch.from_pylist(rows, _ITEMS)
            rows, characters = [], 0
    yield pa.RecordBatch.from_pylist(rows, _ITEMS)


def _row(item: Item) -> dict[str, Any]:
    if isinstance(item, DocumentError):
        size = item.size if isinstance(item, LostFile) else None
        return {"path": item.source, "error": item.reason, "lost_bytes": size}
    if isinstance(item, RawTexts):
        return {"raw_texts": item.columns.serialize().to_pybytes()}
    if isinstance(item, Skipped):
        return {"skipped": item.what, "line": item.number}
    return item._asdict()


def _read_items(batches: Iterable[pa.RecordBatch]) -> Iterator[Item]:
    for path, line, *record, error, lost, skipped, texts in _rows(batches):
        if texts is not None:
            yield RawTexts(pa.ipc.read_record_batch(texts, RAW_TEXTS))
        elif skipped is not None:
            yield Skipped(skipped, line)
        elif error is None:
            yield Record(path, line, *record)
        else:
            yield DocumentError(error, source=path) if lost is None else LostFile(error, path, lost)
