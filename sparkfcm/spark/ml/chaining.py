"""How a stage that is handed an entity stage's rows finds the documents and model behind them.

As is usual in `pyspark.ml`, this is column metadata, which lasts through filters and caches. It
holds the entity model's manifest, and names temporary views of the stage's input and output.
"""

import uuid
from typing import NamedTuple

from pyspark.sql import DataFrame

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.model import EntityModel
from sparkfcm.spark.io.models import Shipped

_COLUMN, _KEY = "mention_id", "sparkfcm"


class Input(NamedTuple):
    documents: DataFrame
    entities: EntityModel | None = None
    kept: DataFrame | None = None  # the entity rows that are left, if some may have been removed

    def narrow(self, relations: DataFrame) -> DataFrame:
        """The relations between mentions that are left."""
        if self.kept is None:
            return relations
        key, columns = _document_key(self.kept, relations), relations.columns
        for end in ("subject_id", "object_id"):
            mentions = self.kept.select(*key, self.kept[_COLUMN].alias(end))
            relations = relations.join(mentions, [*key, end], "semi")
        return relations.select(columns)


def with_origin(rows: DataFrame, documents: DataFrame, model: Shipped) -> DataFrame:
    view = f"sparkfcm_{uuid.uuid4().hex}"
    rows = rows.withMetadata(_COLUMN, {_KEY: {"view": view, "model": model.manifests[0]}})
    rows.createTempView(view)
    documents.createTempView(f"{view}_documents")
    return rows


def input_of(dataset: DataFrame) -> Input:
    """If an entity stage's rows are unchanged, both models run in one pass, as in `extract`."""
    spark = dataset.sparkSession
    origin = dataset.schema[_COLUMN].metadata.get(_KEY) if _COLUMN in dataset.columns else None
    if not (origin and spark.catalog.tableExists(origin["view"])):
        return Input(dataset)
    documents = spark.table(f"{origin['view']}_documents")
    model = Shipped((origin["model"],)).open()[0]
    if dataset.sameSemantics(spark.table(origin["view"])):
        return Input(documents, model)
    key = _document_key(dataset, documents)
    if not dataset.select(key).join(documents.select(key), key, "anti").isEmpty():
        raise SparkfcmError(
            "these entities come from more than one call of `transform`; "
            "take the union of the documents instead, before the entity stage"
        )
    return Input(documents.join(dataset.select(key), key, "semi"), model, dataset)


def _document_key(*frames: DataFrame) -> list[str]:
    return ["batch", "doc_id"] if all("batch" in frame.columns for frame in frames) else ["doc_id"]
