"""Reads the user's files on executors, whole or as numbered lines."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from pyspark.sql import DataFrame, DataFrameReader, SparkSession, Window
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.storage import Location

_GLOB_CHARACTER = re.compile(r"[\\*?\[\]{}]")
_GZIP_RATIO = 4


@dataclass(frozen=True)
class InputFiles:
    """Files, folders and globs. Use it inside `steady_splits`."""

    spark: SparkSession
    uris: list[str]
    count: int
    size: int  # bytes, estimated where compressed
    fingerprint: str

    @classmethod
    def find(cls, spark: SparkSession, inputs: Sequence[str]) -> Self:
        uris = sorted({_pattern(Location.of(spark, where)) for where in inputs})
        files = _reader(spark).format("binaryFile").load(uris)  # reads no content
        ratio = F.when(F.col("path").endswith(".gz"), _GZIP_RATIO).otherwise(1)
        identity = F.xxhash64("path", "length", "modificationTime").cast("decimal(38)")
        [(count, size, fingerprint)] = files.agg(
            F.count("*"), F.sum(F.col("length") * ratio), F.sum(identity)
        ).collect()
        if not count:
            raise SparkfcmError(f"Found only empty or hidden files in {', '.join(inputs)}.")
        return cls(spark, uris, count, size, str(fingerprint))

    def whole(self) -> DataFrame:
        """A row per file: `path`, a null `line`, and its undecoded `content`."""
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
    return re.sub(r"^file:/+", "/", unquote(uri))


def _reader(spark: SparkSession) -> DataFrameReader:
    return spark.read.option("recursiveFileLookup", True)


def _pattern(location: Location) -> str:
    """What exists is taken literally, and anything else as a glob."""
    if not location.exists():
        if not _GLOB_CHARACTER.search(location.uri):
            raise SparkfcmError(f"{location} does not exist. Check the path.")
        return location.uri
    if location.name.startswith(("_", ".")) and not location.is_folder():
        raise SparkfcmError(f"Spark cannot read {location}, as it starts with _ or '.'. Rename it.")
    return _GLOB_CHARACTER.sub(r"\\\g<0>", location.uri)
