"""Store every mention pair with its sparse feature columns.

`train relations` reads the result, and so can any tool that reads Parquet.

example:
  sparkfcm featurize docs/train --output pairs/train
"""

import argparse

from sparkfcm.commands.console.inputs import add_batch_option, add_reading_flags, open_documents
from sparkfcm.commands.console.rows import print_table


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "documents",
        nargs="+",
        metavar="DOCS",
        help="the output of `ingest`, or files with --format",
    )
    parser.add_argument("--output", required=True, metavar="PAIRS", help="the pairs table")
    parser.add_argument(
        "--features",
        choices=("full", "paper"),
        default="full",
        help="default: full, which includes paper",
    )
    add_batch_option(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    from sparkfcm.spark.stages.featurize import featurize_store

    records = featurize_store(
        open_documents(args, args.documents, args.batch), args.output, features=args.features
    )
    print_table(["batch", "pairs"], [(record.batch, record.counts["pairs"]) for record in records])
