"""A Spark session, and the documents tables that jobs read."""

import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame, SparkSession

from benchmarks.scaling_up import copies_for, varied_copies, without
from benchmarks.speed.bench import Bench
from sparkfcm.extraction.extractor import Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.models.model import Model
from sparkfcm.spark.io.tables.layouts import DOCS
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import Rows
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.spark.session import get_session
from sparkfcm.spark.stages.extract import extract_tables

LARGE, SMALL = 3_000_000, 300_000
"""Pairs."""

WORKER_MB = 1024
BATCH = "default"


@contextmanager
def session() -> Iterator[SparkSession]:
    """A session with new Python workers, which hold nothing from earlier jobs."""
    with get_session() as spark:
        yield spark


def stored(bench: Bench, name: str, documents: Iterable[pa.RecordBatch]) -> Path:
    """Write a table as `ingest` does, unless it is there. Call this outside a session."""
    folder = bench.folder / name
    if folder.exists():
        return folder
    with tempfile.TemporaryDirectory(dir=bench.folder) as plain, session() as spark:
        for number, batch in enumerate(documents):
            pq.write_table(pa.table(batch), f"{plain}/{number}.parquet")
        with writing(spark, folder, DOCS) as writer:
            staged = writer.stage(
                spark.read.parquet(plain),
                lambda batches: (Rows(DOCS.main.name, BATCH, batch) for batch in batches),
            )
            writer.publish(staged, BATCH, input_fingerprint=name)
    return folder


def varied_table(bench: Bench, pairs: int) -> Path:
    """Unlabelled CrossRE documents with Zipf-varied words, and at least so many pairs."""
    documents = bench.documents("crossre", "dev")
    for name in ("relations", "labelled_pairs"):
        documents = without(documents, name)
    copies = copies_for(documents, bench.scaled(pairs))
    return stored(bench, f"varied-{copies}", varied_copies(documents, copies))


def open_table(spark: SparkSession, folder: Path) -> Store:
    return Store.open(spark, folder, DOCS)


def extract(documents: Store, model: Model, output: Path) -> int:
    """Do what `extract --relations` does. Returns the number of pairs."""
    outcome = extract_tables(
        documents,
        str(output),
        Setup(model, None, ExtractOptions(all_pairs=True)),
        force=True,
        max_rejected=0,
    )
    outcome.raise_failures()
    return sum(record.counts["pairs"] for record in outcome.extracted)


def do_nothing(frame: DataFrame) -> None:
    def drain(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        deque(batches, maxlen=0)
        return iter(())

    frame.mapInArrow(drain, "unused int").collect()
