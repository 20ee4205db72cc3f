"""The ingest stage: records in, one published batch of documents out."""

import logging
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.extraction.schema import REJECTED
from sparkfcm.formats.conversion import convert, describe_skipped, duplicate_id
from sparkfcm.formats.options import MAX_REJECTED, PARQUET, IngestOptions, table_kind
from sparkfcm.formats.records import Item, Record
from sparkfcm.progress import BYTES
from sparkfcm.spark.failures import explained
from sparkfcm.spark.stages.inputs import InputFiles, steady_splits
from sparkfcm.spark.stages.meter import Meter, metered
from sparkfcm.spark.stages.records import (
    file_records,
    frame_records,
    parquet_records,
    read_records,
    row_records,
)
from sparkfcm.spark.stages.rejections import first_reasons
from sparkfcm.spark.tables.layouts import DOCS, check_batch_name
from sparkfcm.spark.tables.records import BatchRecord
from sparkfcm.spark.tables.staging import Staged
from sparkfcm.spark.tables.stream import Rows, Tally
from sparkfcm.spark.tables.writer import writing

logger = logging.getLogger(__name__)

_CATALOG = "catalog:"
_SKIPPED = "skipped "
_DEFAULTS = IngestOptions()


@dataclass(frozen=True)
class Destination:
    output: str
    batch: str = "default"
    replace: bool = False
    max_rejected: float = MAX_REJECTED

    def __post_init__(self) -> None:
        check_batch_name(self.batch)


@dataclass(frozen=True)
class _Source:
    records: DataFrame
    # Nothing tells whether the rows of a DataFrame or a catalog table are the same as before.
    fingerprint: str = field(default_factory=lambda: uuid.uuid4().hex)
    root: str = ""
    passed_over: int = 0
    size: int | None = None  # roughly, of the records' text


def ingest_files(
    spark: SparkSession, inputs: Sequence[str], destination: Destination, options: IngestOptions
) -> BatchRecord:
    """Read files, folders and globs, and publish their documents as one batch.

    With the format `table`, the input may instead be `catalog:NAME`.
    """
    with explained(), steady_splits(spark):
        if options.format == "table" and any(name.startswith(_CATALOG) for name in inputs):
            return _ingest(_catalog_table(spark, inputs), destination, options)
        files = InputFiles.find(spark, inputs)
        logger.info("Reading %s file(s) as %s", f"{files.count:,}", options.format)
        kind = table_kind(files.paths) if options.format == "table" else None
        options = options.for_table(kind) if kind else options
        records = parquet_records(files) if kind == PARQUET else file_records(files, options)
        size = None if kind == PARQUET else files.size
        source = _Source(records, files.fingerprint, files.root, files.passed_over, size)
        return _ingest(source, destination, options)


def ingest_frame(
    documents: DataFrame, destination: Destination, options: IngestOptions = _DEFAULTS
) -> BatchRecord:
    """Publish a DataFrame with `doc_id`, `text` and any other fields of `jsonl` as one batch."""
    with explained():
        return _ingest(_Source(frame_records(documents)), destination, options.for_objects())


def annotate_frame(documents: DataFrame, options: IngestOptions = _DEFAULTS) -> DataFrame:
    """Such a DataFrame in the documents schema, lazily. A bad document fails the query."""
    annotate = partial(_annotate, options.for_objects())
    return frame_records(documents).mapInArrow(annotate, from_arrow_schema(DOCUMENTS))


def skipped_counts(counts: Mapping[str, int]) -> dict[str, int]:
    """What was in the input and is not in the table, from a batch's counts."""
    return {
        name.removeprefix(_SKIPPED): count
        for name, count in sorted(counts.items())
        if name.startswith(_SKIPPED) and count
    }


def _catalog_table(spark: SparkSession, inputs: Sequence[str]) -> _Source:
    if len(inputs) > 1:
        raise UsageError(f"a catalog table must be the only input, not one of {', '.join(inputs)}")
    name = inputs[0].removeprefix(_CATALOG)
    try:
        return _Source(row_records(spark.table(name), name))
    except AnalysisException as error:
        reason = str(error).strip().partition("\n")[0]
        raise SparkfcmError(f"Cannot read the catalog table {name!r}: {reason}") from None


