"""Documents that are read from files for one job: annotated once, and held by the executors."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.options import MAX_REJECTED, IngestOptions
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.inputs.remote import steady_splits
from sparkfcm.spark.io.inputs.source import Source
from sparkfcm.spark.io.tables.layouts import DOCS, Table, check_batch_name
from sparkfcm.spark.io.tables.records import BatchRecord, stored_counts
from sparkfcm.spark.io.tables.staging import Rowset
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import Producer, make_stream, read_parcels
from sparkfcm.spark.stages.reading import NoDocuments, stage_documents


@dataclass
class _Held(Rowset):
    stream: DataFrame

    def _produced(self, table: Table) -> DataFrame:
        rows = self.stream.where(F.col("table") == table.name)
        if table != self.layout.main:
            return read_parcels(rows, table.schema)
        return rows.select("batch", *table.schema.names)


@dataclass(frozen=True)
class HeldDocuments:
    """Reads like a `Store` of documents with one batch."""

    spark: SparkSession
    records: dict[str, BatchRecord]
    _rows: Rowset

    @property
    def batches(self) -> list[str]:
        return list(self.records)

    def count(self, name: str) -> int:
        return sum(record.counts.get(name, 0) for record in self.records.values())

    def read(self, name: str | None = None) -> DataFrame:
        return self._rows.read(name)


Documents = Store | HeldDocuments


def hold_files(
    spark: SparkSession,
    inputs: Sequence[str],
    options: IngestOptions,
    batch: str = "default",
    max_rejected: float = MAX_REJECTED,
) -> HeldDocuments:
    """Read what `ingest` would, with the same checks, and store nothing."""
    with explained(), steady_splits(spark):
        try:
            source = Source.find(spark, inputs, check_batch_name(batch), options)
            return hold_documents(source, batch, max_rejected)
        except NoDocuments:
            raise SparkfcmError(f"There are no documents in {', '.join(inputs)}.") from None


def hold_documents(source: Source, batch: str, max_rejected: float) -> HeldDocuments:
    rows = stage_documents(source, batch, _hold, max_rejected)
    record = replace(
        BatchRecord.removal(batch),
        content_id=source.content_id(with_annotation=True),
        counts=stored_counts(rows.tallies[batch]),
        inputs=list(source.inputs),
    )
    return HeldDocuments(source.spark, {batch: record}, rows)


def _hold(frame: DataFrame, produce: Producer) -> _Held:
    """A checkpoint keeps rows one by one, where Spark's cache would gather 10,000 in memory."""
    started = time.monotonic()
    stream, tallies = make_stream(frame, produce, DOCS, pandas=False)
    with explained():
        held = stream.localCheckpoint()
    return _Held(frame.sparkSession, DOCS, tallies(), started, held)
