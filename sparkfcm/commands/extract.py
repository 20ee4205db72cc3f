"""Write the tables of relations and entities for the batches that are new or changed.

examples:
  sparkfcm extract docs/news --entities models/entities --relations models/relations --output tables
  sparkfcm extract docs/news --relations models/v2 --output tables --refresh --prune --json
  sparkfcm extract docs/news --relations models/v2 --output tables --allow works_for=PERSON,ORG
"""

import argparse

from sparkfcm.commands.console.extract_flags import add_extract_flags, extract_options
from sparkfcm.commands.console.flags import add_max_rejected
from sparkfcm.commands.console.inputs import add_batch_option, optional_model
from sparkfcm.errors import UsageError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("documents", metavar="DOCS", help="the output of `ingest`")
    add("--relations", metavar="MODEL", help="a relation model")
    add("--entities", metavar="MODEL", help="an entity model, to find and classify mentions")
    add("--output", required=True, metavar="TABLES", help="the folder of tables")
    add_batch_option(parser)

    add = parser.add_argument_group("scheduling").add_argument
    add("--refresh", action="store_true", help="redo batches made with other models or settings")
    add("--force", action="store_true", help="redo even the batches that are up to date")
    add("--prune", action="store_true", help="remove the batches whose documents are gone")
    add("--adopt", action="store_true", help="let DOCS take the place of TABLES' own documents")
    add_max_rejected(add)
    add("--json", action="store_true", help="print the summary as JSON")

    add_extract_flags(parser)


def run(args: argparse.Namespace) -> None:
    if not (args.relations or args.entities):
        raise UsageError("give --relations MODEL, --entities MODEL or both")
    options = extract_options(args)
    from sparkfcm.commands.console.outcome import report
    from sparkfcm.extraction.extractor import Setup
    from sparkfcm.models.model import EntityModel, RelationModel
    from sparkfcm.spark.io.tables.layouts import DOCS
    from sparkfcm.spark.io.tables.store import Store
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.extract import extract_tables

    relations = optional_model(args.relations, RelationModel)
    outcome = extract_tables(
        Store.open(get_session(), args.documents, DOCS),
        args.output,
        Setup(relations, optional_model(args.entities, EntityModel), options),
        batches=args.batch,
        force=args.force,
        refresh=args.refresh,
        prune=args.prune,
        adopt=args.adopt,
        max_rejected=args.max_rejected,
    )
    report(outcome, as_json=args.json)
    outcome.raise_failures()
