"""The ways to a DataFrame of documents: from text, and from a stored table."""

import os
from collections.abc import Sequence

from pyspark.ml import Transformer
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.spark.io.tables.layouts import DOCS
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.ml.params import Stage, column_param
from sparkfcm.spark.stages.ingest import annotate_frame


class TextToDocuments(
    Stage,
    Transformer,
    DefaultParamsReadable["TextToDocuments"],
    DefaultParamsWritable,
    settings=IngestOptions.offered(),
):
    """Turns rows with an id, a text and any other fields of `jsonl` into documents."""

    idCol = column_param("idCol", "the column of ids (default: doc_id)")
    textCol = column_param("textCol", "the column of texts (default: text)")

    def _transform(self, dataset: DataFrame) -> DataFrame:
        given = self._given(["id_col", "text_col"])
        sources = {"doc_id": given.get("id_col", "doc_id"), "text": given.get("text_col", "text")}
        if missing := set(sources.values()) - set(dataset.columns):
            raise SparkfcmError(
                f"the DataFrame has no column {min(missing)!r}; set idCol and textCol to two of "
                f"{', '.join(dataset.columns)}"
            )
        records = dataset.withColumns({name: dataset[source] for name, source in sources.items()})
        options = IngestOptions(**self._given(IngestOptions.offered()))
        return annotate_frame(records, options)


def open_documents(
    spark: SparkSession, where: str | os.PathLike[str], batches: Sequence[str] | None = None
) -> DataFrame:
    """The finished batches of what `ingest` wrote, or some of them."""
    return Store.open(spark, where, DOCS).select(batches).read()
