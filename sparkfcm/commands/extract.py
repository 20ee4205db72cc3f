"""Write the tables of relations and entities for the batches that are new or changed.

examples:
  sparkfcm extract corpus/ --format text --model model --output tables
  sparkfcm extract docs/news --entities models/entities --relations models/relations --output tables
  sparkfcm extract docs/news --relations models/v2 --output tables --refresh --prune --json
  sparkfcm extract docs/news --relations models/v2 --output tables --allow works_for=PERSON,ORG
  sparkfcm extract news/ --format text --entities models/e --relations models/r --output tables
"""

import argparse

from sparkfcm.commands.console.extract_flags import add_extract_flags, extract_options
from sparkfcm.commands.console.inputs import (
    add_batch_option,
    add_reading_flags,
    batch_of_files,
    open_store,
    optional_model,
    reading_options,
    reads_files,
)
from sparkfcm.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "documents",
        nargs="+",
        metavar="DOCS",
        help="the output of `ingest`, or files with --format",
    )
    add("--model", metavar="MODEL", help="an extractor, from `train extractor`")
    add("--relations", metavar="MODEL", help="a relation model")
    add("--entities", metavar="MODEL", help="an entity model, to find and classify mentions")
    add("--output", required=True, metavar="TABLES", help="the folder of tables")
    add_batch_option(parser)

    add = parser.add_argument_group("scheduling").add_argument
    add("--refresh", action="store_true", help="redo batches made with other models or settings")
    add("--force", action="store_true", help="redo even the batches that are up to date")
    add("--prune", action="store_true", help="remove the batches whose documents are gone")
    add("--adopt", action="store_true", help="let DOCS take the place of those behind TABLES")
    add("--json", action="store_true", help="print the summary as JSON")

    add_extract_flags(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    if bool(args.model) == bool(args.relations or args.entities):
        raise UsageError(
            "give either --model MODEL, or --relations MODEL, --entities MODEL or both"
        )
    options = extract_options(args)
    from_files = reads_files(args)
    from sparkfcm.commands.console.outcome import report
    from sparkfcm.extraction.extractor import Setup
    from sparkfcm.models.model import EntityModel, RelationModel, StoredModel, by_kind
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.extract import extract_tables
    from sparkfcm.spark.stages.extract_files import extract_files

    relations = optional_model(args.relations, RelationModel)
    entities, model = (
        optional_model(args.entities, EntityModel),
        optional_model(args.model, StoredModel),
    )
    setup = Setup(*by_kind(model) if model else (relations, entities), options)
    how = {
        name: vars(args)[name] for name in ("force", "refresh", "prune", "adopt", "max_rejected")
    }
    if from_files:
        files, batch = (args.documents, reading_options(args)), batch_of_files(args.batch)
        outcome = extract_files(get_session(), *files, args.output, setup, batch=batch, **how)
    else:
        documents = open_store(args.documents)
        outcome = extract_tables(documents, args.output, setup, batches=args.batch, **how)
    report(outcome, as_json=args.json)
    outcome.raise_failures()
