"""Whether the cluster can run all ranks at once. Spark itself takes ten minutes to say no."""

import time
from functools import cache

from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import require_horovod
from sparkfcm.spark.internals import concurrent_tasks

# How long executors get to register after the application starts, and a lost one to be replaced.
_REGISTRATION_SECONDS = 20
_REPLACEMENT_SECONDS = 300
_LULL_SECONDS = 2


def is_local(spark: SparkSession) -> bool:
    return str(spark.sparkContext.master).partition("[")[0] == "local"


def allocates_dynamically(spark: SparkSession) -> bool:
    enabled = spark.sparkContext.getConf().get("spark.dynamicAllocation.enabled", "false")
    return enabled.strip().lower() == "true" and not is_local(spark)


def available_slots(spark: SparkSession) -> int:
    """How many tasks can run at once; at least 1, since a single task can wait for its executor."""
    return max(1, granted_slots(spark))


def granted_slots(spark: SparkSession) -> int:
    deadline = _end_of_registration(spark)
    slots = _await_slots(spark, _requested_slots(spark), deadline)
    # A standalone master may grant more than was asked for, so wait while executors keep coming.
    while True:
        more = _await_slots(spark, slots + 1, min(deadline, time.time() + _LULL_SECONDS))
        if more <= slots:
            return slots
        slots = more


def require_workers(spark: SparkSession, workers: int, *, after_loss: bool = False) -> None:
    """Refuse a training that could not start. `after_loss` waits for a new executor."""
    if workers == 1:
        return
    require_horovod()
    if allocates_dynamically(spark):
        raise SparkfcmError(
            f"{workers} workers must start together, which dynamic allocation forbids: "
            "set spark.dynamicAllocation.enabled=false, or train with --workers 1"
        )
    deadline = time.time() + _REPLACEMENT_SECONDS if after_loss else _end_of_registration(spark)
    capped = spark.sparkContext.getConf().contains("spark.cores.max")
    hoped_for = min(workers, _requested_slots(spark)) if capped else workers
    slots = _await_slots(spark, hoped_for, deadline)
    if slots < workers:
        more = (
            f"use --master local[{workers}] with spark.task.cpus=1"
            if is_local(spark)
            else "raise spark.executor.instances, spark.executor.cores or spark.cores.max"
        )
        raise SparkfcmError(
            f"{workers} workers must run at once, but Spark has task slots for {slots}: "
            f"lower --workers, or {more}"
        )


def _end_of_registration(spark: SparkSession) -> float:
    """Counted from when we first look: a context can spend long on its archives before that."""
    return _first_look(spark.sparkContext.applicationId) + _REGISTRATION_SECONDS


@cache
def _first_look(application: str) -> float:
    return time.time()


def _requested_slots(spark: SparkSession) -> int:
    conf = spark.sparkContext.getConf()
    executors = int(conf.get("spark.executor.instances", "1"))
    cores = conf.get("spark.cores.max") or executors * int(conf.get("spark.executor.cores", "1"))
    return max(1, int(int(cores) / float(conf.get("spark.task.cpus", "1"))))


def _await_slots(spark: SparkSession, wanted: int, deadline: float) -> int:
    while True:
        slots = concurrent_tasks(spark)
        if slots >= wanted or is_local(spark) or time.time() > deadline:
            return slots
        time.sleep(0.2)
