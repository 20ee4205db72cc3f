"""A model as a SQL function."""

import os
import zlib
from collections.abc import Iterator
from typing import Any

import pandas as pd
import pyarrow as pa
from pyspark.sql import Column, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType

from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import UsageError
from sparkfcm.extraction.extractor import Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.models.model import EntityModel, StoredModel, by_kind
from sparkfcm.serving.calls import SCHEMAS, flags_as_keywords, require_columns
from sparkfcm.spark.internals import from_arrow_schema
from sparkfcm.spark.io.models import open_model
from sparkfcm.spark.ml.extraction import Extraction
from sparkfcm.spark.pandas_codec import PandasCodec
from sparkfcm.tally import Tally


@flags_as_keywords()
def register_function(
    spark: SparkSession,
    model: str | os.PathLike[str],
    entities: str | os.PathLike[str] | None = None,
    *,
    name: str | None = None,
    **options: Any,
) -> Column:
    """Register `extract_relations` or `extract_entities`, by the kind of the model at a URI.

    The function takes a document, as in `struct(*)`, and returns an array of its rows. The column
    returned here is a quicker argument: it packs just what these models read.
    """
    detector = open_model(spark, entities, EntityModel) if entities else None
    models = by_kind(open_model(spark, model, StoredModel), detector)
    extraction = Extraction.ship(spark, Setup(*models, ExtractOptions.of(**options)))
    codec = PandasCodec(extraction.columns)
    # The last field of a packed argument. Its name tells ours from one packed for other models.
    marker = f"packed_{zlib.crc32(' '.join(extraction.columns).encode()):x}"

    def extract(documents: pd.DataFrame) -> pd.Series:
        if not isinstance(documents, pd.DataFrame):
            raise UsageError("the function takes a whole document, as in struct(*)")
        if marker in documents:
            batches = codec.batches([documents.drop(columns=marker)])
        else:
            batches = iter([_as_arrow(documents, extraction.columns)])
        tally = Tally()
        with flags_as_keywords():
            found = [rows for b in batches for rows in _rows_by_document(extraction, b, tally)]
        return pd.Series(found, dtype=object)

    rows = ArrayType(from_arrow_schema(SCHEMAS[extraction.table]))
    spark.udf.register(name or f"extract_{extraction.table}", F.pandas_udf(extract, rows))  # type: ignore[call-overload]
    return F.struct(*codec.packed_columns(of_any_format=True), F.lit(True).alias(marker))


def _as_arrow(documents: pd.DataFrame, columns: list[str]) -> pa.RecordBatch:
    require_columns(documents.columns, columns)
    schema = pa.schema(map(DOCUMENTS.field, columns))
    return pa.RecordBatch.from_pandas(documents[columns], schema, preserve_index=False, nthreads=1)


def _rows_by_document(
    extraction: Extraction, documents: pa.RecordBatch, tally: Tally
) -> Iterator[list[dict[str, Any]]]:
    """Rows find their document by its id. Ids may repeat, so work on runs of distinct ones."""
    ids, start = documents["doc_id"].to_pylist(), 0
    while start < len(ids):
        found: dict[str, list[dict[str, Any]]] = {}
        while (end := start + len(found)) < len(ids) and ids[end] not in found:
            found[ids[end]] = []
        for rows in extraction.rows(documents[start:end], tally):
            for row in rows.to_pylist(maps_as_pydicts="lossy"):
                found[row["doc_id"]].append(row)
        yield from found.values()
        start = end
