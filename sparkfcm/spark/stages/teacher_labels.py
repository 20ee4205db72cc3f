"""The labelling stage: a sample of the corpus's sentences, which the teacher labels."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkfcm.models.model import EndToEndModel
from sparkfcm.spark.barrier import slots
from sparkfcm.spark.failures import explained
from sparkfcm.spark.internals import from_arrow_schema
from sparkfcm.spark.io.models import Shipped
from sparkfcm.spark.meter import Meter, metered
from sparkfcm.training.distillation import sample
from sparkfcm.training.distillation.labelling import TAUGHT, label

Batches = Iterable[pa.RecordBatch]

_FEWEST_DOCUMENTS = 20_000
"""Of a larger corpus only some documents are read, but never so few that long ones dominate."""


def label_frame(documents: DataFrame, size: int, model: EndToEndModel) -> pa.Table:
    """Have the model's teacher label `size` sentences, or all that there are."""
    spark = documents.sparkSession
    with explained():
        count, sentences = documents.agg(F.count("*"), F.sum(F.size("sentences"))).collect()[0]
    wanted = sample.POOL * size / max(sentences or 0, 1)
    read = min(max(wanted, _FEWEST_DOCUMENTS / max(count, 1)), 1)
    shipped = Shipped.of(spark, model, teacher=True)
    find = partial(_candidates, shipped, wanted / read)
    with explained(), metered(spark, "Labelling", min(size, sentences or 0), "sentences") as meter:
        taught = (
            documents.where(F.pmod(F.xxhash64("doc_id"), F.lit(2**31)) < read * 2**31)
            .select(*sample.COLUMNS)
            .mapInArrow(find, from_arrow_schema(sample.CANDIDATES))
            .dropDuplicates(["doc_id"])
            .orderBy(sample.PRIORITY, "doc_id")
            .limit(size)
            .repartition(slots.available_slots(spark))
            .mapInArrow(partial(_label, shipped, meter), from_arrow_schema(TAUGHT))
            .toArrow()
        )
    return taught.cast(TAUGHT)


def _candidates(shipped: Shipped, share: float, batches: Batches) -> Iterator[pa.RecordBatch]:
    return sample.candidates(shipped.open()[0], share, batches)


def _label(shipped: Shipped, meter: Meter, batches: Batches) -> Iterator[pa.RecordBatch]:
    return meter.counting(label(shipped.open()[0], batches))
