"""The Spark session that jobs run in."""

import logging
import os
import threading

from pyspark import SparkConf, SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession

from sparkfcm.spark import jvm

logger = logging.getLogger(__name__)


def get_session() -> SparkSession:
    """Return the running session, or start one with our defaults beneath the user's settings."""
    if SparkContext._active_spark_context is not None:
        return SparkSession.builder.getOrCreate()
    verbose = logger.isEnabledFor(logging.DEBUG)
    if SparkContext._gateway is None:
        _connect_to_jvm(verbose)
    if not verbose:  # PySpark logs a failed query as JSON, besides raising it
        for name in ("SQLQueryContextLogger", "DataFrameQueryContextLogger"):
            logging.getLogger(name).disabled = True

    conf = SparkConf()  # holds what spark-submit was given
    conf.setIfMissing("spark.master", "local[*]")
    if conf.get("spark.app.name", "pyspark-shell") == "pyspark-shell":
        conf.setAppName("sparkfcm")
    _add_defaults(conf, "spark-defaults.conf")
    if conf.get("spark.master", "").partition("[")[0] == "local":
        _add_defaults(conf, "local.conf")
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _connect_to_jvm(verbose: bool) -> None:
    """Attach to spark-submit's JVM, or else launch one whose output goes to standard error."""
    os.environ.update(jvm.launch_environment(verbose=verbose))
    reader, writer = os.pipe()
    threading.Thread(target=jvm.relay_output, args=[os.fdopen(reader, "rb")], daemon=True).start()
    with os.fdopen(writer, "wb") as output:
        gateway = launch_gateway(popen_kwargs={"stdout": output, "stderr": output})
    SparkContext._ensure_initialized(gateway=gateway)


def _add_defaults(conf: SparkConf, file_name: str) -> None:
    for line in (jvm.CONF / file_name).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            conf.setIfMissing(*line.split(maxsplit=1))
