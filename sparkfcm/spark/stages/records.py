"""Spreads the input's records evenly over the cluster, so that one small file uses every core."""

from collections.abc import Iterable, Iterator
from functools import partial
from itertools import islice
from math import ceil

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.formats.conversion import cut_records
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Record
from sparkfcm.spark.stages.inputs import InputFiles, plain_path

TASK_BYTES = 16 * 2**20
_BATCH_RECORDS = 1_000

# A record, or with a `reason` the error that stands in for it.
_RECORDS = pa.schema(
    [("path", pa.string()), ("line", pa.int64()), ("text", pa.string()), ("reason", pa.string())]
)


def file_records(files: InputFiles, options: IngestOptions) -> DataFrame:
    """A frame for `read_records`."""
    newline_is_a_byte = b"\n".decode(options.encoding, "ignore") == "\n"  # unlike in UTF-16
    if options.reader.split is None and newline_is_a_byte:
        frame = files.lines()
    else:
        frame = files.whole().mapInArrow(partial(_cut, options), from_arrow_schema(_RECORDS))
    cores = files.spark.sparkContext.defaultParallelism
    return frame.repartition(cores * ceil(files.size / TASK_BYTES / cores))


def frame_records(documents: DataFrame) -> DataFrame:
    """A frame for `read_records`, of rows with the columns of `jsonl`."""
    if not {"doc_id", "text"}.issubset(documents.columns):
        raise SparkfcmError(f"The DataFrame needs doc_id and text, and has {documents.columns}.")
    frame = documents.select(
        F.lit("DataFrame").alias("path"),
        F.lit(None).cast("long").alias("line"),
        F.to_json(F.struct("*")).alias("text"),
        F.lit(None).cast("string").alias("reason"),
    )
    cores = documents.sparkSession.sparkContext.defaultParallelism
    return frame.repartition(max(cores, frame.rdd.getNumPartitions()))


def read_records(
    batches: Iterable[pa.RecordBatch], options: IngestOptions
) -> Iterator[Record | DocumentError]:
    """On an executor, the records in one partition of such a frame."""
    for batch in batches:
        rows = zip(*batch.to_pydict().values(), strict=True)
        if "content" in batch.schema.names:
            for uri, line, content in rows:
                yield from cut_records(plain_path(uri), line, content, options)
        else:
            for path, line, text, reason in rows:
                yield DocumentError(reason, source=path) if reason else Record(path, line, text)


def _cut(options: IngestOptions, files: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in files:
        records = read_records([batch], options)
        while group := list(islice(records, _BATCH_RECORDS)):
            rows = [
                r._asdict() if isinstance(r, Record) else {"path": r.source, "reason": r.reason}
                for r in group
            ]
            yield pa.RecordBatch.from_pylist(rows, _RECORDS)
