"""What one task of the training stage does, on an executor."""

import os
import socket
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pyarrow as pa
from pyspark import BarrierTaskContext, TaskContext

from sparkfcm.spark.barrier.link import DriverLink
from sparkfcm.training.distributed.collective import Arrays, Collective, Rank, SingleWorker
from sparkfcm.training.distributed.horovod import ContactLost, Horovod
from sparkfcm.training.distributed.private_server import Endpoint

Work = Callable[[Iterator[pa.RecordBatch], Rank], Arrays | None]

LOOPBACK = "127.0.0.1"


@dataclass(frozen=True)
class RankTask:
    """Sends its result, or its error, over the link. The task fails only if contact is lost."""

    work: Work
    workers: int
    driver: Endpoint
    local: bool

    def __call__(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        context = TaskContext.get()
        assert context is not None
        rank = context.partitionId()
        with ExitStack() as stack:
            folder = TemporaryDirectory(prefix="sparkfcm-rank-", dir=_local_disk(rank))
            scratch = Path(stack.enter_context(folder))
            link = stack.enter_context(closing(DriverLink(self.driver, rank, scratch)))
            try:
                collective = self._collective(rank, link, stack)
                result = self.work(_shard(batches), Rank(collective, link, scratch))
                if rank == 0:
                    link.send_result(result or {})
            except ContactLost:
                raise
            except Exception as error:
                # Before Horovod closes, so that the cause reaches the driver ahead of its symptoms.
                link.send_failure(error)
        return iter(())

    def _collective(self, rank: int, link: DriverLink, stack: ExitStack) -> Collective:
        if self.workers == 1 and rank == 0:
            return SingleWorker()
        tasks = BarrierTaskContext.get().getTaskInfos() if self.workers > 1 else []
        if len(tasks) != self.workers:
            raise ValueError(f"the shards must be exactly {self.workers} partitions")
        host, _, _port = tasks[rank].address.rpartition(":")
        address = LOOPBACK if self.local else socket.gethostbyname(host)
        meet = partial(link.meet, self.workers)
        return stack.enter_context(closing(Horovod(rank, self.workers, address, meet)))


def _local_disk(rank: int) -> str:
    # Spark sets this for its Python workers, and clears what a killed one leaves there.
    disks = os.environ["SPARK_LOCAL_DIRS"].split(",")
    return disks[rank % len(disks)]


def _shard(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    try:
        yield from batches
    except (OSError, EOFError, pa.ArrowInvalid) as error:
        raise ContactLost(f"the executor stopped sending the shard: {error}") from error
