"""Pack this Python, with Horovod and spaCy's pipeline, for spark-submit's --archives.

The executors then need only Spark, on the same kind of Linux. Pack again after each upgrade.

example:
  sparkfcm pack --output environment.tar.gz
"""

import argparse
import shlex
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--output", required=True, type=Path, metavar="FILE.tar.gz", help="a local file")
    add(
        "--compression",
        type=int,
        choices=range(10),
        default=1,
        metavar="LEVEL",
        help="gzip's level; 0 is the quickest to pack and unpack (default: %(default)s)",
    )


def needs_spark(args: argparse.Namespace) -> bool:
    return False


def run(args: argparse.Namespace) -> None:
    from sparkfcm.install.archive import write_archive
    from sparkfcm.install.steps import step
    from sparkfcm.installed import require_horovod, require_pipeline

    require_horovod()
    require_pipeline()
    with step(f"Packing {args.output}"):
        write_archive(args.output, args.compression)
    archive = shlex.quote(f"{args.output}#environment")
    print(f"--archives {archive} --conf spark.pyspark.python=./environment/bin/python")
