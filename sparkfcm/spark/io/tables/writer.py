"""Writing batches to a folder of documents, pairs or output tables.

def produce(batches):  # on executors
    for batch in batches:
        yield Rows("documents", "2027-01-02", documents)
        yield Rows("rejected", "2027-01-02", rejected)
        yield BatchTally("2027-01-02", Tally(Counter(sentences=12)))

with writing(spark, uri, DOCS) as writer:
    writer.check_replaceable("2027-01-02", fingerprint, replace=False)
    staged = writer.stage(frame, produce)
    if staged.tallies["2027-01-02"].counts["rejected"] < limit:
        writer.publish(staged, "2027-01-02", input_fingerprint=fingerprint)
"""

import json
import os
import time
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from py4j.protocol import Py4JJavaError
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.primitives.local_files import BOOKKEEPING
from sparkfcm.spark.barrier.slots import is_local
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.locks import Recheck, exclusive
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.direct import write_directly
from sparkfcm.spark.io.tables.folder import MARKER, Folder, layout_at, staged_batch, swap_in
from sparkfcm.spark.io.tables.layouts import DOCS, Layout, Table, check_batch_name
from sparkfcm.spark.io.tables.lineage import name_corpus
from sparkfcm.spark.io.tables.records import (
    BatchRecord,
    as_json,
    encode_schema,
    read_json,
    stored_counts,
)
from sparkfcm.spark.io.tables.staging import Staged
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import Producer, write_parquet, write_stream


@dataclass
class Writer:
    spark: SparkSession
    folder: Folder
    before: Store
    """The store as it was when the writer took hold of it."""
    records: dict[str, BatchRecord]
    """The batches published so far, by name."""
    _staging: Location
    _recheck: Recheck
    _marked: bool = False

    def check_replaceable(self, batch: str, input_fingerprint: str, *, replace: bool) -> None:
        """Refuse a bad name, or to lose a batch made from other inputs unless told to."""
        old = self.records.get(check_batch_name(batch))
        if damage := self.before.damaged.get(batch):
            if not (self.folder.finished / f"{batch}.json").exists():
                raise SparkfcmError(damage)
            if not replace:
                raise SparkfcmError(f"{damage} Or pass --replace to discard the old batch.")
        if old and old.input_fingerprint != input_fingerprint and not replace:
            raise SparkfcmError(
                f"{self.folder.root} already has a batch {batch!r}, made from different inputs. "
                "Name a new one with --batch, or pass --replace to discard the old one."
            )

    def stage(self, frame: DataFrame, produce: Producer, *, pandas: bool = False) -> Staged:
        """Run `produce` over each partition of `frame`, in one Spark job.

        It takes an iterator of Arrow batches (with `pandas`, of pandas frames, through
        `mapInPandas`) and yields `Rows` and `BatchTally`s. A retried task counts once.
        """
        started = time.monotonic()
        layout, location = self.folder.layout, self._staging / uuid.uuid4().hex
        with explained():
            tallies = write_stream(frame, produce, layout, location, pandas=pandas)
        return Staged(self.spark, layout, tallies, started, location)

    def stage_directly(self, frame: DataFrame, produce: Producer) -> Staged:
        """As `stage` with `pandas`. On one machine, the rows never pass through the JVM."""
        location = self._staging / uuid.uuid4().hex
        if not (location.local and is_local(self.spark)):
            return self.stage(frame, produce, pandas=True)
        started, layout = time.monotonic(), self.folder.layout
        with explained():
            tallies = write_directly(frame, produce, layout, location.local)
        return Staged(self.spark, layout, tallies, started, location, has_parcels=False)

    def publish(
        self,
        staged: Staged,
        batch: str,
        *,
        input_fingerprint: str,
        settings: Mapping[str, Any] | None = None,
        models: Mapping[str, str] | None = None,
        details: Mapping[str, Any] | None = None,
        inputs: Sequence[str] = (),
    ) -> BatchRecord:
        """Replace `batch` in every table with its staged rows, be they none, and record it.

        `settings` and `details` must be JSON; `models` maps each role to a model's id.
        """
        self._check_ours(check_batch_name(batch))
        self._recheck()
        layout, content_id = self.folder.layout, uuid.uuid4().hex
        filled = [table for table in layout.tables if table.name != "runs"]
        files = {table.name: self._make_ready(staged, table, batch) for table in filled}
        now, old = datetime.now(UTC).isoformat(), self.records.get(batch)
        record = BatchRecord(
            batch=batch,
            content_id=content_id,
            input_fingerprint=input_fingerprint,
            models=dict(models or {}),
            settings=as_json(settings or {}),
            counts=dict.fromkeys(files, 0) | stored_counts(staged.tallies[batch]),
            seconds=round(time.monotonic() - staged.started, 3),
            finished_at=now,
            format_version=layout.format_version,
            files=files,
            encoded_schema=encode_schema(layout.main.schema),
            first_written_at=old.created_at if old else now,
            details=as_json(details or {}),
            inputs=list(inputs),
        )
        if len(filled) < len(layout.tables):
            name = f"part-{content_id}.parquet"
            record.files["runs"] = [name]
            run = staged_batch(self._staging, layout.table("runs"), batch) / name
            run.write_bytes(_parquet(record.as_run()))
        self._commit(record)
        self.records[batch] = record
        return record

    def remove(self, batch: str) -> None:
        """Take a batch out of every table, by the same steps that replace one."""
        self._commit(BatchRecord.removal(batch))
        self.records.pop(batch, None)

    def backfill(self, name: str, rows: DataFrame, batches: Iterable[str]) -> None:
        """Give batches of an older format their rows, which have `batch`, of a newer table."""
        table, written = self.folder.layout.table(name), self._staging / uuid.uuid4().hex
        with explained():
            write_parquet(rows, written, "batch")
        for batch in batches:
            ready = staged_batch(self._staging, table, batch)
            if (written / ready.name).exists():
                (written / ready.name).move(ready)
            record = self.records[batch]
            self.records[batch] = replace(record, files=record.files | {name: ready.names()})
            self._commit(self.records[batch])

    def _commit(self, record: BatchRecord) -> None:
        self._recheck()
        self.mark()
        record.save(self.folder.pending / f"{record.batch}.json")
        swap_in(self.folder, self._staging, record)

    def _check_ours(self, batch: str) -> None:
        for other in self.records:
            if other != batch and other.lower() == batch.lower():
                raise SparkfcmError(
                    f"{self.folder.root} has a batch {other!r}, which some file systems cannot "
                    f"tell from {batch!r}. Use that spelling, or another name."
                )
        run = self.folder.root / "runs" / f"batch={batch}"  # ours too, if its record was lost
        if (self.folder.finished / f"{batch}.json").exists() or run.exists():
            return
        for live in (self.folder.batch(table, batch) for table in self.folder.layout.tables):
            if not live.is_vacant():
                raise SparkfcmError(
                    f"{live} is in the way, and sparkfcm did not write it. "
                    "Move it, or use another batch name."
                )

    def _make_ready(self, staged: Staged, table: Table, batch: str) -> list[str]:
        """Move a batch's files to where a later run would look for them, and name them."""
        final = staged.final_folder(table, batch)
        if not final.exists():
            if staged.tallies[batch].counts[table.name]:
                raise SparkfcmError(
                    f"The executors wrote {table.name} that the driver cannot see in {final}. "
                    "On a cluster, give an output that every machine shares, such as hdfs://."
                )
            return []
        ready = staged_batch(self._staging, table, batch)
        ready.delete()
        final.move(ready)
        if not table.is_public:  # keeps a glob for the documents from finding these too
            for name in ready.names():
                (ready / name).move(ready / name.replace(".parquet", f".{table.name}"))
        return ready.names()

    def mark(self) -> None:
        """Say what the folder is, and make each table readable even with no rows."""
        if self._marked:
            return
        root, layout = self.folder.root, self.folder.layout
        self.folder.finished.make_folder()
        marker = {"kind": layout.kind, "format_version": layout.format_version}
        if not (root / MARKER).exists() or read_json(root / MARKER) != marker:
            (root / MARKER).write_whole(json.dumps(marker).encode())
        if layout.kind == DOCS.kind:
            name_corpus(self.folder)
        for table in layout.tables:
            if table.is_public:
                write_empty_batch(self.folder, table)
        self._marked = True


