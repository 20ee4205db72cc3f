"""Compares each executor with the driver: all of `doctor`'s checks, and a few before training."""

import re
from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyspark
from py4j.protocol import Py4JJavaError
from pyspark import cloudpickle
from pyspark.errors import PySparkException
from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import DEFAULT_PIPELINE, HOROVOD_BUILD
from sparkfcm.spark.barrier.driver import run_ranks
from sparkfcm.spark.barrier.slots import allocates_dynamically, granted_slots
from sparkfcm.spark.health import probe as probe_module
from sparkfcm.spark.health.probe import LIBRARIES, probe
from sparkfcm.training.distributed.collective import Arrays, Rank

_MOST_RANKS = 64
_CLUSTER = "cluster"
_NETWORK = "let the executors reach each other and the driver on any TCP port"
Facts = Mapping[str, Any]

SHIP_IT = (
    "run `sparkfcm pack --output environment.tar.gz`, and submit with "
    "--archives environment.tar.gz#environment --conf spark.pyspark.python=./environment/bin/python"
)
_DISTRIBUTIONS = (*LIBRARIES, "spacy", DEFAULT_PIPELINE, "horovod")
_NO_PYTHON = r"Cannot run program.*|Python in worker has different version.*?(?=, PySpark|$)"


class Finding(NamedTuple):
    place: str
    check: str
    found: str
    fix: str | None = None  # None if all is well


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


def _count_ranks(batches: Iterator[pa.RecordBatch], rank: Rank) -> Arrays:
    ranks = np.array([sum(map(len, batches))])
    rank.collective.allreduce(ranks)
    return {"ranks": ranks}


def probe_driver(*, load_horovod: bool) -> Facts:
    return probe(_DISTRIBUTIONS, load_horovod=load_horovod)


def probe_executors(spark: SparkSession, slots: int, *, load_horovod: bool) -> list[Facts]:
    """One answer for each executor. A barrier stage that fills every slot misses none."""
    cloudpickle.register_pickle_by_value(probe_module)
    ask = partial(probe, _DISTRIBUTIONS, load_horovod=load_horovod)
    tasks = spark.sparkContext.parallelize(range(slots), slots)
    stage = tasks if slots == 1 or allocates_dynamically(spark) else tasks.barrier()
    try:
        answers = stage.mapPartitions(lambda _: [ask()]).collect()
    except (PySparkException, Py4JJavaError) as failure:
        if cause := re.search(_NO_PYTHON, str(failure), re.MULTILINE):
            raise SparkfcmError(
                f"the executors have no usable Python ({cause[0]}); {SHIP_IT}"
            ) from None
        raise
    return list({(facts["host"], facts["parent"]): facts for facts in answers}.values())


def require_executors(spark: SparkSession, slots: int) -> None:
    """Stop unless the executors can run this driver's code."""
    driver = probe_driver(load_horovod=False)
    for facts in probe_executors(spark, slots, load_horovod=False):
        place = f"an executor on {facts['host']}"
        for finding in (_package(place, facts, driver, SHIP_IT), _cache(place, facts)):
            if finding.fix:
                raise SparkfcmError(f"{place}: {finding.found}; {finding.fix}")


def examine(place: str, facts: Facts, driver: Facts) -> Iterator[Finding]:
    """The driver's own facts are examined against themselves."""
    fix = "run `sparkfcm setup`" if facts is driver else SHIP_IT
    yield Finding(place, "python", facts["python"])
    yield _package(place, facts, driver, fix)
    yield _versions(place, "libraries", LIBRARIES, facts, driver, fix)
    yield _versions(place, "spacy", ("spacy", DEFAULT_PIPELINE), facts, driver, fix)
    if fault := facts["horovod"]:
        yield Finding(place, "horovod", f"Horovod does not load ({fault})", fix)
    elif (build := facts["versions"].get("horovod")) != HOROVOD_BUILD:
        yield Finding(place, "horovod", f"Horovod {build} may use the wrong network interface", fix)
    else:
        yield Finding(place, "horovod", f"{build}: the native library loads, with Gloo")
    if facts["source"]:
        yield _cache(place, facts)


def _package(place: str, facts: Facts, driver: Facts, fix: str) -> Finding:
    if facts["source"] is None:
        return Finding(place, "package", f"Python {facts['python']} has no sparkfcm", fix)
    if facts["source"] != driver["source"]:
        return Finding(place, "package", "its sparkfcm is not the driver's", fix)
    return Finding(place, "package", f"sparkfcm, source {facts['source']}")


def _versions(
    place: str, check: str, names: tuple[str, ...], facts: Facts, driver: Facts, fix: str
) -> Finding:
    found, wanted = facts["versions"], driver["versions"]
    for name in names:
        if name not in found:
            return Finding(place, check, f"{name} is not installed", fix)
        if found[name] != wanted.get(name, found[name]):
            differs = f"{name} is {found[name]}, and the driver's is {wanted[name]}"
            return Finding(place, check, differs, fix)
    return Finding(place, check, ", ".join(f"{name} {found[name]}" for name in names))


def _cache(place: str, facts: Facts) -> Finding:
    if fault := facts["cache"]:
        fix = "set SPARKFCM_CACHE (for executors, spark.executorEnv.SPARKFCM_CACHE) to a folder"
        return Finding(place, "cache", f"the cache is not writable ({fault})", fix)
    return Finding(place, "cache", "writable")
