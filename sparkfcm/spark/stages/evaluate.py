"""The evaluation stage: each task counts its documents' outcomes, and the driver adds them up."""

import json
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.counts import Counts
from sparkfcm.evaluation.evaluator import Evaluator
from sparkfcm.extraction.controls import Controls
from sparkfcm.extraction.vetting import PROVENANCE, Vetter
from sparkfcm.models.model import Model
from sparkfcm.spark.failures import explained
from sparkfcm.spark.stages.shipping import Shipped, open_shipped, ship_model


def evaluate_frame(
    documents: DataFrame,
    model: Model,
    entities: Model | None = None,
    controls: Controls | None = None,
) -> dict[str, Counts]:
    """Count a model's outcomes on the labelled documents, by setting.

    Of `controls`, only `type_map`, `all_pairs` and `any_parse` apply.
    """
    spark, evaluator = documents.sparkSession, Evaluator(model, entities)
    controls = controls or Controls()
    vetter = Vetter(model, entities, controls)
    count = partial(_count, ship_model(spark, model), ship_model(spark, entities), controls)
    columns = dict.fromkeys([*evaluator.columns, *PROVENANCE])
    labelled = documents.where(F.isnotnull(evaluator.label_column)).select(*columns)
    totals: dict[str, Counts] = defaultdict(Counter)
    with explained():
        for (packed,) in labelled.mapInArrow(count, "counts string").collect():
            entries, types = json.loads(packed)
            vetter.counts.update(types)
            for setting, key, number in entries:
                totals[setting][tuple(key)] += number
    if not totals:
        raise SparkfcmError(
            f"there is nothing to evaluate on: no document has `{evaluator.label_column}`"
        )
    vetter.check_types()
    return totals


def _count(
    model: Shipped, entities: Shipped | None, controls: Controls, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    models = model.open(), open_shipped(entities)
    vetter = Vetter(*models, controls)
    totals = Evaluator(*models).count(map(vetter.admit, batches))
    entries = [(setting, *entry) for setting, counts in totals.items() for entry in counts.items()]
    yield pa.record_batch({"counts": [json.dumps([entries, vetter.counts])]})
