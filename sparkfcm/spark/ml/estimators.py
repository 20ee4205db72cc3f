"""The two estimators. Their Params are the flags of `train`, in camel case."""

import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any, ClassVar, cast

from pyspark import StorageLevel
from pyspark.ml import Estimator
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from sparkfcm.annotation import migration
from sparkfcm.documents.batch import LAYERS, columns_for
from sparkfcm.models.model import Model
from sparkfcm.serving.calls import require_columns
from sparkfcm.settings import ENTITIES, ON_SPARK, RELATIONS, TrainingOptions
from sparkfcm.spark.io.frames import widened_frame
from sparkfcm.spark.io.tables.store import upgrade_frame
from sparkfcm.spark.ml.chaining import input_of
from sparkfcm.spark.ml.models import (
    EntityClassifierModel,
    RelationExtractorModel,
    TrainedModel,
)
from sparkfcm.spark.ml.params import HasExtractOptions, column_param, flags_as_params
from sparkfcm.spark.stages.train import Data, Training
from sparkfcm.training.request import Request


class _Trainer(
    HasExtractOptions, Estimator[Any], DefaultParamsReadable[Any], DefaultParamsWritable
):
    _trains: ClassVar[type[TrainedModel]]

    devCol = column_param("devCol", "a boolean column, true for the documents to stop early on")

    @flags_as_params()
    def _fit(self, dataset: DataFrame) -> TrainedModel:
        documents, entities, _ = input_of(dataset)
        require_columns(documents.columns, columns_for(LAYERS, offsets=True))
        kind = self._trains.model_class.kind
        options = TrainingOptions(kind=kind, **self._given(TrainingOptions.model_fields))
        request = Request.of(options, entities if kind == RELATIONS else None)
        with ExitStack() as stack, tempfile.TemporaryDirectory(prefix="sparkfcm-") as folder:
            # Training reads its input more than once, and that input may still have to be parsed.
            if documents.storageLevel == StorageLevel.NONE:
                stack.callback(documents.persist(StorageLevel.DISK_ONLY).unpersist)
            documents = widened_frame(documents)
            if _has_format_1(documents):
                documents = upgrade_frame(documents)
            training = Training(request, *self._split(documents), options.workers)
            return self._copyValues(self._trains.of(cast(Model, training.run(Path(folder)))))

    def _split(self, documents: DataFrame) -> tuple[Data, Data | None]:
        if not (column := self._given(["dev_col"]).get("dev_col")):
            return Data(documents), None
        is_dev = documents[column].eqNullSafe(True)
        return Data(documents.where(~is_dev)), Data(documents.where(is_dev))


class RelationExtractor(_Trainer, settings=TrainingOptions.offered(RELATIONS, ON_SPARK)):
    """Learns FCM, or one of its kin, from documents with `relations`.

    Straight after an entity stage, it learns from the mentions that this stage finds.
    """

    _trains = RelationExtractorModel


class EntityClassifier(_Trainer, settings=TrainingOptions.offered(ENTITIES, ON_SPARK)):
    """Learns a factorization machine that finds and classifies mentions, from `mentions`."""

    _trains = EntityClassifierModel


def _has_format_1(documents: DataFrame) -> bool:
    if not set(migration.COLUMNS) <= set(documents.columns):
        return False
    return not documents.where(documents["format_version"] == migration.SHAPED_VERSION).isEmpty()
