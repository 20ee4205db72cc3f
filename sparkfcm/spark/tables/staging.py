"""Rows that are written, and that no reader sees yet."""

import uuid
from collections import defaultdict
from dataclasses import dataclass, field

from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparkfcm.spark.failures import explained
from sparkfcm.spark.storage import Location
from sparkfcm.spark.tables.frames import read_files
from sparkfcm.spark.tables.layouts import Layout, Table
from sparkfcm.spark.tables.stream import Counts, borrowed_columns


@dataclass
class Staged:
    """What one stage wrote, for any number of batches."""

    spark: SparkSession
    layout: Layout
    location: Location
    counts: Counts
    """By batch: each table's rows under its name, and the tallies. What is absent counts 0."""
    started: float
    _added: dict[str, list[DataFrame]] = field(default_factory=lambda: defaultdict(list))
    _projected: dict[str, Location] = field(default_factory=dict)

    def read(self, name: str | None = None) -> DataFrame:
        """The staged rows of a table, with `batch`: to look at before deciding to publish."""
        table = self.layout.table(name)
        base = self.location / f"table={table.name}"
        folders = [base / batch for batch in base.names()]
        stream = read_files(self.spark, self.layout.main.schema, base, folders)
        carriers = borrowed_columns(self.layout, table.name).items()
        rows = stream.select("batch", *(F.col(carrier).alias(name) for name, carrier in carriers))
        for added in self._added[table.name]:
            rows = rows.unionByName(added)
        return rows

    def add(self, name: str, rows: DataFrame) -> None:
        """Before publishing, add rows with a `batch` column to a table other than the main one.

        They are not counted: add their number to `counts`.
        """
        self._added[name].append(rows)

    def final_folder(self, table: Table, batch: str) -> Location:
        """The folder of a batch's finished files, which is missing if there are no rows."""
        base = self.location / f"table={table.name}"
        if table != self.layout.main and (self._added[table.name] or base.exists()):
            if table.name not in self._projected:
                projected = self.location / uuid.uuid4().hex
                with explained():
                    self.read(table.name).write.partitionBy("batch").parquet(projected.uri)
                self._projected[table.name] = projected
            base = self._projected[table.name]
        return base / f"batch={batch}"
