"""The evaluation stage: each task counts its documents' outcomes, and the driver adds them up."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial
from typing import NamedTuple

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.counts import Counts
from sparkfcm.evaluation.evaluator import Evaluator
from sparkfcm.evaluation.mistakes import Mistake, Word, most_confident
from sparkfcm.evaluation.report import SIGNATURE
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.models.model import EntityModel, Model
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.models import Shipped, open_shipped, ship_model
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.meter import Meter, metered


class Evaluation(NamedTuple):
    """Both are by setting."""

    counts: dict[str, Counts]
    mistakes: dict[str, list[Mistake]]


def evaluate_frame(
    documents: DataFrame,
    model: Model,
    entities: EntityModel | None = None,
    options: ExtractOptions | None = None,
    *,
    keep: int = 0,
    expected: int | None = None,
) -> Evaluation:
    """Count a model's outcomes on the labelled documents, of which about `expected` are there.

    `keep` is `Evaluator`'s.
    """
    spark, options = documents.sparkSession, options or ExtractOptions()
    evaluator = Evaluator(model, entities, options)
    shipped = ship_model(spark, model), ship_model(spark, entities)
    labelled = documents.where(F.isnotnull(evaluator.label_column)).select(*evaluator.columns)
    with explained(), metered(spark, "Evaluating", expected) as meter:
        count = partial(_count, *shipped, options, keep, meter)
        results = labelled.mapInArrow(count, "result string").collect()

    totals: dict[str, Counts] = defaultdict(Counter)
    worst: dict[str, list[Mistake]] = defaultdict(list)
    for (packed,) in results:
        entries, types, mistakes = json.loads(packed)
        evaluator.type_counts.update(types)
        for setting, key, number in entries:
            totals[setting][tuple(key)] += number
        for setting, listed in mistakes.items():
            new = [
                Mistake._make([*facts, list(map(Word._make, words))]) for *facts, words in listed
            ]
            worst[setting] = most_confident(worst[setting] + new, keep)
    if not totals:
        raise SparkfcmError(
            f"there is nothing to evaluate on: no document has `{evaluator.label_column}`"
        )
    evaluator.check_types()
    return Evaluation(totals, worst)


def _count(
    model: Shipped[Model],
    entities: Shipped[EntityModel] | None,
    options: ExtractOptions,
    keep: int,
    meter: Meter,
    batches: Iterable[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    evaluator = Evaluator(model.open(), open_shipped(entities), options, keep=keep)
    totals = evaluator.count(meter.counting(batches))
    entries = [(setting, *entry) for setting, counts in totals.items() for entry in counts.items()]
    result = json.dumps([entries, evaluator.type_counts, evaluator.mistakes])
    yield pa.record_batch({"result": [result]})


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
