"""DataFrames over known files, and other small steps that start no Spark job."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import pyarrow as pa
from pyspark.sql import Column, DataFrame, SparkSession
from pyspark.sql import functions as F
from pyspark.sql.types import StructType

from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.spark.internals import NO_GLOBS, from_arrow_schema
from sparkfcm.spark.io.storage import Location


@contextmanager
def setting(spark: SparkSession, key: str, value: int | str) -> Iterator[None]:
    """Change one setting of the session for a while."""
    before = spark.conf.get(key)
    spark.conf.set(key, value)
    try:
        yield
    finally:
        spark.conf.set(key, str(before))


def batched_schema(schema: pa.Schema) -> StructType:
    return from_arrow_schema(schema).add("batch", "string")


def widened_frame(documents: DataFrame) -> DataFrame:
    """`documents.schema.widened`, for the files of format 1 that a user has read with Spark."""
    if "facts" not in documents.columns:
        facts = from_arrow_schema(DOCUMENTS)["facts"].dataType
        documents = documents.withColumn("facts", F.lit(None).cast(facts))
    if "entity_id" in dict(documents.dtypes).get("mentions", "entity_id"):
        return documents
    unknown = F.lit(None).cast("string")
    mentions = F.transform("mentions", lambda mention: mention.withField("entity_id", unknown))
    return documents.withColumn("mentions", mentions)


def row_as_json() -> Column:
    """The whole row as one JSON object, with its nulls."""
    return F.to_json(F.struct("*"), {"ignoreNullFields": "false"})


def read_files(
    spark: SparkSession, schema: pa.Schema, base: Location, paths: Sequence[Location]
) -> DataFrame:
    """Read files, or whole `batch=` folders, under `base`; `batch` is the first column."""
    columns = batched_schema(schema)
    if not paths:
        nulls = [F.lit(None).cast(column.dataType).alias(column.name) for column in columns]
        return spark.range(0).select(nulls).limit(0).select("batch", *schema.names)
    reader = spark.read.schema(columns).options(basePath=base.uri, **NO_GLOBS)
    with setting(spark, "spark.sql.sources.parallelPartitionDiscovery.threshold", len(paths)):
        return reader.parquet(*(path.uri for path in paths)).select("batch", *schema.names)
