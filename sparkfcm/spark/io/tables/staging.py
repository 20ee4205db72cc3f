"""Rows that are written, and that no reader sees yet."""

import uuid
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.frames import read_files, setting
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import Layout, Table
from sparkfcm.spark.io.tables.stream import Producer, Tallies, read_parcels, write_parquet

_FEW_FILES = 8
_SMALL_FILE = 4 * 2**20
_MERGED = 256 * 2**20
"""The shuffled bytes that go into one merged file. Parquet makes them fewer."""


@dataclass
class Rowset(ABC):
    """What one stage produced, for any number of batches."""

    spark: SparkSession
    layout: Layout
    tallies: Tallies
    started: float
    _added: dict[str, list[DataFrame]] = field(
        default_factory=lambda: defaultdict(list), init=False
    )

    def read(self, name: str | None = None) -> DataFrame:
        """The rows of a table, with `batch`: to look at before deciding to publish."""
        table = self.layout.table(name)
        rows = self._produced(table)
        for added in self._added[table.name]:
            rows = rows.unionByName(added)
        return rows

    def add(self, name: str, rows: DataFrame) -> None:
        """Before publishing, add rows with a `batch` column to a table other than the main one.

        Add their number to `tallies` too.
        """
        self._added[name].append(rows)

    @abstractmethod
    def _produced(self, table: Table) -> DataFrame: ...


R = TypeVar("R", bound=Rowset)
Stage = Callable[[DataFrame, Producer], R]


@dataclass
class Staged(Rowset):
    """Rows in files."""

    location: Location
    has_parcels: bool = True  # or else each table's files have its own columns
    _rewritten: dict[str, dict[str, Location]] = field(default_factory=dict)

    def _produced(self, table: Table) -> DataFrame:
        base = self.location / f"table={table.name}"
        folders = [base / batch for batch in base.names()]
        if not self._in_parcels(table):
            return read_files(self.spark, table.schema, base, folders)
        stream = read_files(self.spark, self.layout.main.schema, base, folders)
        return read_parcels(stream, table.schema)

    def _in_parcels(self, table: Table) -> bool:
        return self.has_parcels and table != self.layout.main

    def final_folder(self, table: Table, batch: str) -> Location:
        """The folder of a batch's finished files, which is missing if there are no rows."""
        if table.name not in self._rewritten:
            self._rewritten[table.name] = self._rewrite(table)
        return self._rewritten[table.name].get(batch, self._as_staged(table, batch))

    def _as_staged(self, table: Table, batch: str) -> Location:
        return self.location / f"table={table.name}" / f"batch={batch}"

    def _rewrite(self, table: Table) -> dict[str, Location]:
        """In one job for all batches, unpack a table's parcels and merge its small files."""
        filled = [batch for batch, tally in self.tallies.items() if tally.counts[table.name]]
        scattered = [batch for batch in filled if self._is_scattered(table, batch)]
        batches = filled if self._in_parcels(table) or self._added[table.name] else scattered
        if not batches:
            return {}
        rows = self.read(table.name).where(F.col("batch").isin(batches))
        if scattered or self._added[table.name]:
            rows = rows.hint("rebalance", "batch").sortWithinPartitions("batch", *table.sorted_by)
        target = self.location / uuid.uuid4().hex
        advice = setting(self.spark, "spark.sql.adaptive.advisoryPartitionSizeInBytes", _MERGED)
        with explained(), advice:
            write_parquet(rows, target, "batch")
        return {batch: target / f"batch={batch}" for batch in batches}

    def _is_scattered(self, table: Table, batch: str) -> bool:
        folder = self._as_staged(table, batch)
        files = len(folder.names()) if self.layout.merges_files else 0
        return files > _FEW_FILES and folder.total_size() < files * _SMALL_FILE
