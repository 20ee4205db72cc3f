"""Relations and entity classes from a large corpus, on Spark."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# ruff: noqa: F401
if TYPE_CHECKING:
    from sparkfcm.api import evaluate, load, read, train
    from sparkfcm.errors import SparkfcmError
    from sparkfcm.serving.predictor import Predictor
    from sparkfcm.spark.ml.documents import TextToDocuments, open_documents
    from sparkfcm.spark.ml.estimators import EntityClassifier, RelationExtractor
    from sparkfcm.spark.ml.function import register_function
    from sparkfcm.spark.ml.models import EntityClassifierModel, RelationExtractorModel

# Each is imported on first use, so that `--help` is instant and `load` brings in no pyspark.
_HOMES = {
    "api": ["evaluate", "load", "read", "train"],
    "errors": ["SparkfcmError"],
    "serving.predictor": ["Predictor"],
    "spark.ml.documents": ["TextToDocuments", "open_documents"],
    "spark.ml.estimators": ["EntityClassifier", "RelationExtractor"],
    "spark.ml.function": ["register_function"],
    "spark.ml.models": ["EntityClassifierModel", "RelationExtractorModel"],
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{home}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
