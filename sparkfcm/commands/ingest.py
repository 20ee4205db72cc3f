"""Read files into the documents table, adding the annotation that they lack.

examples:
  sparkfcm ingest labelled.jsonl --format jsonl --output docs/train
  sparkfcm ingest annotated/ --format brat --output docs/train
  sparkfcm ingest posts.csv --format table --column text=body --metadata url --output docs/posts
  sparkfcm ingest 'news/*.txt.gz' --format text --output docs/news --batch 2027-01-02
"""

import argparse
import json
import logging
from dataclasses import fields
from typing import Any

from sparkfcm.commands.console.rejections import add_max_rejected
from sparkfcm.commands.console.rows import print_table
from sparkfcm.formats.options import FORMAT_NAMES, NO_RELATION, IngestOptions
from sparkfcm.installed import DEFAULT_PIPELINE

logger = logging.getLogger(__name__)

_COUNTS = (
    "documents",
    "sentences",
    "tokens",
    "mentions",
    "relations",
    "no_relation",
    "across_sentences",
    "unlabelled",
    "rejected",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", nargs="+", metavar="INPUT", help="files, folders or globs; may be compressed")
    add("--format", required=True, choices=FORMAT_NAMES)
    add("--output", required=True, metavar="DOCS", help="the documents table")
    add("--batch", default="default", metavar="NAME", help="default: %(default)s")
    add("--replace", action="store_true", help="replace the batch even if its inputs were others")
    add_max_rejected(add)
    add("--json", action="store_true", help="print the summary as JSON")

    add = parser.add_argument_group("reading").add_argument
    add("--per-line", action="store_true", help="with --format text: a document per line")
    add(
        "--column",
        dest="columns",
        action="append",
        type=renaming,
        metavar="OURS=THEIRS",
        help="with --format table: read a field from a column of another name; may be repeated. "
        "THEIRS may be a position from 1, for a CSV file with no header",
    )
    add(
        "--metadata",
        nargs="+",
        default=(),
        metavar="COLUMN",
        help="with --format table: keep these columns as metadata",
    )
    add("--subtypes", action="store_true", help="with --format ace: label relations by subtype")
    add("--encoding", default="utf-8", help="default: %(default)s")
    add(
        "--no-relation",
        nargs="*",
        default=NO_RELATION,
        metavar="LABEL",
        help=f"labels that mean no relation (default: {' '.join(NO_RELATION)})",
    )
    add(
        "--pairs",
        choices=("all", "listed"),
        help="whether all pairs were labelled or only the listed ones (default: by format)",
    )

    add = parser.add_argument_group("annotation").add_argument
    add(
        "--annotator",
        default=DEFAULT_PIPELINE,
        metavar="PIPELINE",
        help="a spaCy pipeline's name or folder (default: %(default)s)",
    )
    add("--reparse", action="store_true", help="replace the input's own dependency parse")
    add("--no-ner", dest="ner", action="store_false", help="save time: add no NER layer")


def renaming(text: str) -> tuple[str, str]:
    ours, _, theirs = text.partition("=")
    if not ours or not theirs:
        raise argparse.ArgumentTypeError(f"{text} is not OURS=THEIRS, as in text=body")
    return ours, theirs


def run(args: argparse.Namespace) -> None:
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.corpus_stats import skipped_counts
    from sparkfcm.spark.stages.ingest import Destination, NoDocuments, ingest_files

    given: dict[str, Any] = vars(args) | {"columns": dict(args.columns or ())}
    options = IngestOptions(
        **{f.name: given[f.name] for f in fields(IngestOptions) if f.name in given}
    )
    destination = Destination(args.output, args.batch, args.replace, args.max_rejected)
    try:
        counts = ingest_files(get_session(), args.inputs, destination, options).counts
        skipped = skipped_counts(counts)
    except NoDocuments as nothing:  # a quiet day must not fail a scheduler's run
        logger.warning("%s", nothing)
        counts, skipped = {}, nothing.skipped
    summary = {"batch": args.batch} | {name: counts.get(name, 0) for name in _COUNTS}
    if args.json:
        print(json.dumps(summary | {"skipped": skipped}))
    else:
        print_table(list(summary), [list(summary.values())])
