"""Extraction as DataFrames and functions see it: one table, and no files written."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Self

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.extraction.compatibility import check_models
from sparkfcm.extraction.extractor import Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.primitives.lists import runs_by
from sparkfcm.serving.calls import SCHEMAS, require_columns, rows_of
from sparkfcm.settings import ENTITIES, RELATIONS
from sparkfcm.spark.io.models import Shipped
from sparkfcm.spark.ml.params import flags_as_params
from sparkfcm.spark.pandas_codec import PandasCodec, map_in_pandas
from sparkfcm.spark.stages.extract import worker_extractor
from sparkfcm.tally import Tally

_BATCH = pa.field("batch", pa.string())


@dataclass(frozen=True)
class Extraction:
    """Gives relations if it has a relation model, else entities. It travels in closures."""

    models: Shipped
    options: ExtractOptions
    columns: list[str]
    table: str

    @classmethod
    def ship(cls, spark: SparkSession, setup: Setup) -> Self:
        check_models(*setup)
        models = Shipped.of(spark, setup.relations, setup.entities, teacher=setup.options.accurate)
        return cls(models, setup.options, setup.columns, RELATIONS if setup.relations else ENTITIES)

    def rows(self, documents: pa.RecordBatch, tally: Tally) -> Iterator[pa.RecordBatch]:
        """On an executor."""
        return rows_of(self.table, worker_extractor(self.models, self.options), documents, tally)

    def frame(self, documents: DataFrame) -> DataFrame:
        """The table, with `batch` first if the documents have one."""
        require_columns(documents.columns, self.columns)
        batched = _BATCH.name in documents.columns
        codec = PandasCodec([_BATCH.name] * batched + self.columns)
        schema = pa.schema([_BATCH] * batched + list(SCHEMAS[self.table]))

        def extract(frames: Iterable[pd.DataFrame]) -> Iterator[pa.RecordBatch]:
            rows, tally = self._rows_by_batch if batched else self.rows, Tally()
            with flags_as_params():
                for batch in codec.batches(frames):
                    yield from rows(batch, tally)

        return map_in_pandas(codec.pack(documents), extract, schema)

    def _rows_by_batch(self, documents: pa.RecordBatch, tally: Tally) -> Iterator[pa.RecordBatch]:
        for run, name in runs_by([documents], _BATCH.name):
            for rows in self.rows(run, tally):
                yield rows.add_column(0, _BATCH, pa.repeat(pa.scalar(name, _BATCH.type), len(rows)))
