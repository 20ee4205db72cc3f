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

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.failures import explained
from sparkfcm.spark.storage import Location
from sparkfcm.spark.tables.folder import Folder, layout_at, staged_batch, staged_table
from sparkfcm.spark.tables.frames import read_files
from sparkfcm.spark.tables.layouts import PAIRS, Layout, Table
from sparkfcm.spark.tables.records import BatchRecord


@dataclass(frozen=True)
class Store:
    """The batches of a folder as they were when it was opened, each from one whole run."""

    spark: SparkSession
    folder: Folder
    records: dict[str, BatchRecord]
    """By batch, in order of name."""
    _pending: frozenset[str]

    @classmethod
    def open(cls, spark: SparkSession, where: str | os.PathLike[str], *accepted: Layout) -> Self:
        """Open a store that must be of one of the `accepted` kinds."""
        with explained():
            root = Location.of(spark, where)
            if not root.exists():
                raise SparkfcmError(f"{root} does not exist. Check the path.")
            layout = layout_at(root)
            if layout is None or layout not in accepted:
                found = f"holds {layout.kind}" if layout else "is not a folder of sparkfcm tables"
                wanted = " or ".join(f"`{one.written_by}` ({one.kind})" for one in accepted)
                raise SparkfcmError(f"{root} {found}. Give the output of {wanted}.")
            return cls.at(spark, Folder(root, layout))

    @classmethod
    def at(cls, spark: SparkSession, folder: Folder) -> Self:
        pending = load_records(folder.pending)
        main = folder.layout.main
        present = set(folder.table(main).names())
        finished = {
            batch: record
            for batch, record in load_records(folder.finished).items()
            # Deleting a batch's folder is a fair way to drop it.
            if f"batch={batch}" in present or not record.files[main.name]
        }
        records = {b: r for b, r in sorted((finished | pending).items()) if not r.is_removal}
        return cls(spark, folder, records, frozenset(pending))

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
        for other in others:
            if not other.schema.equals(first.schema, check_metadata=True):
                raise SparkfcmError(
                    f"Batches {first.batch!r} and {other.batch!r} of {self.folder.root} have "
                    "different features. Choose with --batch, or featurize them again alike."
                )
        return first.schema

    def select(self, batches: Sequence[str] | None) -> Self:
        """Narrow to the named batches; None keeps them all."""
        if batches is None:
            return self
        for batch in batches:
            if batch not in self.records:
                known = ", ".join(self.batches[-20:]) or "none"
                raise SparkfcmError(
                    f"{self.folder.root} has no batch {batch!r}. Its "
                    f"{'last 20 ' if len(self.records) > 20 else ''}batches are: {known}."
                )
        return replace(self, records={batch: self.records[batch] for batch in sorted(batches)})

    def count(self, name: str) -> int:
        """Sum a recorded count, such as a table's rows, without a Spark job."""
        return sum(record.counts.get(name, 0) for record in self.records.values())

    def read(self, name: str | None = None) -> DataFrame:
        """Read a table, by default the main one, with `batch` as its first column."""
        table = self.layout.table(name)
        schema = self.schema if table == self.layout.main else table.schema
        with explained():
            frames = [
                read_files(self.spark, schema, base, files)
                for base, files in self._files(table).items()
            ]
        return reduce(DataFrame.unionByName, frames)

    def _files(self, table: Table) -> dict[Location, list[Location]]:
        """Find each recorded file, by the folder that holds its `batch=` folder."""
        live = self.folder.table(table)
        found: dict[Location, list[Location]] = defaultdict(list, {live: []})
        for batch, record in self.records.items():
            names = set(record.files[table.name])
            for staging in self.folder.staging_places if batch in self._pending else []:
                staged = staged_batch(staging, table, batch)
                for name in sorted(names.intersection(staged.names())):
                    found[staged_table(staging, table)].append(staged / name)
                    names.remove(name)
            found[live] += [self.folder.batch(table, batch) / name for name in sorted(names)]
        return found


def load_records(folder: Location) -> dict[str, BatchRecord]:
    records = (BatchRecord.load(folder / name) for name in folder.names())
    return {record.batch: record for record in records}
