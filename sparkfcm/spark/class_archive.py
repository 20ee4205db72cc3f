"""Records the classes that Spark loads, so that later JVMs map them and start seconds sooner."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from sparkfcm.spark import jvm


def make_class_archive() -> None:
    """Do nothing if there is one. A Java that cannot make one just starts at its usual pace."""
    archive = jvm.class_archive()
    if archive.exists():
        return
    with tempfile.TemporaryDirectory(dir=archive.parent) as scratch:
        draft = Path(scratch, archive.name)
        options = {"SPARK_SUBMIT_OPTS": f'"-XX:ArchiveClassesAtExit={draft}"'}
        local = {"PYSPARK_SUBMIT_ARGS": "--master local[1] pyspark-shell"}
        command = [sys.executable, "-m", __name__, scratch]
        subprocess.run(command, env=os.environ | options | local, capture_output=True, check=False)
        if draft.exists():
            draft.replace(archive)


def _rehearse(scratch: Path) -> None:
    """Use what the jobs use: Python stages, a shuffle, and nested, partitioned Parquet."""
    from sparkfcm.spark.internals import gateway
    from sparkfcm.spark.session import get_session

    spark, table = get_session(), (scratch / "table").as_uri()
    rows = spark.range(2).selectExpr("id", "array(struct(string(id) AS word)) AS words")
    rows = (
        rows.mapInArrow(lambda batches: batches, rows.schema)
        .repartition("id")
        .sortWithinPartitions("id")
    )
    rows.write.partitionBy("id").parquet(table)
    joined = spark.read.parquet(table).selectExpr("array_join(words.word, ' ') AS text")
    joined.mapInPandas(lambda frames: frames, joined.schema).createTempView("texts")
    spark.sql("SELECT text, count(*) FROM texts GROUP BY 1 ORDER BY 2").collect()
    java = gateway().proc
    spark.stop()
    java.stdin.close()  # it ends, and writes the archive as it does
    java.wait()


if __name__ == "__main__":
    _rehearse(Path(sys.argv[1]))
