"""Opens models on the driver, and lets tasks open them again from files that were sent once."""

import json
import os
from typing import NamedTuple, overload

from pyspark.sql import SparkSession

from sparkfcm.models.model import Model
from sparkfcm.spark.tables.models import fetch_model, locate, ship


class Shipped(NamedTuple):
    """All that a task's closure needs to carry of a model."""

    manifest: str

    def open(self) -> Model:
        return Model(json.loads(self.manifest), locate)


def open_model(
    spark: SparkSession, where: str | os.PathLike[str], kind: str | None = None
) -> Model:
    """Open the model at a URI, after checking that it is whole and of the right kind."""
    return Model.load(fetch_model(spark, where), kind, str(where))


@overload
def ship_model(spark: SparkSession, model: Model) -> Shipped: ...
@overload
def ship_model(spark: SparkSession, model: None) -> None: ...
def ship_model(spark: SparkSession, model: Model | None) -> Shipped | None:
    if model is None:
        return None
    for file in model.files.values():
        ship(spark, file)
    return Shipped(json.dumps(model.manifest))


def open_shipped(shipped: Shipped | None) -> Model | None:
    return None if shipped is None else shipped.open()
