"""Write the tables of relations and entities for the batches that are new or changed.

examples:
  sparkfcm extract docs/news --entities models/entities --relations models/relations --output tables
  sparkfcm extract docs/news --relations models/v2 --output tables --refresh --prune --json
  sparkfcm extract docs/news --relations models/v2 --output tables --allow works_for=PERSON,ORG
"""

import argparse
from typing import TYPE_CHECKING

from sparkfcm.commands.console.fit import add_fit_options, fit_controls
from sparkfcm.commands.console.inputs import add_batch_option, optional_model
from sparkfcm.commands.console.numbers import ranged
from sparkfcm.commands.console.rejections import add_max_rejected
from sparkfcm.errors import UsageError

if TYPE_CHECKING:
    from sparkfcm.extraction.controls import Controls


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("documents", metavar="DOCS", help="the output of `ingest`")
    add("--relations", metavar="MODEL", help="a relation model")
    add("--entities", metavar="MODEL", help="an entity model, to find and classify mentions")
    add("--output", required=True, metavar="TABLES", help="the folder of tables")
    add("--mentions", choices=["ner"], help="where a document lists no mentions, use its NER spans")
    add_batch_option(parser)

    add = parser.add_argument_group("scheduling").add_argument
    add("--refresh", action="store_true", help="redo batches made with other models or settings")
    add("--force", action="store_true", help="redo even the batches that are up to date")
    add("--prune", action="store_true", help="remove the batches whose documents are gone")
    add("--adopt", action="store_true", help="let DOCS take the place of TABLES' own documents")
    add_max_rejected(add)
    add("--json", action="store_true", help="print the summary as JSON")

    add = parser.add_argument_group("which relations to keep").add_argument
    add(
        "--min-probability",
        action="append",
        type=probability,
        metavar="[RELATION=]P",
        help="for all relations or for one; may be repeated (default: the model's threshold)",
    )
    add(
        "--allow",
        action="append",
        type=_allowed_types,
        metavar="RELATION=SUBJECT,OBJECT",
        help="keep this relation only between these types; * is any type; may be repeated",
    )
    limit = ranged(int, 0)
    add("--max-token-distance", type=limit, metavar="N", help="tokens between the two mentions")
    add("--max-dependency-distance", type=limit, metavar="N", help="arcs between their heads")
    add_fit_options(parser)


def probability(text: str) -> tuple[str, float]:
    """The relation, which is empty for all of them, and its lowest probability."""
    relation, _, number = text.rpartition("=")
    return relation.strip(), ranged(float, 0, 1)(number)


def _allowed_types(text: str) -> tuple[str, ...]:
    relation, _, types = text.rpartition("=")
    names = tuple(name.strip() for name in (relation, *types.split(",")))
    if len(names) != 3 or not all(names):
        raise argparse.ArgumentTypeError(f"{text!r} is not like works_for=PERSON,ORG")
    return names


def run(args: argparse.Namespace) -> None:
    if not (args.relations or args.entities):
        raise UsageError("give --relations MODEL, --entities MODEL or both")
    controls = _controls(args)
    from sparkfcm.commands.console.outcome import report
    from sparkfcm.models.recipe import ENTITIES, RELATIONS
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.extract import extract_tables
    from sparkfcm.spark.tables.layouts import DOCS
    from sparkfcm.spark.tables.store import Store

    outcome = extract_tables(
        Store.open(get_session(), args.documents, DOCS),
        args.output,
        optional_model(args.relations, RELATIONS),
        optional_model(args.entities, ENTITIES),
        controls,
        batches=args.batch,
        force=args.force,
        refresh=args.refresh,
        prune=args.prune,
        adopt=args.adopt,
        max_rejected=args.max_rejected,
    )
    report(outcome, as_json=args.json)
    outcome.raise_failures()


def _controls(args: argparse.Namespace) -> "Controls":
    from sparkfcm.extraction.controls import Controls

    probabilities = dict(args.min_probability or ())
    return Controls(
        mentions_from_ner=args.mentions == "ner",
        min_probability=probabilities.pop("", None),
        label_probabilities=tuple(probabilities.items()),
        allowed_types=args.allow or (),
        max_token_distance=args.max_token_distance,
        max_dependency_distance=args.max_dependency_distance,
        **fit_controls(args),
    )
