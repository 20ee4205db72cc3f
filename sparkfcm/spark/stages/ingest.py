"""The ingest stage: records in, one published batch of documents out."""

import logging
import uuid
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession, Window
from pyspark.sql import functions as F

from sparkfcm.documents.alignment import check_alignment
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import DocumentError, SparkfcmError, UsageError
from sparkfcm.extraction.rows import REJECTED
from sparkfcm.features.gold import count_across_sentences
from sparkfcm.formats.conversion import convert, describe_skipped
from sparkfcm.formats.files import BLANK
from sparkfcm.formats.options import MAX_REJECTED, PARQUET, IngestOptions, table_kind
from sparkfcm.formats.records import Item, LostFile, Record
from sparkfcm.formats.repeats import RepeatRule, duplicate_id
from sparkfcm.formats.sharing import likely_size
from sparkfcm.progress import BYTES
from sparkfcm.spark.failures import explained
from sparkfcm.spark.internals import from_arrow_schema
from sparkfcm.spark.io.inputs.files import InputFiles
from sparkfcm.spark.io.inputs.records import (
    Reader,
    Records,
    file_records,
    frame_records,
    row_records,
)
from sparkfcm.spark.io.inputs.remote import steady_splits
from sparkfcm.spark.io.storage import CATALOG
from sparkfcm.spark.io.tables.layouts import DOCS, check_batch_name
from sparkfcm.spark.io.tables.records import BatchRecord
from sparkfcm.spark.io.tables.staging import Staged
from sparkfcm.spark.io.tables.stream import BatchTally, Rows
from sparkfcm.spark.io.tables.writer import Writer, writing
from sparkfcm.spark.meter import Meter, metered
from sparkfcm.spark.stages.batch_checks import LOST_BYTES, check_read, in_source_order
from sparkfcm.tally import Tally

logger = logging.getLogger(__name__)

_PASSED_OVER = "empty or hidden files"
_DEFAULTS = IngestOptions()


class NoDocuments(SparkfcmError):
    """The input is sound and empty, as on a day with no files, and nothing was written."""

    def __init__(self, message: str, skipped: Mapping[str, int] | None = None) -> None:
        super().__init__(message)
        self.skipped = dict(skipped or {})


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
    records: Records
    # Nothing tells whether the rows of a DataFrame or a catalog table are the same as before.
    fingerprint: str = field(default_factory=lambda: uuid.uuid4().hex)
    file_sizes: Mapping[str, int] = field(default_factory=dict)  # by their names in `source`
    passed_over: int = 0
    size: int | None = None  # roughly, of the records' text


def ingest_files(
    spark: SparkSession, inputs: Sequence[str], destination: Destination, options: IngestOptions
) -> BatchRecord:
    """Read files, folders and globs, and publish their documents as one batch.

    With the format `table`, the input may instead be `catalog:NAME`. Raises `NoDocuments` if
    there is nothing to read.
    """
    with explained(), steady_splits(spark):
        if options.format == "table" and any(name.startswith(CATALOG) for name in inputs):
            return _ingest(_catalog_table(spark, inputs), destination, options)
        found = InputFiles.find(spark, inputs, destination.batch)
        if not (files := found.files):
            with writing(spark, destination.output, DOCS) as writer:
                skipped = {_PASSED_OVER: found.passed_over} if found.passed_over else {}
                raise _nothing_to_read(writer, destination.batch, skipped)
        logger.info("Reading %s file(s) as %s", f"{len(files):,}", options.format)
        kind = table_kind(file.name for file in files) if options.format == "table" else None
        options = options.for_table(kind) if kind else options
        source = _Source(
            file_records(found, options),
            found.fingerprint(),
            {file.name.removeprefix(found.root): file.size for file in files},
            found.passed_over,
            None if kind == PARQUET else sum(map(likely_size, files)),
        )
        return _ingest(source, destination, options)


def ingest_frame(
    documents: DataFrame, destination: Destination, options: IngestOptions = _DEFAULTS
) -> BatchRecord:
    """Publish a DataFrame with `doc_id`, `text` and any other fields of `jsonl` as one batch."""
    with explained():
        return _ingest(_Source(frame_records(documents)), destination, options.for_objects())


def annotate_frame(documents: DataFrame, options: IngestOptions = _DEFAULTS) -> DataFrame:
    """Such a DataFrame in the documents schema, lazily. A bad document fails the query."""
    frame, read = frame_records(documents)
    annotate = partial(_annotate, read, options.for_objects())
    return frame.mapInArrow(annotate, from_arrow_schema(DOCUMENTS))


def _catalog_table(spark: SparkSession, inputs: Sequence[str]) -> _Source:
    if len(inputs) > 1:
        raise UsageError(f"a catalog table must be the only input, not one of {', '.join(inputs)}")
    name = inputs[0].removeprefix(CATALOG)
    try:
        return _Source(row_records(spark.table(name), name))
    except AnalysisException as error:
        reason = str(error).strip().partition("\n")[0]
        raise SparkfcmError(f"Cannot read the catalog table {name!r}: {reason}") from None


