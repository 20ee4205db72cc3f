"""What a job is asked to read: some files, a catalog table or a DataFrame."""

import hashlib
import json
import uuid
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, partial
from typing import Self

from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.formats.options import PARQUET, IngestOptions, table_kind
from sparkfcm.formats.sharing import likely_size
from sparkfcm.spark.io.inputs.files import InputFiles
from sparkfcm.spark.io.inputs.records import Records, file_records, frame_records, table_records
from sparkfcm.spark.io.storage import CATALOG


@dataclass(frozen=True)
class Source:
    """Use one inside `remote.steady_splits`. Nothing is read until `records` is called."""

    spark: SparkSession
    options: IngestOptions
    records: Callable[[], Records]
    inputs: Sequence[str] = ()  # as they were named, but absolute
    # Nothing tells whether the rows of a DataFrame or a catalog table are the same as before.
    fingerprint: str = field(default_factory=lambda: uuid.uuid4().hex)
    file_sizes: Mapping[str, int] | None = None  # by their names in the column `source`
    passed_over: int = 0
    size: int | None = None  # roughly, of the records' text

    @classmethod
    def find(
        cls, spark: SparkSession, inputs: Sequence[str], batch: str, options: IngestOptions
    ) -> Self:
        """Of files, folders and globs or, with the format `table`, of `catalog:NAME`."""
        options = options.for_workers()
        if options.format == "table" and any(name.startswith(CATALOG) for name in inputs):
            rows, name = _catalog_table(spark, inputs)
            return cls(spark, options, partial(table_records, rows, name, options), inputs)
        found = InputFiles.find(spark, inputs, batch)
        files = found.files
        kind = table_kind(f.name for f in files) if files and options.format == "table" else None
        options = options.for_table(kind) if kind else options
        return cls(
            spark,
            options,
            cache(partial(file_records, found, options)),
            found.patterns,
            found.fingerprint() if files else "",
            {file.name.removeprefix(found.root): file.size for file in files},
            found.passed_over,
            None if kind == PARQUET else sum(map(likely_size, files)),
        )

    @classmethod
    def of_frame(cls, documents: DataFrame, options: IngestOptions) -> Self:
        """Of a DataFrame with `doc_id`, `text` and any other fields of `jsonl`."""
        records = frame_records(documents)
        return cls(documents.sparkSession, options.for_objects().for_workers(), lambda: records)

    @property
    def has_no_files(self) -> bool:
        return self.file_sizes == {}

    def content_id(self, *, with_annotation: bool = False) -> str:
        """Changes with the files and the way that they are read. A model decides the annotation."""
        ignored = () if with_annotation else ("parse", "ner")
        reading = {k: v for k, v in self.options.settings.items() if k not in ignored}
        changed = {k: v for k, v in reading.items() if v != getattr(IngestOptions(), k)}
        described = json.dumps([self.fingerprint, changed], sort_keys=True)
        return hashlib.sha256(described.encode()).hexdigest()[:32]


def _catalog_table(spark: SparkSession, inputs: Sequence[str]) -> tuple[DataFrame, str]:
    if len(inputs) > 1:
        raise UsageError(f"a catalog table must be the only input, not one of {', '.join(inputs)}")
    name = inputs[0].removeprefix(CATALOG)
    try:
        return spark.table(name), name
    except AnalysisException as error:
        reason = str(error).strip().partition("\n")[0]
        raise SparkfcmError(f"Cannot read the catalog table {name!r}: {reason}") from None
