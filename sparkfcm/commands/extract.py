"""Write the tables of relations and entities for a corpus.

examples:
  sparkfcm extract docs/news --entities models/entities --relations models/relations --output tables
  sparkfcm extract docs/test --relations models/relations --output tables
"""

import argparse

from sparkfcm.commands.console.inputs import add_batch_option, open_documents, optional_model
from sparkfcm.commands.console.numbers import ranged
from sparkfcm.commands.console.table import print_table
from sparkfcm.errors import UsageError

_COUNTS = ("documents", "sentences", "entities", "pairs", "relations", "rejected")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("documents", metavar="DOCS", help="the output of `ingest`")
    add("--relations", metavar="MODEL", help="a relation model")
    add("--entities", metavar="MODEL", help="an entity model, to find and classify mentions")
    add("--output", required=True, metavar="TABLES", help="the folder of tables")
    add("--mentions", choices=["ner"], help="where a document lists no mentions, use its NER spans")
    add(
        "--min-probability",
        type=ranged(float, 0, 1),
        metavar="P",
        help="default: the model's threshold",
    )
    add("--force", action="store_true", help="redo the batches that are up to date")
    add_batch_option(parser)


def run(args: argparse.Namespace) -> None:
    if not (args.relations or args.entities):
        raise UsageError("give --relations MODEL, --entities MODEL or both")
    from sparkfcm.extraction.extractor import Controls
    from sparkfcm.models.recipe import ENTITIES, RELATIONS
    from sparkfcm.spark.stages.extract import extract_tables

    documents = open_documents(args.documents, args.batch)
    models = optional_model(args.relations, RELATIONS), optional_model(args.entities, ENTITIES)
    controls = Controls(args.mentions == "ner", args.min_probability)
    records = extract_tables(documents, args.output, *models, controls, force=args.force)
    rows = [[record.batch, *(record.counts.get(name, 0) for name in _COUNTS)] for record in records]
    print_table(["batch", *_COUNTS], rows)
