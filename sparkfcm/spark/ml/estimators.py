"""The two estimators. Their Params are the flags of `train`, in camel case."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, ClassVar

from pyspark import StorageLevel
from pyspark.ml import Estimator
from pyspark.ml.param import TypeConverters
from pyspark.ml.util import DefaultParamsReadable, DefaultParamsWritable
from pyspark.sql import DataFrame

from sparkfcm.annotation import migration
from sparkfcm.documents.corpus import LAYERS, columns_for
from sparkfcm.features.mention_types import SOURCES
from sparkfcm.models.recipe import MODELS, Recipe, make_recipe
from sparkfcm.serving.arguments import require_columns
from sparkfcm.settings import RELATIONS
from sparkfcm.spark.io.tables.store import upgrade_frame
from sparkfcm.spark.ml.models import (
    EntityClassifierModel,
    RelationExtractorModel,
    TrainedModel,
    input_of,
)
from sparkfcm.spark.ml.params import HasControls, between, one_of, param
from sparkfcm.spark.stages.train import Data, Training
from sparkfcm.training.plan import Request

_RATE, _SHARE, _COUNT = between(float, 0), between(float, 0, 0.95), between(int, 1)
_TEXT, _NAMES = TypeConverters.toString, TypeConverters.toListString
_FLAG = TypeConverters.toBoolean


class _Trainer(HasControls, Estimator[Any], DefaultParamsReadable[Any], DefaultParamsWritable):
    _trains: ClassVar[type[TrainedModel]]

    devCol = param("devCol", "a boolean column, true for the documents to stop early on", _TEXT)
    workers = param("workers", "ranks to train on (default: by the data and the cluster)", _COUNT)
    vectors = param("vectors", "a spaCy pipeline or a vectors file", _TEXT)
    seed = param("seed", "decides all that is random", between(int, 0))
    features = param("features", "the set of templates: full or paper", one_of("full", "paper"))
    without = param("without", "templates to leave out", _NAMES)
    fineTune = param("fineTune", "whether to learn the training words' vectors too", _FLAG)
    loss = param("loss", "softmax, or hinge, one versus all", one_of("softmax", "hinge"))
    epochs = param("epochs", "the most epochs", _COUNT)
    patience = param("patience", "stop after this many epochs with no gain on dev data", _COUNT)
    refit = param("refit", "whether to train again with the held-out documents", _FLAG)
    rate = param("rate", "AdaGrad's rate for the linear term", _RATE)
    embeddingRate = param("embeddingRate", "the rate for the embedding term", _RATE)
    tuningRate = param("tuningRate", "the rate for the word vectors, with fineTune", _RATE)
    l2 = param("l2", "the L2 penalty on each weight that a step uses", _RATE)
    dropout = param("dropout", "the share of sparse features hidden in a step", _SHARE)
    vectorDropout = param("vectorDropout", "the share of the vectors' dimensions hidden", _SHARE)
    averaging = param("averaging", "the weight of earlier epochs in the model", _SHARE)

    def _fit(self, dataset: DataFrame) -> TrainedModel:
        documents, entities = input_of(dataset)
        require_columns(documents.columns, columns_for(LAYERS, offsets=True))
        kind = self._trains.model_class.kind
        request = Request(
            make_recipe(kind, **self._given(Recipe.model_fields)),
            entities=entities if kind == RELATIONS else None,
            **self._given(["vectors", "lexicon"]),
        )
        with _computed_once(documents), tempfile.TemporaryDirectory(prefix="sparkfcm-") as folder:
            if _has_format_1(documents):
                documents = upgrade_frame(documents)
            training = Training(request, *self._split(documents), **self._given(["workers"]))
            return self._copyValues(self._trains.of(training.run(Path(folder))))

    def _split(self, documents: DataFrame) -> tuple[Data, Data | None]:
        if not (column := self._given(["dev_col"]).get("dev_col")):
            return Data(documents), None
        is_dev = documents[column].eqNullSafe(True)
        return Data(documents.where(~is_dev)), Data(documents.where(is_dev))


class RelationExtractor(_Trainer):
    """Learns FCM, or one of its kin, from documents with `relations`.

    Straight after an entity stage, it learns from the mentions that this stage finds.
    """

    _trains = RelationExtractorModel

    model = param("model", ", ".join(MODELS), one_of(*MODELS))
    symmetric = param("symmetric", "the labels that have no direction", _NAMES)
    types = param("types", "where the mentions' types come from", one_of(*SOURCES))
    lexicon = param("lexicon", "a WordNet 3 folder or a Brown paths file, for types", _TEXT)
    maxBetween = param("maxBetween", "skip pairs with more mentions between", between(int, 0))
    typeDropout = param("typeDropout", "the share of mentions' types hidden in a step", _SHARE)
    tying = param("tying", "how much a label's two directions share", between(float, 0, 1))


class EntityClassifier(_Trainer):
    """Learns a factorization machine that finds and classifies mentions, from `mentions`."""

    _trains = EntityClassifierModel

    factors = param("factors", "the rank of the interaction term", between(int, 0, 256))
    factorRate = param("factorRate", "the rate for the interaction term", _RATE)
    unseen = param("unseen", "whether to follow the FM paper's unseen-entity protocol", _FLAG)


@contextmanager
def _computed_once(documents: DataFrame) -> Iterator[None]:
    """Training reads its input more than once, and that input may still have to be parsed."""
    if documents.storageLevel != StorageLevel.NONE:
        yield
        return
    documents.persist(StorageLevel.DISK_ONLY)
    try:
        yield
    finally:
        documents.unpersist()


def _has_format_1(documents: DataFrame) -> bool:
    if not set(migration.COLUMNS) <= set(documents.columns):
        return False
    return not documents.where(documents["format_version"] == migration.SHAPED_VERSION).isEmpty()
