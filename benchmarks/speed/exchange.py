"""What an exchange of weights costs two Horovod ranks, and what it might cost more of them.

The extrapolation is a ceiling on the time in transit: every row is touched, and a ring allreduce
sends 2(n - 1)/n times the message from each of n ranks.
"""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyspark.sql import functions as F

from benchmarks.speed.bench import RECIPES, Bench
from benchmarks.speed.epochs import Encoded
from benchmarks.speed.measuring import seconds_of
from benchmarks.speed.results import Figure, Result
from benchmarks.speed.tables import open_table, session, stored
from sparkfcm.spark.barrier.driver import run_ranks
from sparkfcm.training.distributed.collective import Arrays, Collective, Rank, Supervisor
from sparkfcm.training.examples.split import DEV
from sparkfcm.training.examples.stats import table_stats
from sparkfcm.training.request import Request
from sparkfcm.training.task import Task

NETWORK_MB_PER_SECOND = 10e9 / 8 / 2**20
_NOTE = "Packing and allreduce are timed; unpacking and waiting for the slower rank are not."


class Metered:
    """A collective that notes the weights that each exchange sends, and the time that takes.

    An exchange first agrees on the touched rows, which takes up any wait for another rank.
    """

    def __init__(self, collective: Collective) -> None:
        self.rank, self.size = collective.rank, collective.size
        self.allgather = collective.allgather
        self.exchanges: list[np.ndarray] = []  # MB and seconds
        self._collective, self._last = collective, time.perf_counter()

    def allreduce(self, array: np.ndarray) -> None:
        self._collective.allreduce(array)
        started, self._last = self._last, time.perf_counter()
        if array.dtype == np.int32:
            self.exchanges.append(np.zeros(2))
        elif array.dtype == np.float32:
            self.exchanges[-1] += array.nbytes / 2**20, self._last - started


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    documents = bench.documents("crossre", "dev")
    table = stored(bench, "crossre-dev", documents.to_batches())
    with session() as spark:
        for name in ("paper", "default"):
            task = Request(RECIPES[name]).plan(table_stats(documents, RECIPES[name].kind))
            frame = open_table(spark, table).read().select(task.columns)
            shards = frame.withColumn(DEV, F.lit(False)).repartition(2, "doc_id")
            found = run_ranks(shards, partial(_work, task), workers=2, on_progress=dict)
            yield from _results(name, found)


def _results(name: str, found: Arrays) -> Iterator[Result]:
    sizes, seconds = found["exchanges"].T.tolist()
    whole, epoch, examples = found["totals"].tolist()
    yield Result(f"{name}: an exchange", Figure(sizes, "MB"))
    yield Result(f"{name}: an exchange of every row", Figure([whole], "MB"))
    yield Result(f"{name}: an exchange, 2 ranks, loopback", Figure(seconds), note=_NOTE)
    work = f"{name}: an epoch of {examples:,.0f} pairs a rank, with {len(sizes)} exchanges"
    yield Result(work, Figure([epoch]))
    for ranks in (8, 64):
        transit = 2 * (ranks - 1) / ranks * whole / NETWORK_MB_PER_SECOND
        yield Result(f"{name}: {ranks} ranks, 10 Gbit/s, extrapolated", Figure([transit]))


def _work(
    task: Task,
    batches: Iterator[pa.RecordBatch],
    collective: Collective,
    supervisor: Supervisor,
    scratch: Path,
) -> Arrays:
    metered = Metered(collective)
    encoded = Encoded(task, batches, Rank(metered, supervisor, scratch))
    learner = encoded.new_learner()
    learner.run_epoch(1, encoded.train)  # loads the kernels
    metered.exchanges.clear()
    epoch = seconds_of(partial(learner.run_epoch, 2, encoded.train))
    sent = (array for name, array in learner.state().items() if not name.endswith(".average"))
    totals = sum(array.nbytes for array in sent) / 2**20, epoch, len(encoded.train)
    return {"exchanges": np.array(metered.exchanges), "totals": np.array(totals)}
