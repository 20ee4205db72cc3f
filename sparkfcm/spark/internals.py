"""The private parts of PySpark that we use, which pyproject.toml bounds its version for.

Only two kinds of use lie elsewhere: `daemon.py`, a program of its own, and the protected methods
that `pyspark.ml` gives its subclasses, such as `_fit` and `_set`.
"""

from collections.abc import Callable
from typing import Any

from pyspark import SparkContext
from pyspark.java_gateway import launch_gateway
from pyspark.sql import SparkSession
from pyspark.sql.pandas.types import from_arrow_schema as from_arrow_schema
from pyspark.sql.pandas.types import to_arrow_schema as to_arrow_schema

NO_GLOBS = {"__globPaths__": False}
"""A reader's option, without which a `[` or `*` in a path is taken for a pattern."""


def java(spark: SparkSession) -> Any:
    """The root of the JVM's packages, as in `java(spark).org.apache.hadoop`."""
    return spark._jvm


def session_state(spark: SparkSession) -> Any:
    """Has the session's SQL parser and its Hadoop configuration."""
    return spark._jsparkSession.sessionState()


def concurrent_tasks(spark: SparkSession) -> int:
    """How many tasks the executors that are registered now can run at once."""
    context = spark.sparkContext._jsc.sc()
    profile = context.resourceProfileManager().defaultResourceProfile()
    return int(context.maxNumConcurrentTasks(profile))


def declare_param(name: str, doc: str, converter: Callable[[Any], Any]) -> Any:
    """A Param for the body of a class, which each instance copies."""
    from pyspark.ml.param import Param, Params  # slow, and jobs have no use for it

    return Param(Params._dummy(), name, doc, converter)


def has_context() -> bool:
    return SparkContext._active_spark_context is not None


def gateway() -> Any:
    """This process's link to its JVM, or None."""
    return SparkContext._gateway


def start_gateway(**popen_options: Any) -> None:
    SparkContext._ensure_initialized(gateway=launch_gateway(popen_kwargs=popen_options))
