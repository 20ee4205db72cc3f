"""The Spark session that jobs run in."""

import logging
import os
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psutil
from pyspark import SparkConf, SparkContext
from pyspark.sql import SparkSession

from sparkfcm.spark import internals, jvm

logger = logging.getLogger(__name__)


def get_session() -> SparkSession:
    """Return the running session, or start one with our defaults beneath the user's settings."""
    if internals.has_context():
        return SparkSession.builder.getOrCreate()
    verbose = logger.isEnabledFor(logging.DEBUG)
    if internals.gateway() is None:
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
    _start_context(conf)
    return SparkSession.builder.config(conf=conf).getOrCreate()


def _start_context(conf: SparkConf) -> None:
    """PySpark takes over SIGINT, so give it back to a program that handles it itself."""
    handler = signal.getsignal(signal.SIGINT)
    SparkContext.getOrCreate(conf)
    taken = signal.getsignal(signal.SIGINT) is not handler
    if taken and callable(handler) and handler is not signal.default_int_handler:
        signal.signal(signal.SIGINT, handler)


def _connect_to_jvm(verbose: bool) -> None:
    """Attach to spark-submit's JVM, or else launch one whose output goes to standard error."""
    os.environ.update(jvm.launch_environment(verbose=verbose))
    reader, writer = os.pipe()
    threading.Thread(target=jvm.relay_output, args=[os.fdopen(reader, "rb")], daemon=True).start()
    with os.fdopen(writer, "wb") as output, _no_orphans():
        internals.start_gateway(stdout=output, stderr=output)


@contextmanager
def _no_orphans() -> Iterator[None]:
    """A JVM whose launch is interrupted never gets to watch for our end, and would run for ever."""
    others = set(psutil.Process().children())
    try:
        yield
    except KeyboardInterrupt:
        for child in set(psutil.Process().children()) - others:
            with suppress(psutil.NoSuchProcess):
                child.terminate()
        raise


def _add_defaults(conf: SparkConf, file_name: str) -> None:
    for line in (jvm.CONF / file_name).read_text(encoding="utf-8").splitlines():
        if line and not line.startswith("#"):
            conf.setIfMissing(*line.split(maxsplit=1))
