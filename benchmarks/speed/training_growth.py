"""`train relations` on two workers: their memory with full tables, and on ten times the pairs.

The default model fills all its tables on two million varied pairs. Growth is measured with a light
model whose tables are small, so that anything held for each example would show.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed.bench import RECIPES, Bench
from benchmarks.speed.growth import WORKER_GROWTH
from benchmarks.speed.results import Excess, Figure, Result, Within
from benchmarks.speed.tables import WORKER_MB
from benchmarks.speed.workers import PAIRS, labelled_table, train
from sparkfcm.models.recipe import make_recipe
from sparkfcm.settings import ENTITIES, RELATIONS


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    tenth, whole = (labelled_table(bench, pairs) for pairs in (PAIRS, 10 * PAIRS))
    light = make_recipe(RELATIONS, model="head-only", epochs=1)
    small, large = (train(bench, light, table, 2, scratch).job for table in (tenth, whole))
    yield Result("time", large, Within(11), "a tenth", small)
    yield Result("memory of a worker", _memory(large), WORKER_GROWTH, "a tenth", _memory(small))
    for name in ("default", ENTITIES):
        job = train(bench, RECIPES[name].replace(epochs=1), tenth, 2, scratch).job
        yield Result(f"memory of a worker, {name} model", _memory(job), Excess(WORKER_MB))


def _memory(job: Figure) -> Figure:
    return Figure([job.peak_mb], "MB")