def _ingest(source: _Source, destination: Destination, options: IngestOptions) -> BatchRecord:
    batch, (frame, read), fingerprint = destination.batch, source.records, source.fingerprint
    with writing(frame.sparkSession, destination.output, DOCS) as writer:
        writer.check_replaceable(batch, fingerprint, replace=destination.replace)
        with metered(frame.sparkSession, "Ingesting", source.size, BYTES) as meter:
            staged = writer.stage(frame, partial(_produce, read, options, batch, meter))
        check_alignment(staged.tallies[batch].counts)
        if options.format != "text":  # whose ids are made from the file and the line
            staged = without_repeats(writer, staged, batch, RepeatRule.of(options))
        counts, skipped = staged.tallies[batch].counts, staged.tallies[batch].skipped
        skipped += Counter({_PASSED_OVER: source.passed_over})  # which also drops the zeros
        if skipped:
            logger.warning("%s", describe_skipped(skipped))
        if not counts["documents"] + counts["rejected"] and set(skipped) <= {BLANK, _PASSED_OVER}:
            raise _nothing_to_read(writer, batch, skipped)
        check_read(staged, batch, source.file_sizes, options.format, destination.max_rejected)
        if across := counts["across_sentences"]:
            logger.warning(
                "%s of %s relations join mentions in different sentences. No model finds those, "
                "and `evaluate` counts them as missed.",
                f"{across:,}",
                f"{counts['relations']:,}",
            )
        settings = dict(options)
        return writer.publish(staged, batch, input_fingerprint=fingerprint, settings=settings)


def _nothing_to_read(writer: Writer, batch: str, skipped: Mapping[str, int]) -> SparkfcmError:
    if batch in writer.records:
        return SparkfcmError(
            f"The input holds no documents, so the batch {batch!r} of {writer.folder.root} stays "
            "as it is. Check the path, and that its disk is mounted."
        )
    return NoDocuments("The input holds no documents, so nothing was written.", skipped)


def _annotate(
    read: Reader, options: IngestOptions, inputs: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    alignment: Counter[str] = Counter()
    for converted in convert(read(inputs), options):
        if converted.errors:
            raise converted.errors[0]
        alignment += converted.alignment
        check_alignment(alignment)
        yield converted.documents


def _produce(
    read: Reader, options: IngestOptions, batch: str, meter: Meter, inputs: Iterable[pa.RecordBatch]
) -> Iterator[Rows | BatchTally]:
    sizes: list[int] = []

    def measured(record: Item) -> Item:
        if isinstance(record, Record):
            sizes.append(len((record.text + record.standoff).encode(errors="replace")))
        return record

    for documents, errors, skipped, alignment in convert(map(measured, read(inputs)), options):
        meter.advance(sum(sizes))
        sizes.clear()
        yield Rows("documents", batch, documents)
        yield _rejected(batch, errors)
        counts = _count_documents(documents)
        counts.update(alignment)
        if lost := sum(error.size for error in errors if isinstance(error, LostFile)):
            counts[LOST_BYTES] = lost
        yield BatchTally(batch, Tally(counts, skipped))


def without_repeats(writer: Writer, staged: Staged, batch: str, rule: RepeatRule) -> Staged:
    """Keep one document for each id. Another is skipped if it is a copy, or else rejected.

    Repeats are rare, so a batch that has some is staged again, and others pay only for the look.
    """
    documents = staged.read().drop("batch")
    repeated = documents.groupBy("doc_id").count().where("count > 1").select("doc_id")
    if repeated.isEmpty():
        return staged
    single = documents.join(repeated, "doc_id", "left_anti")
    marked = _mark_repeats(documents.join(repeated, "doc_id", "left_semi"), rule)
    frame = single.unionByName(marked, allowMissingColumns=True)
    again = writer.stage(frame, partial(_produce_unique, batch, rule))
    again.started = staged.started

    before = staged.tallies[batch]
    if before.counts["rejected"]:
        again.add("rejected", staged.read("rejected"))
    for recounted in ("documents", *_count_documents(pa.RecordBatch.from_pylist([], DOCUMENTS))):
        del before.counts[recounted]
    again.tallies[batch].add(before)
    return again


def _mark_repeats(documents: DataFrame, rule: RepeatRule) -> DataFrame:
    """With `first`, the source of the document that is kept (null on that one), and `same`."""
    most = (F.array_size(name).desc_nulls_last() for name in rule.most_of)
    by_id = Window.partitionBy("doc_id").orderBy(*most, *in_source_order())
    content = F.to_json(F.struct(*rule.same_in))
    first = F.when(F.row_number().over(by_id) > 1, F.first("source").over(by_id))
    return documents.withColumns({"first": first, "same": content == F.first(content).over(by_id)})


def _produce_unique(
    batch: str, rule: RepeatRule, inputs: Iterable[pa.RecordBatch]
) -> Iterator[Rows | BatchTally]:
    for rows in inputs:
        kept = rows.filter(pc.is_null(rows["first"])).select(DOCUMENTS.names).cast(DOCUMENTS)
        later = rows.select(["doc_id", "source", "first", "same"]).drop_null().to_pylist()
        errors = [
            duplicate_id(r["doc_id"], r["first"], r["source"]) for r in later if not r["same"]
        ]
        yield Rows("documents", batch, kept)
        yield _rejected(batch, errors)
        skipped = Counter({rule.counted_as: len(later) - len(errors)})
        yield BatchTally(batch, Tally(_count_documents(kept), skipped))


def _rejected(batch: str, errors: list[DocumentError]) -> Rows:
    rows = [{name: getattr(error, name) for name in REJECTED.names} for error in errors]
    return Rows("rejected", batch, pa.Table.from_pylist(rows, REJECTED))


def _count_documents(documents: pa.RecordBatch) -> Counter[str]:
    labels = pc.struct_field(documents["relations"].flatten(), "label")
    return Counter(
        sentences=len(documents["sentences"].flatten()),
        tokens=len(documents["words"].flatten()),
        mentions=len(documents["mentions"].flatten()),
        relations=len(labels) - labels.null_count,
        across_sentences=count_across_sentences(documents) if len(labels) else 0,
        no_relation=labels.null_count,
        unlabelled=documents["relations"].null_count,
    )
