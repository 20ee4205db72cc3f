"""Read files into the documents table, adding the annotation that they lack.

examples:
  sparkfcm ingest labelled.jsonl --format jsonl --output docs/train
  sparkfcm ingest annotated/ --format brat --output docs/train
  sparkfcm ingest posts.csv --format table --column text=body --metadata url --output docs/posts
  sparkfcm ingest texte/ --format text --no-parse --annotator blank:de --output docs/de
  sparkfcm ingest 'news/*.txt.gz' --format text --output docs/news --batch 2027-01-02
"""

import argparse
import json
import logging

from sparkfcm.commands.console.inputs import add_reading_flags, reading_options
from sparkfcm.commands.console.rows import print_table

logger = logging.getLogger(__name__)

_COUNTS = (
    "documents",
    "sentences",
    "tokens",
    "mentions",
    "relations",
    "no_relation",
    "across_sentences",
    "facts",
    "unlabelled",
    "rejected",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="files, folders or globs; may be compressed")
    add("--output", required=True, metavar="DOCS", help="the documents table")
    add("--batch", default="default", metavar="NAME", help="default: %(default)s")
    add("--replace", action="store_true", help="replace the batch even if its inputs were others")
    add("--json", action="store_true", help="print the summary as JSON")
    add_reading_flags(parser, required=True)


def run(args: argparse.Namespace) -> None:
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.ingest import Destination, ingest_files
    from sparkfcm.spark.stages.reading import NoDocuments

    options = reading_options(args)
    destination = Destination(args.output, args.batch, args.replace, args.max_rejected)
    try:
        record = ingest_files(get_session(), args.inputs, destination, options)
        counts, skipped = record.counts, dict(sorted((+record.tally.skipped).items()))
    except NoDocuments as nothing:  # a quiet day must not fail a scheduler's run
        logger.warning("%s", nothing)
        counts, skipped = {}, nothing.skipped
    summary = {"batch": args.batch} | {name: counts.get(name, 0) for name in _COUNTS}
    if args.json:
        print(json.dumps(summary | {"skipped": skipped}))
    else:
        print_table(list(summary), [list(summary.values())])
