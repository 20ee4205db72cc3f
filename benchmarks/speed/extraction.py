"""`extract --relations` against a `mapInArrow` stage that reads the documents and does nothing.

The session is warm, and each run has the workers index the model afresh.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import CHILD, take_turns
from benchmarks.speed.results import Result, Within
from benchmarks.speed.tables import LARGE, do_nothing, extract, open_table, session, varied_table
from sparkfcm.extraction.extractor import Setup


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    model, table = bench.model("default", "crossre"), varied_table(bench, LARGE)
    with session() as spark:
        documents = open_table(spark, table)
        frames = (
            documents.read(),
            documents.read().select(Setup(model, None).columns),
        )
        job = partial(extract, documents, model, scratch / "tables")
        idle = [partial(do_nothing, frame) for frame in frames]
        pairs = job()
        idle[0]()
        figures = take_turns([job, *idle], bench.repeats, CHILD)
    ours, whole, narrow = (figure.per(pairs, "pairs") for figure in figures)
    note = f"{pairs:,} pairs in {documents.count('documents'):,} documents, in {figures[0]}."
    yield Result("default model", ours, Within(3, 1.5), "reading the table", whole, note)
    yield Result("default model", ours, Within(), "reading only our columns", narrow)
