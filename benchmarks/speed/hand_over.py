"""The extraction stage through `mapInPandas`, as it ships, against `mapInArrow`.

Both read the same columns, run the same extractor and write the same rows. The model has the
paper's templates, as the lighter the kernel, the more the hand-over shows.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import CHILD, take_turns
from benchmarks.speed.results import Result, Within
from benchmarks.speed.tables import BATCH, LARGE, open_table, session, varied_table
from sparkfcm.extraction.extractor import Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.models.model import Model
from sparkfcm.spark.io.models import Shipped
from sparkfcm.spark.io.tables.layouts import TABLES
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import Rows
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.spark.pandas_codec import PandasCodec
from sparkfcm.spark.stages.extract import worker_extractor
from sparkfcm.tally import Tally


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    model, table = bench.model("paper", "crossre"), varied_table(bench, LARGE)
    with session() as spark:
        stage = partial(_stage, open_table(spark, table), model, scratch / "tables")
        routes = [partial(stage, pandas=pandas) for pandas in (True, False)]
        if routes[0]() != routes[1]():  # also warms both up
            raise RuntimeError("the two routes gave different numbers of rows")
        ours, theirs = take_turns(routes, bench.repeats, CHILD)
    yield Result("mapInPandas", ours, Within(1.25), "mapInArrow", theirs)


def _stage(documents: Store, model: Model, output: Path, *, pandas: bool) -> Counter[str]:
    options, shipped = ExtractOptions(), Shipped.of(documents.spark, model, None)
    columns = Setup(model, None).columns
    codec, frame = PandasCodec(columns), documents.read().select(columns)

    def produce(inputs: Iterable[Any]) -> Iterator[Rows]:
        extractor = worker_extractor(shipped, options)
        for batch in codec.batches(inputs) if pandas else inputs:
            for table, rows in extractor.extract(batch, Tally(), partial=True):
                yield Rows(table, BATCH, rows)

    with writing(documents.spark, output, TABLES) as writer:
        staged = writer.stage(codec.pack(frame) if pandas else frame, produce, pandas=pandas)
        return staged.tallies[BATCH].counts
