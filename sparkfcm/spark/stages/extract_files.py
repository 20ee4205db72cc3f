"""From files to tables in one `mapInPandas`, which reads, annotates and extracts."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import UTC, datetime
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
from pyspark.sql import SparkSession

from sparkfcm.documents.alignment import check_alignment
from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.compatibility import check_models
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.formats.conversion import convert
from sparkfcm.formats.options import MAX_REJECTED, IngestOptions
from sparkfcm.progress import BYTES
from sparkfcm.spark.failures import explained
from sparkfcm.spark.internals import to_arrow_schema
from sparkfcm.spark.io.inputs.records import Reader
from sparkfcm.spark.io.inputs.remote import steady_splits
from sparkfcm.spark.io.inputs.source import Source
from sparkfcm.spark.io.tables.layouts import TABLES, check_batch_name
from sparkfcm.spark.io.tables.lineage import CURRENT, OUTDATED, follow_files, status_of
from sparkfcm.spark.io.tables.staging import Staged
from sparkfcm.spark.io.tables.stream import BatchTally, Rows
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.spark.meter import Meter, metered
from sparkfcm.spark.stages import batch_checks, reading
from sparkfcm.spark.stages.extract import (
    Extraction,
    Outcome,
    carry_rejections,
    count_repeated_ids,
    extracted_rows,
)
from sparkfcm.spark.stages.held import hold_documents
from sparkfcm.tally import Tally

logger = logging.getLogger(__name__)

_REMEDY = " If these files are meant to take the others' place, pass --adopt."

# Counts of the documents that reached the models, and of those that were rejected before.
_READ, _UNREADABLE = "documents read", "documents not read"


def extract_files(
    spark: SparkSession,
    inputs: Sequence[str],
    reading_options: IngestOptions,
    output: str,
    setup: Setup,
    *,
    batch: str = "default",
    force: bool = False,
    refresh: bool = False,
    prune: bool = False,
    adopt: bool = False,
    max_rejected: float = MAX_REJECTED,
) -> Outcome:
    """As `ingest_files` and then `extract_tables` on one batch, but no documents are stored."""
    check_models(*setup)
    needed = reading_options.replace(**setup.annotation)
    with explained(), steady_splits(spark):
        source = Source.find(spark, inputs, check_batch_name(batch), needed)
        with writing(spark, output, TABLES) as writer:
            run = Extraction(writer, setup, max_rejected)
            follow_files(writer.before, batch, source.inputs, adopt=adopt, remedy=_REMEDY)
            if writer.records:
                writer.mark()  # restores the folder of an empty table, if that was deleted
            made, incomplete = writer.records.get(batch), writer.before.incomplete()
            state = status_of(
                made, source.content_id(), incomplete, run.models, setup.options.settings
            )
            if state == CURRENT and not force:
                return Outcome(current=[batch])
            if state == OUTDATED and not (refresh or force):
                return Outcome(outdated=[batch])
            return _extract(run, source, batch, prune=prune)


def _extract(run: Extraction, source: Source, batch: str, *, prune: bool) -> Outcome:
    writer, outcome = run.writer, Outcome()
    old = writer.records.get(batch)
    first_seen = (old and old.details.get("ingested_at")) or datetime.now(UTC).isoformat()
    try:
        staged = _stage(run, source, batch)
        record = run.publish(staged, batch, source.content_id(), first_seen, source.inputs)
    except reading.NoDocuments as nothing:
        if old and prune:
            writer.remove(batch)
            outcome.pruned.append(batch)
        elif old:
            outcome.failed[batch] = str(reading.batch_kept_error(batch, writer.folder.root))
        else:  # a quiet day must not fail a scheduler's run
            logger.warning("%s", nothing)
    except SparkfcmError as error:
        outcome.failed[batch] = str(error)
    else:
        outcome.extracted.append(record)
        outcome.repeated_ids = count_repeated_ids(writer, outcome.extracted)
    return outcome


def _stage(run: Extraction, source: Source, batch: str) -> Staged:
    """The batch's rows, once they have passed the checks of `ingest` and of `extract`."""
    reading.start_reading(source)
    frame, read = source.records()
    with metered(source.spark, "Extracting", source.size, BYTES) as meter:
        schema = to_arrow_schema(frame.schema)
        produce = partial(_produce, schema, read, source.options, run.ship(), batch, meter)
        staged = run.writer.stage_directly(frame, produce)
    tally = staged.tallies[batch]
    check_alignment(tally.counts)
    if tally.errors:
        raise SparkfcmError(min(tally.errors))
    if (
        source.options.may_repeat_ids
        and not reading.repeated_ids(staged.read("versions")).isEmpty()
    ):
        return _stage_without_repeats(run, source, batch, staged.started)
    good, bad = (tally.counts.pop(name, 0) for name in (_READ, _UNREADABLE))
    reading.check_source(source, staged, batch, good, bad, run.max_rejected)
    batch_checks.check_extracted(staged, batch, run.setup.relations, run.max_rejected, bad)
    return staged


def _stage_without_repeats(run: Extraction, source: Source, batch: str, started: float) -> Staged:
    """Which of two documents with one id is kept can be told only when both are at hand."""
    logger.info("Some ids repeat, so the files are read again to keep one document for each.")
    documents = hold_documents(source, batch, run.max_rejected)
    staged = run.stage(documents)
    staged.started = started
    batch_checks.check_extracted(staged, batch, run.setup.relations, run.max_rejected)
    carry_rejections(documents, staged)
    staged.tallies[batch].skipped += documents.records[batch].tally.skipped
    return staged


def _produce(
    schema: pa.Schema,
    read: Reader,
    options: IngestOptions,
    open_extractor: Callable[[], Extractor],
    batch: str,
    meter: Meter,
    frames: Iterable[pd.DataFrame],
) -> Iterator[Rows | BatchTally]:
    extractor = open_extractor()
    inputs = (pa.RecordBatch.from_pandas(frame, schema, nthreads=1) for frame in frames)
    for converted in convert(read(inputs), options):
        yield from reading.left_out(converted, batch)
        documents = _with_null_for_no_metadata(converted.documents)
        tally = Tally(Counter({_READ: len(documents), _UNREADABLE: len(converted.errors)}))
        if len(documents):
            yield from extracted_rows(extractor, documents, batch, tally)
        yield BatchTally(batch, tally)
        meter.advance(converted.size)
        if tally.errors:
            return


def _with_null_for_no_metadata(documents: pa.RecordBatch) -> pa.RecordBatch:
    """Turn empty maps into nulls, as `PandasCodec` does for stored documents."""
    metadata, rows = documents["metadata"], np.arange(len(documents))
    kept = metadata.take(pa.array(rows, mask=np.diff(metadata.offsets) == 0))
    return documents.set_column(documents.schema.get_field_index("metadata"), "metadata", kept)
