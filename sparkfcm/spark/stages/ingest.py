"""The ingest stage: records in, one published batch of documents out."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.documents.alignment import check_alignment
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.formats.conversion import convert
from sparkfcm.formats.options import MAX_REJECTED, IngestOptions
from sparkfcm.spark.failures import explained
from sparkfcm.spark.internals import from_arrow_schema
from sparkfcm.spark.io.inputs.records import Reader, frame_records
from sparkfcm.spark.io.inputs.remote import steady_splits
from sparkfcm.spark.io.inputs.source import Source
from sparkfcm.spark.io.tables.layouts import DOCS, check_batch_name
from sparkfcm.spark.io.tables.records import BatchRecord
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.spark.stages.reading import NoDocuments, batch_kept_error, stage_documents

_DEFAULTS = IngestOptions()


@dataclass(frozen=True)
class Destination:
    output: str
    batch: str = "default"
    replace: bool = False
    max_rejected: float = MAX_REJECTED

    def __post_init__(self) -> None:
        check_batch_name(self.batch)


def ingest_files(
    spark: SparkSession, inputs: Sequence[str], destination: Destination, options: IngestOptions
) -> BatchRecord:
    """Read files, folders and globs, and publish their documents as one batch.

    With the format `table`, the input may instead be `catalog:NAME`. Raises `NoDocuments` if
    there is nothing to read.
    """
    with explained(), steady_splits(spark):
        return _ingest(Source.find(spark, inputs, destination.batch, options), destination)


def ingest_frame(
    documents: DataFrame, destination: Destination, options: IngestOptions = _DEFAULTS
) -> BatchRecord:
    """Publish a DataFrame with `doc_id`, `text` and any other fields of `jsonl` as one batch."""
    with explained():
        return _ingest(Source.of_frame(documents, options), destination)


def annotate_frame(documents: DataFrame, options: IngestOptions = _DEFAULTS) -> DataFrame:
    """Such a DataFrame in the documents schema, lazily. A bad document fails the query."""
    frame, read = frame_records(documents)
    annotate = partial(_annotate, read, options.for_objects().for_workers())
    return frame.mapInArrow(annotate, from_arrow_schema(DOCUMENTS))


def _ingest(source: Source, destination: Destination) -> BatchRecord:
    batch, fingerprint = destination.batch, source.fingerprint
    with writing(source.spark, destination.output, DOCS) as writer:
        if not source.has_no_files:
            writer.check_replaceable(batch, fingerprint, replace=destination.replace)
        try:
            staged = stage_documents(source, batch, writer.stage, destination.max_rejected)
        except NoDocuments:
            if batch in writer.records:
                raise batch_kept_error(batch, writer.folder.root) from None
            raise
        settings = source.options.settings
        return writer.publish(staged, batch, input_fingerprint=fingerprint, settings=settings)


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