def write_empty_batch(folder: Folder, table: Table) -> None:
    """Add `batch=_schema`, which shows other engines the columns and that `batch` is a string.

    Spark takes the columns from `_common_metadata`, or else from any file, perhaps of format 1.
    """
    empty = _parquet(table.schema.empty_table())
    for name in ("empty.parquet", "_common_metadata"):
        file = folder.batch(table, "_schema") / name
        if not (file.exists() and file.read_bytes() == empty):
            file.write_whole(empty)


@contextmanager
def writing(spark: SparkSession, where: str | os.PathLike[str], layout: Layout) -> Iterator[Writer]:
    """Hold a store, new or of this kind, against other writers, and finish a dead one's work.

    Whatever is staged and not published is gone when the block ends.
    """
    with explained():
        folder = Folder(Location.of(spark, where), layout)
        _check_writable(folder)
        existed = folder.root.exists()
        with exclusive(folder.root, folder.bookkeeping) as recheck:
            _check_writable(folder)
            _settle(folder)
            staging = _make_staging(folder)
            try:
                before = Store.at(spark, folder)
                yield Writer(spark, folder, before, dict(before.records), staging, recheck)
            finally:
                recheck()  # after a lost lease, what is staged is another run's
                if not folder.pending.names():
                    staging.delete()
                if not (folder.root / MARKER).exists():
                    folder.bookkeeping.delete()
                    if not existed and folder.root.is_vacant():
                        folder.root.delete()


def _check_writable(folder: Folder) -> None:
    root, found = folder.root, layout_at(folder.root)
    if found is None and not root.is_vacant() and root.names() != [BOOKKEEPING]:
        raise SparkfcmError(
            f"{root} exists, and `{folder.layout.written_by}` did not write it. "
            "Give a new or empty folder as the output."
        )
    if found and found.kind != folder.layout.kind:
        raise SparkfcmError(
            f"{root} holds {found.kind}, so {folder.layout.kind} cannot go there. "
            "Give another folder as the output."
        )


def _settle(folder: Folder) -> None:
    """Finish what a dead run committed, and clear away the rest."""
    for name in folder.pending.names():
        swap_in(folder, _make_staging(folder), BatchRecord.load(folder.pending / name))
    for debris in (*folder.staging_places, folder.pending):
        if debris.exists():
            debris.delete()


def _make_staging(folder: Folder) -> Location:
    *preferred, inside = folder.staging_places
    for place in preferred:
        with suppress(SparkfcmError, Py4JJavaError):  # the store's parent may be read-only
            place.make_folder()
            return place
    return inside


def _parquet(rows: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    pq.write_table(rows, sink)
    return bytes(sink.getvalue())
