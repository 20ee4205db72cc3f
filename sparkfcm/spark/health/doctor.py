"""All of `doctor`'s checks, in the order in which each builds on the last."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyspark
from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.barrier import run_ranks
from sparkfcm.spark.barrier.slots import allocates_dynamically, granted_slots
from sparkfcm.spark.health.executors import Finding, examine, probe_driver, probe_executors
from sparkfcm.training.distributed.collective import Arrays, Collective, Supervisor

_MOST_RANKS = 64
_CLUSTER = "cluster"
_NETWORK = "let the executors reach each other and the driver on any TCP port"


def check_everything(spark: SparkSession) -> list[Finding]:
    driver, slots = probe_driver(load_horovod=True), granted_slots(spark)
    findings = [_spark(spark), *examine("driver", driver, driver), _slots(spark, slots)]
    if slots:
        try:
            executors = probe_executors(spark, slots, load_horovod=True)
        except SparkfcmError as error:
            found, _, fix = str(error).rpartition("; ")
            return [*findings, Finding("executors", "python", found, fix)]
        for number, facts in enumerate(executors, start=1):
            findings += examine(f"executor {number} on {facts['host']}", facts, driver)
    if not any(finding.fix for finding in findings):
        findings.append(_allreduce(spark, min(slots, _MOST_RANKS)))
    return findings


def _spark(spark: SparkSession) -> Finding:
    found = f"Spark {spark.version}, PySpark {pyspark.__version__}"
    agree = spark.version.split(".")[:2] == pyspark.__version__.split(".")[:2]
    fix = f"unset SPARK_HOME, or install pyspark=={spark.version}"
    return Finding("driver", "spark", found, None if agree else fix)


def _slots(spark: SparkSession, slots: int) -> Finding:
    if allocates_dynamically(spark):
        fix = "to train on several workers, set spark.dynamicAllocation.enabled=false"
        return Finding(_CLUSTER, "slots", "dynamic allocation is on", fix)
    if not slots:
        fix = "free the cluster, or lower spark.executor.memory or spark.executor.cores to fit it"
        return Finding(_CLUSTER, "slots", "no executor has started", fix)
    return Finding(_CLUSTER, "slots", f"{slots} at once, on {spark.sparkContext.master}")


def _allreduce(spark: SparkSession, ranks: int) -> Finding:
    if ranks == 1:
        return Finding(_CLUSTER, "allreduce", "not tried: there is one slot")
    shards = spark.range(ranks, numPartitions=ranks)
    try:
        total = run_ranks(shards, _count_ranks, workers=ranks, on_progress=lambda _: None)["ranks"]
    except SparkfcmError as error:
        return Finding(_CLUSTER, "allreduce", str(error), _NETWORK)
    fix = None if total[0] == ranks else "run `sparkfcm setup`, and pack the environment again"
    return Finding(_CLUSTER, "allreduce", f"{total[0]} of {ranks} ranks took part", fix)


def _count_ranks(
    batches: Iterator[pa.RecordBatch], collective: Collective, supervisor: Supervisor, scratch: Path
) -> Arrays:
    ranks = np.array([sum(map(len, batches))])
    collective.allreduce(ranks)
    return {"ranks": ranks}
