"""Spark MLlib's `OneVsRest(FMClassifier)`, on our own features, ready-made and cached."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from pyspark.ml.classification import FMClassifier, OneVsRest
from pyspark.ml.linalg import Vectors
from pyspark.sql import DataFrame, SparkSession

from benchmarks.speed.bench import CORES
from benchmarks.speed.epochs import Encoded
from benchmarks.speed.measuring import JVM, measure
from benchmarks.speed.results import Figure

STEP_SIZE = 0.03  # its default, 1, is far too large for these features
ITERATIONS = (10, 20, 30)
"""It cannot resume or report as it goes, so each number is a fit of its own."""


class Fit(NamedTuple):
    iterations: int
    seconds: Figure
    dev_classes: np.ndarray


def fits(spark: SparkSession, encoded: Encoded, factors: int) -> Iterator[Fit]:
    train, dev = (_frame(spark, encoded, examples) for examples in (encoded.train, encoded.dev))

    def fit(iterations: int) -> Fit:
        machine = FMClassifier(factorSize=factors, stepSize=STEP_SIZE, maxIter=iterations, seed=0)
        estimator, models = OneVsRest(classifier=machine, parallelism=CORES), []
        seconds = measure(lambda: models.append(estimator.fit(train)), 1, JVM)
        predicted = models[0].transform(dev).select("example", "prediction").collect()
        return Fit(iterations, seconds, np.array(sorted(predicted))[:, 1].astype(int))

    fit(1)  # warms the JVM up
    return map(fit, ITERATIONS)


def _frame(spark: SparkSession, encoded: Encoded, examples: np.ndarray) -> DataFrame:
    labels = encoded.class_of(examples).tolist()
    rows = [
        (int(example), float(label), Vectors.sparse(encoded.features, active, np.ones(len(active))))
        for example, label in zip(examples, labels, strict=True)
        for active in [encoded.features_of(example)]
    ]
    parts = spark.sparkContext.parallelize(rows, CORES)
    frame = spark.createDataFrame(parts, ["example", "label", "features"]).cache()
    frame.count()
    return frame