def _ingest(source: _Source, destination: Destination, options: IngestOptions) -> BatchRecord:
    batch, records, fingerprint = destination.batch, source.records, source.fingerprint
    with writing(records.sparkSession, destination.output, DOCS) as writer:
        writer.check_replaceable(batch, fingerprint, replace=destination.replace)
        with metered(records.sparkSession, "Ingesting", source.size, BYTES) as meter:
            staged = writer.stage(records, partial(_produce, source.root, options, batch, meter))
        if source.passed_over:
            staged.counts[batch][f"{_SKIPPED}empty or hidden files"] = source.passed_over
        if skipped := skipped_counts(staged.counts[batch]):
            logger.warning("%s", describe_skipped(skipped))
        _check_rejected(staged, destination, options)
        _check_ids(staged)
        settings = asdict(options)
        return writer.publish(staged, batch, input_fingerprint=fingerprint, settings=settings)


def _annotate(options: IngestOptions, inputs: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for documents, errors, _ in convert(read_records(inputs, "", options), options):
        if errors:
            raise errors[0]
        yield documents


def _produce(
    root: str, options: IngestOptions, batch: str, meter: Meter, inputs: Iterable[pa.RecordBatch]
) -> Iterator[Rows | Tally]:
    sizes: list[int] = []

    def measured(record: Item) -> Item:
        if isinstance(record, Record):
            sizes.append(len((record.text + record.standoff).encode(errors="replace")))
        return record

    records = map(measured, read_records(inputs, root, options))
    for documents, errors, skipped in convert(records, options):
        meter.advance(sum(sizes))
        sizes.clear()
        yield Rows("documents", batch, documents)
        yield Rows("rejected", batch, pa.Table.from_pylist(list(map(vars, errors)), REJECTED))
        yield Tally(batch, _counts(documents) | {_SKIPPED + what: n for what, n in skipped.items()})


def _counts(documents: pa.RecordBatch) -> dict[str, int]:
    labels = pc.struct_field(documents["relations"].flatten(), "label")
    return {
        "sentences": len(documents["sentences"].flatten()),
        "tokens": len(documents["words"].flatten()),
        "mentions": len(documents["mentions"].flatten()),
        "relations": len(labels) - labels.null_count,
        "no_relation": labels.null_count,
        "unlabelled": documents["relations"].null_count,
    }


def _check_rejected(staged: Staged, destination: Destination, options: IngestOptions) -> None:
    counts = staged.counts[destination.batch]
    good, bad = counts["documents"], counts["rejected"]
    if not good and not bad:
        raise SparkfcmError(
            f"The input holds no documents in --format {options.format}, so nothing was written."
        )
    if not bad:
        return
    # By length first, so that line 2 comes before line 10.
    reasons = first_reasons(staged.read("rejected").orderBy(F.length("source"), "source"))
    if not good:
        raise SparkfcmError(
            f"No document could be read as --format {options.format}, so nothing was written. "
            f"Is that the right format?{reasons}"
        )
    if bad > destination.max_rejected * (good + bad):
        raise SparkfcmError(
            f"{bad:,} of {good + bad:,} documents are bad, which is more than "
            f"{destination.max_rejected * 100:g}%, so nothing was written. Mend them, or raise "
            f"--max-rejected to go on without them.{reasons}"
        )
    logger.warning("Rejected %s of %s documents:%s", f"{bad:,}", f"{good + bad:,}", reasons)


def _check_ids(staged: Staged) -> None:
    by_id = staged.read().groupBy("doc_id")
    uses = by_id.agg(F.min("source"), F.max("source"), F.count("*").alias("n"))
    if repeated := uses.where("n > 1").orderBy("doc_id").head(1):
        doc_id, first, second, _ = repeated[0]
        raise duplicate_id(doc_id, first, second)
