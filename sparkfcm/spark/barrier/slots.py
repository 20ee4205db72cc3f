"""Whether the cluster can run all ranks at once. Spark itself takes ten minutes to say no."""

import time

from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import require_horovod

# How long executors get to register, after the application starts or one of them is lost.
_REGISTRATION_SECONDS = 20
_LULL_SECONDS = 2


def is_local(spark: SparkSession) -> bool:
    return bool(spark.sparkContext._jsc.isLocal())


def available_slots(spark: SparkSession) -> int:
    """How many tasks can run at once; at least 1, since a single task can wait for its executor."""
    start = _start_time(spark)
    slots = _await_slots(spark, _requested_slots(spark), since=start)
    # A standalone master may grant more than was asked for, so wait while executors keep coming.
    while (more := _await_slots(spark, slots + 1, since=start, at_most=_LULL_SECONDS)) > slots:
        slots = more
    return max(1, slots)


def require_workers(spark: SparkSession, workers: int, *, since: float | None = None) -> None:
    """Refuse a training that could not start. `since` is when an executor may have been lost."""
    if workers == 1:
        return
    require_horovod()
    dynamic = spark.sparkContext.getConf().get("spark.dynamicAllocation.enabled", "false")
    if dynamic.strip().lower() == "true" and not is_local(spark):
        raise SparkfcmError(
            f"{workers} workers must start together, which dynamic allocation forbids: "
            "set spark.dynamicAllocation.enabled=false, or train with --workers 1"
        )
    slots = _await_slots(spark, workers, since=since or _start_time(spark))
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


def _start_time(spark: SparkSession) -> float:
    return spark.sparkContext.startTime / 1000


def _requested_slots(spark: SparkSession) -> int:
    conf = spark.sparkContext.getConf()
    executors = int(conf.get("spark.executor.instances", "1"))
    cores = conf.get("spark.cores.max") or executors * int(conf.get("spark.executor.cores", "1"))
    return max(1, int(int(cores) / float(conf.get("spark.task.cpus", "1"))))


def _await_slots(
    spark: SparkSession, wanted: int, *, since: float, at_most: float = _REGISTRATION_SECONDS
) -> int:
    deadline = min(since + _REGISTRATION_SECONDS, time.time() + at_most)
    context = spark.sparkContext._jsc.sc()
    profile = context.resourceProfileManager().defaultResourceProfile()
    while True:
        slots = int(context.maxNumConcurrentTasks(profile))
        if slots >= wanted or is_local(spark) or time.time() > deadline:
            return slots
        time.sleep(0.2)
