"""Starts the ranks, watches them, and starts them again when one is lost."""

import logging
import re
import secrets
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future, wait
from contextlib import ExitStack, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pyspark import InheritableThread
from pyspark.sql import DataFrame, SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.barrier.link import Inbox
from sparkfcm.spark.barrier.rank import LOOPBACK, RankTask, Work
from sparkfcm.spark.barrier.slots import is_local, require_workers
from sparkfcm.spark.failures import explained
from sparkfcm.training.distributed.collective import Arrays
from sparkfcm.training.distributed.private_server import Endpoint, serve

logger = logging.getLogger(__name__)

_ATTEMPTS = 4
_WATCH_SECONDS = 0.05

OnProgress = Callable[[Mapping[str, Any]], None]


class _RankLost(Exception):
    """The attempt failed through no fault of the work, so another may succeed."""


def run_ranks(
    shards: DataFrame,
    work: Work,
    *,
    workers: int,
    on_progress: OnProgress,
    checkpoints: Path | None = None,
    frozen_after: float = 120,
) -> Arrays:
    """Run `work` on each of the `workers` partitions of `shards`, and return rank 0's result.

    `on_progress` is called on this thread; after a fault it may hear of an epoch again.
    `checkpoints` is a folder on the driver for this one training, which the caller removes.
    A rank whose process gives no sign of life for `frozen_after` seconds counts as lost.
    """
    spark = shards.sparkSession
    require_workers(spark, workers)
    with explained(), ExitStack() as stack:
        folder = checkpoints or Path(stack.enter_context(TemporaryDirectory(prefix="sparkfcm-")))
        folder.mkdir(parents=True, exist_ok=True)
        for attempt in range(_ATTEMPTS):
            if attempt:
                require_workers(spark, workers, after_loss=True)
            with _open_inbox(spark, folder) as (inbox, endpoint):
                task = RankTask(work, workers, endpoint, is_local(spark))
                # A lone rank needs no barrier, and so runs under dynamic allocation too.
                stage = shards.mapInArrow(task, "unused int", barrier=workers > 1)
                try:
                    with _running(stage) as job:
                        return _watch(job, inbox, on_progress, frozen_after)
                except _RankLost as lost:
                    logger.warning("Lost a worker: %s", lost)
                    last_loss = lost
    raise SparkfcmError(
        f"training lost a worker {_ATTEMPTS} times (last: {last_loss}). If it ran "
        "out of memory, raise spark.executor.memoryOverhead; the executors' logs say more"
    ) from last_loss


@contextmanager
def _open_inbox(spark: SparkSession, folder: Path) -> Iterator[tuple[Inbox, Endpoint]]:
    conf = spark.sparkContext.getConf()
    host = bind_address = LOOPBACK
    if not is_local(spark):
        host = conf.get("spark.driver.host", LOOPBACK)
        bind_address = conf.get("spark.driver.bindAddress", host)
    with TemporaryDirectory(prefix="incoming-", dir=folder, ignore_cleanup_errors=True) as incoming:
        inbox = Inbox(folder, Path(incoming))
        with serve(inbox, bind_address) as endpoint:
            yield inbox, endpoint._replace(host=host)


@contextmanager
def _running(stage: DataFrame) -> Iterator[Future[Any]]:
    """Run `stage` in the background, and cancel it on leaving early, as Ctrl-C does."""
    context = stage.sparkSession.sparkContext
    tag = f"sparkfcm-ranks-{secrets.token_hex(8)}"
    job: Future[Any] = Future()

    def run() -> None:
        try:
            context.addJobTag(tag)
            job.set_result(stage.collect())
        except Exception as error:
            job.set_exception(error)

    InheritableThread(run, session=stage.sparkSession, daemon=True).start()
    try:
        yield job
    finally:
        while not job.done():  # A query is several jobs, and a cancel may fall between two.
            context.cancelJobsWithTag(tag)
            wait([job], _WATCH_SECONDS)


def _watch(job: Future[Any], inbox: Inbox, on_progress: OnProgress, frozen_after: float) -> Arrays:
    ended = False
    while not ended:
        ended = bool(wait([job], _WATCH_SECONDS).done)
        while not inbox.progress.empty():
            on_progress(inbox.progress.get())
        if inbox.failures:
            raise inbox.failures[0]
        if not ended and (frozen := inbox.silent_ranks(frozen_after)):
            raise _RankLost(f"rank {frozen[0]} gave no sign of life for {frozen_after:g} seconds")
    if (result := inbox.result()) is not None:
        return result
    error = job.exception()
    if error is None:  # Spark drops a stage whose input it knows to be empty.
        raise SparkfcmError("there is nothing to train on: the input has no rows")
    text = str(error)
    if "SPARK_JOB_CANCELLED" in text or not (inbox.started or "barrier ResultStage" in text):
        raise error
    raise _RankLost(_reason(text)) from error


def _reason(trace: str) -> str:
    """The sentence of a Spark failure that says what happened to the task."""
    for sign in ("ContactLost: ", "Reason: ", "Exception: (?!Job aborted)"):
        if found := re.search(rf"{sign}(.+?)(?:\. |\.?$)", trace, re.MULTILINE):
            return found[1]
    return trace.partition("\n")[0]
