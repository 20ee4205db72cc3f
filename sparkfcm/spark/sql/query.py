"""SQL over the output tables, with results that stream to the driver as text."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from py4j.protocol import Py4JJavaError
from pyspark.errors import PySparkException
from pyspark.sql import DataFrame
from pyspark.sql import functions as F
from pyspark.sql.types import ArrayType, MapType, NumericType, StructType

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.frames import row_as_json, setting
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.sql.read_only import check_only_reads
from sparkfcm.spark.sql.views import register

_PARTITION_BYTES = 8 * 2**20
"""The driver holds one partition of a result at a time, decompressed."""


def run_query(store: Store, query: str, documents: Store | None = None) -> DataFrame:
    """Plan a statement that only reads."""
    advice = f" The tables are {', '.join(register(store, documents))}."
    if documents is None:
        advice += " --documents DOCS adds documents."
    # Substitution would put the environment's value in place of a string's `${env:NAME}`.
    with query_errors(advice), setting(store.spark, "spark.sql.variable.substitute", "false"):
        check_only_reads(store.spark, query)
        return store.spark.sql(query)


def numeric_columns(result: DataFrame) -> list[bool]:
    return [isinstance(field.dataType, NumericType) for field in result.schema]


def text_rows(result: DataFrame) -> Iterator[tuple[str | None, ...]]:
    """Each row's values as text, nested ones as JSON."""
    nested = ArrayType | MapType | StructType
    unique = _by_position(result)
    texts = [
        F.to_json(f.name) if isinstance(f.dataType, nested) else unique[f.name].cast("string")
        for f in unique.schema
    ]
    return _stream(unique.select(texts))


def json_rows(result: DataFrame) -> Iterator[str]:
    """Each row as a JSON object, with its nulls."""
    names = result.columns
    if repeated := [name for name in names if names.count(name) > 1]:
        raise SparkfcmError(
            f"The result has two columns named {repeated[0]!r}, and a JSON object can hold only "
            "one. Rename one with AS."
        )
    objects = result.select(row_as_json())
    return (str(line) for (line,) in _stream(objects))


def _by_position(result: DataFrame) -> DataFrame:
    """Rename the columns, whose own names may repeat or hold dots."""
    return result.toDF(*(f"c{index}" for index in range(len(result.columns))))


def _stream(result: DataFrame) -> Iterator[tuple[str | None, ...]]:
    spark = result.sparkSession
    with query_errors():
        with (
            setting(spark, "spark.sql.files.maxPartitionBytes", _PARTITION_BYTES),
            setting(spark, "spark.sql.adaptive.advisoryPartitionSizeInBytes", _PARTITION_BYTES),
        ):
            rows = result.toLocalIterator(prefetchPartitions=True)
        yield from rows


@contextmanager
def query_errors(missing_table_advice: str = "") -> Iterator[None]:
    """Keep Spark's own account of a failed query, without the plan and the trace."""
    try:
        with explained():
            yield
    except (PySparkException, Py4JJavaError) as failure:
        report = str(failure).strip()
        found = re.search(r"\[([A-Z_.]+)\] (.+?)\s*SQLSTATE", report, re.DOTALL)
        if found is None:
            raise SparkfcmError(f"The query failed: {' '.join(report.splitlines()[:2])}") from None
        message = " ".join(found[2].splitlines())
        if found[1] == "TABLE_OR_VIEW_NOT_FOUND":
            message = message.partition(" Verify")[0] + missing_table_advice
        raise SparkfcmError(f"The query failed: {message}") from None
