"""Train an extractor, or one of the papers' models.

examples:
  sparkfcm train extractor labelled/ --format brat --output model
  sparkfcm train extractor docs/train --unlabelled docs/corpus --output model
  sparkfcm train relations docs/train --output models/relations
  sparkfcm train entities docs/train --output models/entities
  sparkfcm train entities train.txt --dev dev.txt --format conll --output models/entities
"""

import argparse
import json
import logging
import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sparkfcm.commands.console.extractor_summary import print_extractor_summary
from sparkfcm.commands.console.flags import add_flags, settings_of
from sparkfcm.commands.console.inputs import (
    add_batch_option,
    add_reading_flags,
    open_documents,
    open_store,
    optional_model,
)
from sparkfcm.commands.console.progress import draws_bars
from sparkfcm.commands.console.rows import print_table
from sparkfcm.errors import UsageError
from sparkfcm.formats.options import FORMAT_NAMES
from sparkfcm.progress import Status, watched
from sparkfcm.settings import ENTITIES, EXTRACTOR, ON_SPARK, PRESETS, RELATIONS, TrainingOptions

if TYPE_CHECKING:
    from sparkfcm.spark.stages.held import Documents

logger = logging.getLogger(__name__)

_STORED = "stored"

_WORTH_A_LINE = 2.0
"""Seconds. An extractor's many shorter epochs would bury its summary."""


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)
    add = _add_kind(
        kinds, EXTRACTOR, "mentions and relations from raw text, with no parser", "DOCS"
    ).add_argument
    add("--unlabelled", metavar="DOCS", help="text for a transformer to label for the fast model")
    add(
        "--unlabelled-format",
        choices=[*FORMAT_NAMES, _STORED],
        metavar="FORMAT",
        help=f"its format, or `{_STORED}` for the output of `ingest` (default: --format)",
    )
    relations = _add_kind(kinds, RELATIONS, "FCM and its kin, over mention pairs", "DOCS|PAIRS")
    relations.add_argument(
        "--entities", metavar="MODEL", help="learn from the mentions that this entity model finds"
    )
    _add_kind(kinds, ENTITIES, "a factorization machine, over spans", "DOCS")


def _add_kind(kinds: Any, kind: str, summary: str, source: str) -> argparse.ArgumentParser:
    example = f"example:\n  sparkfcm train {kind} docs/train --dev docs/dev --output models/{kind}"
    parser: argparse.ArgumentParser = kinds.add_parser(
        kind, help=summary, description=summary, epilog=example
    )
    add = parser.add_argument
    add("data", nargs="+", metavar=source, help="labelled data: stored, or files with --format")
    add("--output", required=True, metavar="MODEL", help="a new folder, or a model to replace")
    add("--dev", metavar="DOCS", help="for early stopping (default: some held-out documents)")
    add_batch_option(parser, of=source)
    add_batch_option(parser, "--dev-batch", "--dev")
    add("--domain", action="append", metavar="NAME", help="train only on it; may be repeated")
    add("--dev-domain", action="append", metavar="NAME", help="likewise for --dev")
    add("--json", action="store_true", help="print the summary as JSON")

    settings = TrainingOptions.offered(kind, ON_SPARK)
    for name, default in PRESETS.get(kind, {}).items():
        settings[name] = settings[name]._replace(default=default)
    title = "settings (docs/training.md says which defaults vary with the model)"
    add_flags(parser, title, settings, fine_tune={"action": argparse.BooleanOptionalAction})
    add_reading_flags(parser)
    return parser


def run(args: argparse.Namespace) -> None:
    if (args.dev_batch or args.dev_domain) and not args.dev:
        raise UsageError("--dev-batch and --dev-domain choose from --dev DOCS; give that too")
    distils = vars(args).get("unlabelled") is not None
    if vars(args).get("unlabelled_format") and not distils:
        raise UsageError("--unlabelled-format is the format of --unlabelled DOCS; give that too")

    from sparkfcm.models.model import EntityModel
    from sparkfcm.models.summary import training_summary
    from sparkfcm.spark.stages.train import Data, Training
    from sparkfcm.training.request import Request

    entities = optional_model(vars(args).get("entities"), EntityModel)
    request = Request.of(settings_of(TrainingOptions, args), entities, distils=distils)

    layers = request.recipe.choose_templates().layers.union(
        entities.recipe.layers if entities else ()
    )
    needed: dict[str, Any] = {} if "ner" in layers else {"ner": False}
    if args.kind == EXTRACTOR:
        request, needed = replace(request, annotator=args.annotator), {"parse": False}

    def read(inputs: list[str], batches: list[str] | None, domains: list[str] | None) -> Data:
        documents = open_documents(args, inputs, batches, or_pairs=args.kind == RELATIONS, **needed)
        return Data.of(documents, domains)

    data = read(args.data, args.batch, args.domain)
    dev = read([args.dev], args.dev_batch, args.dev_domain) if args.dev else None
    unlabelled = Data.of(_open_unlabelled(args)) if distils else None
    with _showing_epochs(request.recipe.epochs) as on_epoch:
        training = Training(request, data, dev, args.workers, on_epoch, unlabelled)
        manifest = training.publish(args.output)
    summary = training_summary(manifest)
    if args.json:
        print(json.dumps(summary))
    elif args.kind == EXTRACTOR:
        print_extractor_summary(summary)
    else:
        print_table(list(summary), [list(summary.values())])


def _open_unlabelled(args: argparse.Namespace) -> "Documents":
    if args.unlabelled_format == _STORED:
        return open_store([args.unlabelled])
    own = argparse.Namespace(**vars(args) | {"format": args.unlabelled_format or args.format})
    return open_documents(own, [args.unlabelled], None, parse=False)


@contextmanager
def _showing_epochs(most: int) -> Iterator[Callable[[Mapping[str, Any]], None]]:
    """Yield what `Training` takes as `on_progress`."""
    status = Status("Training", 0, most, "epochs", may_end_early=True)

    def on_epoch(report: Mapping[str, Any]) -> None:
        nonlocal status
        epoch, loss, f1 = report["epoch"], f"loss {report['loss']:.4f}", report.get("dev_f1")
        score = None if f1 is None else f"dev F1 {100 * f1:.1f}"
        name, seconds = f"epoch {epoch}", report["seconds"]
        part = report.get("part")
        title = f"Training {part}" if part else "Training"
        status = Status(title, epoch, most, "epochs", True, score or loss, 1 / seconds)
        if total := report.get("refit_epochs"):
            name = f"refit on all data, {name} of {total}"
            status = status._replace(title="Refitting", total=total, may_end_early=False)
        if rounds := report.get("rounds"):  # of a transformer
            left = f"about {math.ceil(report['seconds_left'] / 60)} min left"
            status = Status(
                title, report["round"], rounds, "rounds", False, status.note, 1 / seconds
            )
            name = f"epoch {epoch:g} of {report['epochs']}, {left}"
        if part:
            name = f"{part}, {name}"
        if not draws_bars():
            measures = ", ".join(filter(None, [loss, score]))
            is_brief = part and epoch > 1 and seconds < _WORTH_A_LINE
            logger.log(
                logging.DEBUG if is_brief else logging.INFO,
                "  %s: %s (%.1f s)",
                name,
                measures,
                seconds,
            )

    with watched(lambda: status):
        yield on_epoch
