"""Reading a folder of documents, pairs or output tables.

docs = Store.open(spark, uri, DOCS).select(["2027-01-02"])
docs.records["2027-01-02"].counts
docs.read()            # the main table, with its `batch` column
docs.read("rejected")
"""

import os
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Self

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparkfcm.annotation.migration import SHAPED_VERSION, upgrade
from sparkfcm.errors import SparkfcmError
from sparkfcm.features.examples import CUE_KIND
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.frames import read_files
from sparkfcm.spark.io.storage import GLOB_CHARACTER, Location, escape_glob, expand_glob
from sparkfcm.spark.io.tables.folder import Folder, layout_at, staged_batch, staged_table
from sparkfcm.spark.io.tables.layouts import DOCS, PAIRS, Layout, Table
from sparkfcm.spark.io.tables.records import BatchRecord


@dataclass(frozen=True)
class Store:
    """The batches of a folder as they were when it was opened, each from one whole run."""

    spark: SparkSession
    folder: Folder
    records: dict[str, BatchRecord]
    """By batch, in order of name."""
    damaged: dict[str, str]
    """The batches whose record is missing or unreadable, with the reason. `read` refuses them."""
    _pending: frozenset[str]

    @classmethod
    def open(
        cls, spark: SparkSession, where: str | os.PathLike[str], *accepted: Layout, remedy: str = ""
    ) -> Self:
        """Open a store that must be of one of the `accepted` kinds. `remedy` is for plain files."""
        with explained():
            root = Location.of(spark, where)
            if not root.exists():
                is_pattern = bool(GLOB_CHARACTER.search(os.fspath(where)))
                raise SparkfcmError(f"{root} does not exist. Check the path.{remedy * is_pattern}")
            layout = layout_at(root)
            if layout is None or layout not in accepted:
                found = f"holds {layout.kind}" if layout else "is not a folder of sparkfcm tables"
                wanted = " or ".join(f"`{one.written_by}` ({one.kind})" for one in accepted)
                raise SparkfcmError(
                    f"{root} {found}. Give the output of {wanted}.{remedy * (not layout)}"
                )
            return cls.at(spark, Folder(root, layout))

    @classmethod
    def at(cls, spark: SparkSession, folder: Folder) -> Self:
        pending, _ = load_records(folder.pending)
        main = folder.layout.main
        present = set(folder.table(main).names())
        recorded, damaged = load_records(folder.finished)
        finished = {
            batch: record
            for batch, record in recorded.items()
            # Deleting a batch's folder is a fair way to drop it.
            if f"batch={batch}" in present or not record.files_of(main)
        }
        records = {b: r for b, r in sorted((finished | pending).items()) if not r.is_removal}
        folders = {name.removeprefix("batch=") for name in present if name.startswith("batch=")}
        for batch in sorted(folders - {"_schema", *recorded, *damaged}):
            record = folder.finished / f"{batch}.json"
            # A writer may have committed it since we looked.
            if not ((folder.pending / record.name).exists() or record.exists()):
                damaged[batch] = (
                    f"{folder.batch(main, batch)} has no record. Restore {record} from a copy, or "
                    f"move the batch's folder away and run `{folder.layout.written_by}` again."
                )
        damaged = {batch: why for batch, why in damaged.items() if batch not in pending}
        return cls(spark, folder, records, damaged, frozenset(pending))

    @property
    def layout(self) -> Layout:
        return self.folder.layout

    @property
    def batches(self) -> list[str]:
        return list(self.records)

    @property
    def schema(self) -> pa.Schema:
        """The main table's schema, without `batch`. That of pairs is the recorded one."""
        if self.layout != PAIRS or not self.records:
            return self.layout.main.schema
        first, *others = self.records.values()
        schema = _with_cue_kind(first.schema)
        for other in others:
            if not _with_cue_kind(other.schema).equals(schema, check_metadata=True):
                raise SparkfcmError(
                    f"Batches {first.batch!r} and {other.batch!r} of {self.folder.root} have "
                    "different features. Choose with --batch, or featurize them again alike."
                )
        return schema

    def select(self, batches: Sequence[str] | None) -> Self:
        """Narrow to the named batches; None keeps them all."""
        if batches is None:
            return self
        for batch in batches:
            if batch in self.damaged:
                raise SparkfcmError(self.damaged[batch])
            if batch not in self.records:
                known = ", ".join(self.batches[-20:]) or "none"
                raise SparkfcmError(
                    f"{self.folder.root} has no batch {batch!r}. Its "
                    f"{'last 20 ' if len(self.records) > 20 else ''}batches are: {known}."
                )
        records = {batch: self.records[batch] for batch in sorted(batches)}
        return replace(self, records=records, damaged={})

    def incomplete(self) -> set[str]:
        """The batches that have lost a file."""
        lacking = set()
        for table in self.layout.tables:
            paths = expand_glob(
                self.spark, f"{escape_glob(self.folder.table(table).uri)}/batch=*/*"
            )
            found = {path.rpartition("/batch=")[2] for path in paths}
            for batch, record in self.records.items():
                if any(f"{batch}/{name}" not in found for name in record.files_of(table)):
                    lacking.add(batch)
        return lacking

    def count(self, name: str) -> int:
        """Sum a recorded count, such as a table's rows, without a Spark job."""
        return sum(record.counts.get(name, 0) for record in self.records.values())

    def read(self, name: str | None = None) -> DataFrame:
        """Read a table, by default the main one, with `batch` as its first column."""
        if self.damaged:
            raise SparkfcmError(min(self.damaged.values()))
        table = self.layout.table(name)
        schema = self.schema if table == self.layout.main else table.schema
        with explained():
            frames = [
                read_files(self.spark, schema, base, files)
                for base, files in self._files(table).items()
            ]
        frame = reduce(DataFrame.unionByName, frames)
        needs_upgrade = table == DOCS.main and any(
            record.format_version == SHAPED_VERSION and record.counts.get("mentions")
            for record in self.records.values()
        )
        return upgrade_frame(frame) if needs_upgrade else frame

    def _files(self, table: Table) -> dict[Location, list[Location]]:
        """Find each recorded file, by the folder that holds its `batch=` folder."""
        live = self.folder.table(table)
        found: dict[Location, list[Location]] = defaultdict(list, {live: []})
        for batch, record in self.records.items():
            names = set(record.files_of(table))
            for staging in self.folder.staging_places if batch in self._pending else []:
                staged = staged_batch(staging, table, batch)
                for name in sorted(names.intersection(staged.names())):
                    found[staged_table(staging, table)].append(staged / name)
                    names.remove(name)
            found[live] += [self.folder.batch(table, batch) / name for name in sorted(names)]
        return found


def load_records(folder: Location) -> tuple[dict[str, BatchRecord], dict[str, str]]:
    """By batch: the records that can be read, and what is wrong with each of the others."""
    records, damaged = {}, {}
    for batch in (name.removesuffix(".json") for name in folder.names() if name.endswith(".json")):
        try:
            records[batch] = BatchRecord.load(folder / f"{batch}.json")
        except SparkfcmError as error:
            damaged[batch] = str(error)
    return records, damaged


def upgrade_frame(documents: DataFrame) -> DataFrame:
    """`annotation.migration.upgrade` for a DataFrame. Only its suspects pass through Python."""
    suspect = F.col("format_version").eqNullSafe(SHAPED_VERSION) & F.isnotnull("mentions")
    upgraded = documents.where(suspect).mapInArrow(
        lambda batches: map(upgrade, batches), documents.schema
    )
    return documents.where(~suspect).unionByName(upgraded)


def _with_cue_kind(pairs: pa.Schema) -> pa.Schema:
    """Format 1 lacked this column, and Spark reads a missing one as null."""
    return pairs if CUE_KIND.name in pairs.names else pairs.append(CUE_KIND)
