"""Trained models as pipeline stages."""

import os
import shutil
import tempfile
import weakref
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Self

from pyspark import ml
from pyspark.ml.util import (
    DefaultParamsReadable,
    DefaultParamsReader,
    DefaultParamsWriter,
    MLWritable,
)
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.extraction.extractor import Setup
from sparkfcm.models.model import EntityModel, M, Model, RelationModel
from sparkfcm.spark.io.models import Shipped, open_model, publish_model
from sparkfcm.spark.io.storage import file_system, hadoop_package
from sparkfcm.spark.ml.chaining import input_of, with_origin
from sparkfcm.spark.ml.extraction import Extraction
from sparkfcm.spark.ml.params import HasExtractOptions, flags_as_params


def private_copy(model: M) -> M:
    """A copy on the driver's disk that lasts as long as it is used, whatever befalls the first."""
    folder = Path(tempfile.mkdtemp(prefix="sparkfcm-model-"))
    for file in model.files.values():
        shutil.copyfile(file, folder / file.name)
    model.manifest.write(folder)
    copy = model.open(model.manifest, folder.joinpath)
    weakref.finalize(copy, shutil.rmtree, folder, ignore_errors=True)
    return copy


class TrainedModel(HasExtractOptions, ml.Model, DefaultParamsReadable[Any], MLWritable):
    model_class: ClassVar[type[Model]]
    _model: Model

    @classmethod
    def open(cls, spark: SparkSession, where: str | os.PathLike[str], **params: Any) -> Self:
        """The model that `train` or `publish` wrote at a URI."""
        return cls.of(open_model(spark, where, cls.model_class)).setParams(**params)

    @classmethod
    def of(cls, model: Model) -> Self:
        stage = cls()
        stage._model = private_copy(model)
        return stage

    @property
    def manifest(self) -> Mapping[str, Any]:
        """Its id, labels, settings and scores."""
        return self._model.manifest.as_stored()

    def publish(self, where: str | os.PathLike[str]) -> None:
        """Store the model as `train` does, for the jobs and for `sparkfcm.load`."""
        publish_model(SparkSession.active(), self._model.files["weights"].parent, where)

    def write(self) -> "_Writer":
        return _Writer(self)

    @classmethod
    def read(cls) -> "_Reader":
        return _Reader(cls)


class EntityClassifierModel(TrainedModel):
    """Transforms documents into the `entities` table."""

    model_class = EntityModel
    _model: EntityModel

    @flags_as_params()
    def _transform(self, dataset: DataFrame) -> DataFrame:
        spark, documents = dataset.sparkSession, input_of(dataset).documents
        extraction = Extraction.ship(spark, Setup(None, self._model, self._options()))
        return with_origin(extraction.frame(documents), documents, Shipped.of(spark, self._model))


class RelationExtractorModel(TrainedModel):
    """Transforms documents, or the output of an entity stage, into the `relations` table."""

    model_class = RelationModel
    _model: RelationModel

    @flags_as_params()
    def _transform(self, dataset: DataFrame) -> DataFrame:
        spark, given = dataset.sparkSession, input_of(dataset)
        extraction = Extraction.ship(spark, Setup(self._model, given.entities, self._options()))
        return given.narrow(extraction.frame(given.documents))


class _Writer(DefaultParamsWriter):
    instance: TrainedModel

    def saveImpl(self, path: str) -> None:
        super().saveImpl(path)
        self.instance.publish(_model_folder(self.sparkSession, path))


class _Reader(DefaultParamsReader[Any]):
    def load(self, path: str) -> TrainedModel:
        metadata = self.loadMetadata(path, self.sparkSession)
        stage: TrainedModel = self.cls.open(  # type: ignore[attr-defined]
            self.sparkSession, _model_folder(self.sparkSession, path)
        )
        self.getAndSetParams(stage._resetUid(metadata["uid"]), metadata)
        return stage


def _model_folder(spark: SparkSession, path: str) -> str:
    """Beside Spark's metadata, for which a plain path is on the cluster's default file system."""
    folder = hadoop_package(spark).Path(path, "model")
    return str(file_system(spark, folder).makeQualified(folder).toString())
