"""The evaluation stage: each task counts its documents' outcomes, and the driver adds them up."""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.counts import Counts
from sparkfcm.evaluation.evaluator import Evaluator
from sparkfcm.evaluation.mistakes import most_confident
from sparkfcm.evaluation.report import SIGNATURE
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.models import Shipped
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.meter import Meter, metered


def evaluate_frame(
    documents: DataFrame, evaluator: Evaluator, expected: int | None = None
) -> dict[str, Counts]:
    """Do `evaluator.count` on the executors. About `expected` documents are labelled."""
    spark = documents.sparkSession
    models = Shipped.of(
        spark, evaluator.model, evaluator.entities, teacher=evaluator.options.accurate
    )
    labelled = documents.dropna("all", subset=evaluator.label_columns).select(*evaluator.columns)
    with explained(), metered(spark, "Evaluating", expected) as meter:
        count = partial(_count, models, evaluator.options, evaluator.keep, meter)
        results = labelled.mapInArrow(count, "result binary").collect()

    totals: dict[str, Counts] = defaultdict(Counter)
    worst = evaluator.mistakes
    for (packed,) in results:
        counted, tally, mistakes = pickle.loads(packed)
        evaluator.tally.add(tally)
        for setting, counts in counted.items():
            totals[setting].update(counts)
        for setting, listed in mistakes.items():
            worst[setting] = most_confident(worst[setting] + listed, evaluator.keep)
    return totals


def _count(
    models: Shipped,
    options: ExtractOptions,
    keep: int,
    meter: Meter,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    model, entities = models.open()
    evaluator = Evaluator(model, entities, options, keep=keep)
    totals = evaluator.count(meter.counting(batches))
    yield pa.record_batch({"result": [pickle.dumps((totals, evaluator.tally, evaluator.mistakes))]})


_LARGEST_REPORT = 64 * 2**20


def check_report_output(spark: SparkSession, where: str) -> Location:
    """Call it before evaluating, too."""
    with explained():
        file = Location.of(spark, where)
        if file.exists() and not _is_report(file):
            raise SparkfcmError(
                f"{file} exists and is not a sparkfcm report, so it will not be replaced. "
                "Give --report the name of a new file."
            )
        return file


def publish_report(spark: SparkSession, page: str, where: str) -> Location:
    file = check_report_output(spark, where)
    with explained():
        file.write_whole(page.encode(errors="replace"))
    return file


def _is_report(file: Location) -> bool:
    readable = not file.is_folder() and file.size() <= _LARGEST_REPORT
    return readable and file.read_bytes().startswith(SIGNATURE.encode())
