"""Each way to run a model, and each job without a work of its own, on a warm session.

The documents are SemEval's, with metadata. They have one pair each, so that the cost of a document
shows, where the other works show that of a pair.
"""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import DataFrame

import sparkfcm
from benchmarks.scaling_up import copies_for, varied_copies
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import CHILD, DRIVER, measure
from benchmarks.speed.results import Figure, Result, Within
from benchmarks.speed.tables import do_nothing, extract, open_table, session, stored
from sparkfcm.evaluation.evaluator import Evaluator
from sparkfcm.models.model import Model
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.stages.evaluate import evaluate_frame
from sparkfcm.spark.stages.featurize import featurize_store

SIZES = {"small": 20, "large": 100_000}
"""Documents."""

Action = Callable[[], object]


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    folder, semeval = bench.model_folder("default", "semeval"), bench.documents("semeval", "test")
    for size, wanted in SIZES.items():
        documents = _with_metadata(semeval[:wanted])
        copies = copies_for(documents, bench.scaled(wanted))
        table = stored(bench, f"semeval-{size}", varied_copies(documents, copies, share=0.2))
        with session() as spark:
            store = open_table(spark, table)
            idle = _warm(partial(do_nothing, store.read()), bench.repeats, CHILD)
            note = f"{size}: {store.count('documents'):,} documents."
            for name, action in _on_spark(store, folder, scratch).items():
                ours = _warm(action, bench.repeats, CHILD)
                yield Result(f"{size}: {name}", ours, Within(), "reading the table", idle, note)
        score = partial(sparkfcm.load(folder).relations, pq.read_table(table))
        yield Result(f"{size}: load(...).relations, one core", _warm(score, bench.repeats, DRIVER))


def _on_spark(store: Store, folder: Path, scratch: Path) -> dict[str, Action]:
    spark, model, documents = store.spark, Model.load(folder), store.read()
    stage = sparkfcm.RelationExtractorModel.open(spark, folder)
    documents.createOrReplaceTempView("whole")
    packed = sparkfcm.register_function(spark, folder)
    documents.withColumn("document", packed).createOrReplaceTempView("packed")
    query = "SELECT inline(extract_relations({})) FROM {}".format
    return {
        "extract": partial(extract, store, model, scratch / "tables"),
        "transform": lambda: _discard(stage.transform(documents)),
        "SQL function, packed": lambda: _discard(spark.sql(query("document", "packed"))),
        "SQL function, struct(*)": lambda: _discard(spark.sql(query("struct(*)", "whole"))),
        "featurize": partial(featurize_store, store, str(scratch / "pairs")),
        "evaluate": partial(evaluate_frame, documents, Evaluator(model)),
    }


def _with_metadata(documents: pa.Table) -> pa.Table:
    field, ids = documents.field("metadata"), documents["doc_id"].to_pylist()
    maps = pa.array([{"url": f"https://example.org/{n}", "year": "2010"} for n in ids], field.type)
    return documents.set_column(documents.column_names.index(field.name), field, maps)


def _warm(action: Action, repeats: int, role: str) -> Figure:
    action()
    return measure(action, repeats, role)


def _discard(rows: DataFrame) -> None:
    rows.write.format("noop").mode("overwrite").save()
