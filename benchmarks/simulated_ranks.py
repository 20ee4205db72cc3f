"""Many ranks as threads of one process, to see how merging scales past this machine's cores."""

import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparkfcm.models.model import Model
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.training.distributed.collective import Rank, Supervisor
from sparkfcm.training.examples.stats import table_stats
from sparkfcm.training.local import task_batches
from sparkfcm.training.request import Request


class Threads:
    """A collective whose ranks meet at a barrier and read each other's arrays."""

    def __init__(self, rank: int, barrier: threading.Barrier, posted: list[np.ndarray]) -> None:
        self.rank, self.size = rank, barrier.parties
        self._barrier, self._posted = barrier, posted

    def allreduce(self, array: np.ndarray) -> None:
        self._post(array)
        if self.rank == 0:
            for other in self._posted[1:]:
                array += other
            for other in self._posted[1:]:
                other[...] = array
        self._barrier.wait()

    def allgather(self, array: np.ndarray) -> np.ndarray:
        self._post(array)
        joined = np.concatenate(self._posted)
        self._barrier.wait()
        return joined

    def _post(self, array: np.ndarray) -> None:
        self._posted[self.rank] = array
        self._barrier.wait()


def train_on_threads(
    request: Request, documents: pa.Table, folder: Path, *, dev: pa.Table | None, ranks: int
) -> Model:
    """`train_locally`, with the documents shared out by the hash of their id."""
    stats = table_stats(documents, request.recipe.kind)
    task = request.plan(stats, has_dev=dev is not None)
    barrier, posted = threading.Barrier(ranks), [np.zeros(0)] * ranks

    def share(table: pa.Table, rank: int) -> pa.Table:
        return table.filter((hash_strings(table["doc_id"].combine_chunks()) >> 8) % ranks == rank)

    def work(rank: int) -> Model:
        batches = task_batches(
            task, share(documents, rank), None if dev is None else share(dev, rank)
        )
        with tempfile.TemporaryDirectory() as scratch:
            try:
                return task.run(
                    batches, Rank(Threads(rank, barrier, posted), Supervisor(), Path(scratch))
                )
            except BaseException:
                barrier.abort()
                raise

    with ThreadPoolExecutor(ranks) as pool:
        model, *_ = pool.map(work, range(ranks))
    folder.mkdir(parents=True)
    return model.save(folder)
