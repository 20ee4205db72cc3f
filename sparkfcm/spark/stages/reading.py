"""Reads a source into documents, and judges what was read, alike for every job."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from sparkfcm.documents.alignment import check_alignment
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.extraction.rows import REJECTED
from sparkfcm.features.gold import count_across_sentences
from sparkfcm.formats.conversion import Converted, convert, describe_skipped
from sparkfcm.formats.files import BLANK
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import LostFile
from sparkfcm.formats.repeats import RepeatRule, duplicate_id
from sparkfcm.progress import BYTES
from sparkfcm.spark.io.inputs.records import Reader
from sparkfcm.spark.io.inputs.source import Source
from sparkfcm.spark.io.tables.staging import R, Rowset, Stage
from sparkfcm.spark.io.tables.stream import BatchTally, Rows
from sparkfcm.spark.meter import Meter, metered
from sparkfcm.spark.stages.batch_checks import LOST_BYTES, check_read, in_source_order
from sparkfcm.tally import Tally

logger = logging.getLogger(__name__)

_PASSED_OVER = "empty or hidden files"


class NoDocuments(SparkfcmError):
    """The input is sound and empty, as on a day with no files, and nothing was written."""

    def __init__(self, skipped: Mapping[str, int]) -> None:
        super().__init__("The input holds no documents, so nothing was written.")
        self.skipped = dict(skipped)


def stage_documents(source: Source, batch: str, stage: Stage[R], max_rejected: float) -> R:
    """The tables `documents` and `rejected` of one batch, checked, with each id once."""
    options = source.options
    start_reading(source)
    frame, read = source.records()
    with metered(source.spark, "Ingesting", source.size, BYTES) as meter:
        staged = stage(frame, partial(_produce, read, options, batch, meter))
    check_alignment(staged.tallies[batch].counts)
    if options.may_repeat_ids:
        staged = _without_repeats(stage, staged, batch, RepeatRule.of(options))
    counts = staged.tallies[batch].counts
    check_source(source, staged, batch, counts["documents"], counts["rejected"], max_rejected)
    if across := counts["across_sentences"]:
        logger.warning(
            "%s of %s relations join mentions in different sentences. A model finds those only "
            "within its --window.",
            f"{across:,}",
            f"{counts['relations']:,}",
        )
    return staged


def start_reading(source: Source) -> None:
    """Say what will be read, or raise `NoDocuments`."""
    if source.has_no_files:
        raise NoDocuments(+Counter({_PASSED_OVER: source.passed_over}))
    if source.file_sizes:
        logger.info(
            "Reading %s file(s) as %s", f"{len(source.file_sizes):,}", source.options.format
        )


def check_source(
    source: Source, staged: Rowset, batch: str, good: int, bad: int, max_rejected: float
) -> None:
    """Say what was left out of the documents that were read. Raise if that is too much."""
    skipped = staged.tallies[batch].skipped
    skipped += Counter({_PASSED_OVER: source.passed_over})  # which also drops the zeros
    if skipped:
        logger.warning("%s", describe_skipped(skipped))
    if not good + bad and set(skipped) <= {BLANK, _PASSED_OVER}:
        raise NoDocuments(skipped)
    sizes = source.file_sizes or {}
    check_read(staged, batch, good, bad, sizes, source.options.format, max_rejected)


def left_out(converted: Converted, batch: str) -> Iterator[Rows | BatchTally]:
    """The rejected rows, and the counts that `check_alignment` and `check_source` go by."""
    errors, counts = converted.errors, Counter(converted.alignment)
    if errors:
        yield _rejected(batch, errors)
    if lost := sum(error.size for error in errors if isinstance(error, LostFile)):
        counts[LOST_BYTES] = lost
    yield BatchTally(batch, Tally(counts, converted.skipped))


def batch_kept_error(batch: str, folder: object) -> SparkfcmError:
    """In place of `NoDocuments`, where the batch exists."""
    return SparkfcmError(
        f"The input holds no documents, so the batch {batch!r} of {folder} stays as it is. "
        "Check the path, and that its disk is mounted."
    )


def _produce(
    read: Reader, options: IngestOptions, batch: str, meter: Meter, inputs: Iterable[pa.RecordBatch]
) -> Iterator[Rows | BatchTally]:
    for converted in convert(read(inputs), options):
        meter.advance(converted.size)
        yield Rows("documents", batch, converted.documents)
        yield BatchTally(batch, Tally(_count_documents(converted.documents)))
        yield from left_out(converted, batch)


def repeated_ids(rows: DataFrame) -> DataFrame:
    return rows.groupBy("doc_id").count().where("count > 1").select("doc_id")


def _without_repeats(stage: Stage[R], staged: R, batch: str, rule: RepeatRule) -> R:
    """Keep one document for each id. Another is skipped if it is a copy, or else rejected.

    Repeats are rare, so a batch that has some is staged again, and others pay only for the look.
    """
    documents = staged.read().drop("batch")
    repeated = repeated_ids(documents)
    if repeated.isEmpty():
        return staged
    single = documents.join(repeated, "doc_id", "left_anti")
    marked = _mark_repeats(documents.join(repeated, "doc_id", "left_semi"), rule)
    frame = single.unionByName(marked, allowMissingColumns=True)
    again = stage(frame, partial(_produce_unique, batch, rule))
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
        facts=len(documents["facts"].flatten()),
        unlabelled=documents["relations"].filter(documents["facts"].is_null()).null_count,
    )
