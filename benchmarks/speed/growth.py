"""`extract --relations` on ten times the corpus: its time, and each process's memory."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import CHILD, DRIVER, JVM, Peaks, measure, watching_memory
from benchmarks.speed.results import Excess, Figure, Result, Within
from benchmarks.speed.tables import (
    LARGE,
    SMALL,
    WORKER_MB,
    extract,
    open_table,
    session,
    varied_table,
)
from sparkfcm.models.model import Model

# "No more memory", allowing for the allocator's noise: in MB for the driver, which grows little.
_DRIVER_GROWTH, WORKER_GROWTH = Excess(20), Within(1.1)


class Footprint(NamedTuple):
    pairs: int
    seconds: Figure
    peaks: Peaks

    def memory(self, role: str) -> Figure:
        return Figure([self.peaks[role]], "MB")


def footprint(table: Path, model: Model, output: Path, repeats: int) -> Footprint:
    """Extract with new workers. The first run counts for memory alone."""
    with session() as spark, watching_memory(own_growth=True) as peaks:
        job = partial(extract, open_table(spark, table), model, output)
        return Footprint(job(), measure(job, repeats, CHILD), peaks)


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    model = bench.model("default", "crossre")
    tables = [varied_table(bench, pairs) for pairs in (SMALL, LARGE)]
    small, large = (footprint(table, model, scratch / "tables", bench.repeats) for table in tables)
    against, note = "a tenth", f"{large.pairs:,} pairs against {small.pairs:,}."
    yield Result("time", large.seconds, Within(11), against, small.seconds, note)
    for name, role, bound in (
        ("the driver, beyond its start", DRIVER, _DRIVER_GROWTH),
        ("a worker", CHILD, WORKER_GROWTH),
        ("the JVM", JVM, Within()),  # it grows as it likes, up to its heap limit
    ):
        yield Result(f"memory of {name}", large.memory(role), bound, against, small.memory(role))
    yield Result("memory of a worker", large.memory(CHILD), Excess(WORKER_MB))
