"""The extraction stage: one `mapInPandas` over the documents, with no shuffle."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache, partial

import pandas as pd

from sparkfcm.extraction.extractor import Controls, Extractor, columns_needed
from sparkfcm.models.model import Model
from sparkfcm.primitives.lists import runs_by
from sparkfcm.spark.stages.shipping import Shipped, open_shipped, ship_model
from sparkfcm.spark.stages.wire import Wire
from sparkfcm.spark.tables.layouts import TABLES
from sparkfcm.spark.tables.records import Record
from sparkfcm.spark.tables.store import Store
from sparkfcm.spark.tables.stream import Rows, Tally
from sparkfcm.spark.tables.writer import writing


def extract_tables(
    documents: Store,
    output: str,
    relations: Model | None,
    entities: Model | None,
    controls: Controls,
    *,
    force: bool = False,
) -> list[Record]:
    """Extract from the batches that are new or changed, and publish each whole."""
    spark = documents.spark
    wire = Wire(["batch", *columns_needed(relations, entities, controls)])
    shipped = ship_model(spark, relations), ship_model(spark, entities)
    models = {role: m.id for role, m in (("relations", relations), ("entities", entities)) if m}
    with writing(spark, output, TABLES) as writer:
        done = {record.input_fingerprint for record in writer.records.values() if not force}
        documents = documents.select(
            [b for b, r in documents.records.items() if r.content_id not in done]
        )
        produce = partial(_produce, wire, *shipped, controls)
        staged = writer.stage(wire.pack(documents.read()), produce, pandas=True)
        return [
            writer.publish(
                staged,
                batch,
                input_fingerprint=record.content_id,
                settings=asdict(controls),
                models=models,
            )
            for batch, record in documents.records.items()
        ]


@lru_cache(maxsize=1)
def worker_extractor(
    relations: Shipped | None, entities: Shipped | None, controls: Controls
) -> Extractor:
    """A Python worker keeps its extractor, and so its cache, from task to task."""
    return Extractor(open_shipped(relations), open_shipped(entities), controls)


def _produce(
    wire: Wire,
    relations: Shipped | None,
    entities: Shipped | None,
    controls: Controls,
    frames: Iterable[pd.DataFrame],
) -> Iterator[Rows | Tally]:
    extractor = worker_extractor(relations, entities, controls)
    for documents, batch in runs_by(map(wire.unpack, frames), "batch"):
        counts: Counter[str] = Counter()
        for table, rows in extractor.extract(documents, counts):
            yield Rows(table, batch, rows)
        yield Tally(batch, counts)
