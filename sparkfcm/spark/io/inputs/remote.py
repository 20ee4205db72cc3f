"""Input at any URI but a local one, which only Spark's own readers can reach."""

from collections.abc import Iterator
from contextlib import contextmanager

from pyspark.sql import DataFrame, DataFrameReader, SparkSession, Window
from pyspark.sql import functions as F

from sparkfcm.formats.listing import File, Listing
from sparkfcm.spark.io.storage import file_system, hadoop_package


def list_files(spark: SparkSession, pattern: str, matches: list[str]) -> Listing:
    """The files at or below a glob's `matches`, with no call to the JVM for each one."""
    found = _reader(spark).format("binaryFile").load(pattern)  # reads no content
    rows = found.select("path", "length", F.unix_millis("modificationTime")).collect()
    files = [File(path.encode(), size, modified) for path, size, modified in rows]
    hadoop = hadoop_package(spark)
    system = file_system(spark, hadoop.Path(pattern))
    others = set(matches) - {path for path, _, _ in rows}
    below = sum(system.getContentSummary(hadoop.Path(other)).getFileCount() for other in others)
    return Listing(files, len(matches) - len(others) + below - len(files))


def whole_files(spark: SparkSession, patterns: list[str], limit: int) -> DataFrame:
    """A row per file: `path`, `length`, and the stored `content`, null above `limit` bytes."""
    files = _reader(spark).format("binaryFile").load(patterns)
    small = files.where(F.col("length") <= limit).select("path", "length", "content")
    large = files.where(F.col("length") > limit).select("path", "length")
    return small.unionByName(large, allowMissingColumns=True)


def numbered_lines(spark: SparkSession, patterns: list[str], above: int, limit: int) -> DataFrame:
    """A row per line of the files of more than `above` bytes. Use it inside `steady_splits`.

    `line` counts from 1 however many tasks read a file. `content` is null above `limit` bytes.
    """
    content = F.col("value").cast("binary")
    lines = (
        _reader(spark)
        .text(patterns)
        .where(F.col("_metadata.file_size") > above)
        .select(
            F.col("_metadata.file_path").alias("path"),
            F.col("_metadata.file_block_start").alias("block"),
            F.monotonically_increasing_id().alias("position"),
            F.when(F.length(content) <= limit, content).alias("content"),
        )
    )
    # A first pass, inside the JVM, counts the lines of each block.
    blocks = lines.groupBy("path", "block").agg(
        F.count("*").alias("n"), F.max("position").alias("last")
    )
    last_line = F.sum("n").over(Window.partitionBy("path").orderBy("block"))
    shifts = blocks.select("path", "block", (last_line - F.col("last")).alias("shift"))
    return lines.join(F.broadcast(shifts), ["path", "block"]).select(
        "path", (F.col("position") + F.col("shift")).alias("line"), "content"
    )


def parquet_rows(spark: SparkSession, patterns: list[str], *, partitioned: bool) -> DataFrame:
    """If `partitioned`, with a column for each level of folders named as `year=2027`."""
    reader = spark.read.options(recursiveFileLookup=not partitioned, mergeSchema=True)
    return reader.parquet(*patterns)


@contextmanager
def steady_splits(spark: SparkSession) -> Iterator[None]:
    """Pack many small files into a task, and split alike in each pass as executors come and go."""
    wanted = {
        "spark.sql.files.openCostInBytes": 64 * 1024,
        "spark.sql.files.minPartitionNum": spark.sparkContext.defaultParallelism,
    }
    ours = [key for key in wanted if spark.conf.get(key, None) is None]
    for key in ours:
        spark.conf.set(key, wanted[key])
    try:
        yield
    finally:
        for key in ours:
            spark.conf.unset(key)


def _reader(spark: SparkSession) -> DataFrameReader:
    return spark.read.option("recursiveFileLookup", True)
