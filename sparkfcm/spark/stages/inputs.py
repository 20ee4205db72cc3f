"""Reads the user's files on executors: whole, as numbered lines, or as Parquet rows."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import unquote

from pyspark.sql import DataFrame, DataFrameReader, SparkSession, Window
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.files import common_root
from sparkfcm.spark.storage import (
    GLOB_CHARACTER,
    Location,
    escape_glob,
    hadoop_package,
    hadoop_settings,
)

MAX_WHOLE_FILE = 256 * 2**20

_GZIP_RATIO = 4


@dataclass(frozen=True)
class InputFiles:
    """Files, folders and globs. Use it inside `steady_splits`."""

    spark: SparkSession
    uris: list[str]
    root: str  # the folder that holds them all, as a plain path
    paths: list[str]  # plain paths too
    count: int
    passed_over: int  # the files that Spark does not read: empty ones, and hidden ones
    size: int  # bytes, estimated where compressed
    largest: tuple[int, str]
    fingerprint: str

    @classmethod
    def find(cls, spark: SparkSession, inputs: Sequence[str]) -> Self:
        patterns = dict(_pattern(Location.of(spark, where)) for where in inputs)
        uris, root = sorted(patterns), common_root(map(_local, patterns.values()))
        files = _reader(spark).format("binaryFile").load(uris)  # reads no content
        size = F.col("length") * F.when(F.col("path").endswith(".gz"), _GZIP_RATIO).otherwise(1)
        identity = F.xxhash64("path", "length", "modificationTime").cast("decimal(38)")
        [(count, total, largest, fingerprint)] = files.agg(
            F.count("*"), F.sum(size), F.max(F.struct(size, "path")), F.sum(identity)
        ).collect()
        if not count:
            raise SparkfcmError(f"Found only empty or hidden files in {', '.join(inputs)}.")
        paths = list(map(plain_path, _strings(spark, files._jdf.inputFiles())))
        passed_over = _count_files(spark, uris, set(paths)) - count
        return cls(spark, uris, root, paths, count, passed_over, total, largest, str(fingerprint))

    def whole(self) -> DataFrame:
        """A row per file: `path`, a null `line`, and its undecoded `content`."""
        size, path = self.largest
        if size > MAX_WHOLE_FILE:
            raise SparkfcmError(
                f"{_local(path)} holds about {size // 2**20:,} MB, and a file of this format may "
                f"hold {MAX_WHOLE_FILE // 2**20} MB. Split it, or use JSON Lines or Parquet."
            )
        files = _reader(self.spark).text(self.uris, wholetext=True)
        return files.select(
            F.col("_metadata.file_path").alias("path"),
            F.lit(None).cast("long").alias("line"),
            F.col("value").cast("binary").alias("content"),
        )

    def lines(self) -> DataFrame:
        """A row per line, numbered from 1 in its file however many tasks read that file."""
        lines = (
            _reader(self.spark)
            .text(self.uris)
            .select(
                F.col("_metadata.file_path").alias("path"),
                F.col("_metadata.file_block_start").alias("block"),
                F.monotonically_increasing_id().alias("position"),
                F.col("value").cast("binary").alias("content"),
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

    def parquet(self) -> DataFrame:
        """The files' rows, with a column for each level of folders named as `year=2027`."""
        partitioned = any("=" in path.removeprefix(self.root) for path in self.paths)
        reader = self.spark.read.options(recursiveFileLookup=not partitioned, mergeSchema=True)
        return reader.parquet(*self.uris)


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


def plain_path(uri: str) -> str:
    """A `path` value as the user would write it."""
    return _local(unquote(uri))


def _local(uri: str) -> str:
    return re.sub(r"^file:/+", "/", uri)


def _reader(spark: SparkSession) -> DataFrameReader:
    return spark.read.option("recursiveFileLookup", True)


def _pattern(location: Location) -> tuple[str, str]:
    """A glob, and the folder below which it matches. What exists is taken literally."""
    if not location.exists():
        if not (wild := GLOB_CHARACTER.search(location.uri)):
            raise SparkfcmError(f"{location} does not exist. Check the path.")
        return location.uri, location.uri[: wild.start()].rpartition("/")[0]
    folder = location if location.is_folder() else location.parent
    if location.name.startswith(("_", ".")) and folder != location:
        raise SparkfcmError(f"Spark cannot read {location}, as it starts with _ or '.'. Rename it.")
    return escape_glob(location.uri), folder.uri


def _count_files(spark: SparkSession, patterns: list[str], known_files: set[str]) -> int:
    """Every file at or below the patterns' matches, with no call to the JVM for each one."""
    hadoop = hadoop_package(spark)
    settings = hadoop_settings(spark)
    count = 0
    for pattern in map(hadoop.Path, patterns):
        system = pattern.getFileSystem(settings)
        for match in _strings(spark, hadoop.FileUtil.stat2Paths(system.globStatus(pattern))):
            is_file = _local(match) in known_files
            count += 1 if is_file else system.getContentSummary(hadoop.Path(match)).getFileCount()
    return count


def _strings(spark: SparkSession, array: Any) -> list[str]:
    """A Java array in one call; py4j would make one for each element."""
    scala = spark._jvm.scala  # type: ignore[union-attr]
    joined: str = scala.Predef.genericWrapArray(array).mkString("\0")
    return joined.split("\0")
