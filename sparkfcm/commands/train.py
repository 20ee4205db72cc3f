"""Train a relation model or an entity model.

examples:
  sparkfcm train relations docs/train --output models/relations
  sparkfcm train entities docs/train --output models/entities
"""

import argparse
import json
from typing import Any

from sparkfcm.commands.console.epochs import showing_epochs
from sparkfcm.commands.console.inputs import add_batch_option, open_documents, optional_model
from sparkfcm.commands.console.numbers import ranged
from sparkfcm.commands.console.rows import print_table
from sparkfcm.errors import UsageError
from sparkfcm.installed import DEFAULT_PIPELINE

# Spelled out, since their own modules import numba and --help must be instant.
_MODELS = ("hybrid", "fcm", "loglinear", "head-only", "loglinear+head-only")
_TYPES = ("given", "ner", "wordnet", "brown", "entities", "none")
_RATE, _DROPOUT = ranged(float, 0), ranged(float, 0, 0.95)

_SGD_OPTIONS = {
    "--epochs": (ranged(int, 1), "the most epochs"),
    "--patience": (ranged(int, 1), "stop after this many epochs with no gain on dev data"),
    "--rate": (_RATE, "AdaGrad's rate for the linear term"),
    "--embedding-rate": (_RATE, "for the embedding term"),
    "--factor-rate": (_RATE, "for the interaction term"),
    "--tuning-rate": (_RATE, "for the word vectors, with --fine-tune"),
    "--l2": (_RATE, "the L2 penalty on each weight that a step uses"),
    "--dropout": (_DROPOUT, "the share of sparse features hidden in a step"),
    "--vector-dropout": (_DROPOUT, "the share of the vectors' dimensions"),
    "--type-dropout": (_DROPOUT, "the share of mentions' types"),
    "--tying": (ranged(float, 0, 1), "how much a label's two directions share"),
    "--averaging": (_DROPOUT, "the weight of earlier epochs in the model"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    kinds = parser.add_subparsers(dest="kind", metavar="KIND", required=True)
    relations = _add_kind(kinds, "relations", "FCM and its kin, over mention pairs", "DOCS|PAIRS")
    add = relations.add_argument_group("relations").add_argument
    add("--model", choices=_MODELS, help="default: hybrid")
    add(
        "--symmetric",
        action="append",
        metavar="LABEL",
        help="a label with no direction; may be repeated",
    )
    add("--entities", metavar="MODEL", help="learn from the mentions that this entity model finds")
    add("--types", choices=_TYPES, help="where the mentions' types come from (default: given)")
    add("--lexicon", metavar="PATH", help="a WordNet 3 folder or a Brown paths file, for --types")
    add(
        "--max-between",
        type=ranged(int, 0),
        metavar="N",
        help="skip pairs with more mentions between them",
    )

    entities = _add_kind(kinds, "entities", "a factorization machine, over spans", "DOCS")
    add = entities.add_argument_group("entities").add_argument
    add("--factors", type=ranged(int, 0, 256), metavar="K", help="default: 5")
    add("--unseen", action="store_true", help="the FM paper's unseen-entity protocol")


def _add_kind(kinds: Any, kind: str, summary: str, source: str) -> argparse.ArgumentParser:
    example = f"example:\n  sparkfcm train {kind} docs/train --dev docs/dev --output models/{kind}"
    parser: argparse.ArgumentParser = kinds.add_parser(
        kind, help=summary, description=summary, epilog=example
    )
    add = parser.add_argument
    add("data", metavar=source, help="labelled data")
    add("--output", required=True, metavar="MODEL", help="a new folder, or a model to replace")
    add("--dev", metavar="DOCS", help="for early stopping (default: some held-out documents)")
    add_batch_option(parser, of=source)
    add_batch_option(parser, "--dev-batch", "--dev")
    add(
        "--domain",
        action="append",
        metavar="NAME",
        help="train only on this domain; may be repeated",
    )
    add("--dev-domain", action="append", metavar="NAME", help="likewise for --dev")
    add("--workers", type=ranged(int, 1), metavar="N", help="default: by the data and the cluster")
    add(
        "--vectors",
        default=DEFAULT_PIPELINE,
        metavar="V",
        help="a spaCy pipeline or a vectors file (default: %(default)s)",
    )
    add("--seed", type=ranged(int, 0), metavar="N", help="default: 0")
    add("--features", choices=("full", "paper"), help="default: full")
    add(
        "--without",
        action="append",
        metavar="TEMPLATE",
        help="leave a template out; may be repeated",
    )
    add(
        "--fine-tune",
        action=argparse.BooleanOptionalAction,
        help="also learn the vectors of the training words (default: only for hybrid)",
    )
    add("--json", action="store_true", help="print the summary as JSON")

    add = parser.add_argument_group("SGD", "docs/training.md gives the defaults").add_argument
    add("--loss", choices=("softmax", "hinge"), help="hinge is one versus all")
    for flag, (number, text) in _SGD_OPTIONS.items():
        add(flag, type=number, metavar="X", help=text)
    add(
        "--no-refit",
        dest="refit",
        action="store_false",
        help="do not train again with the held-out documents",
    )
    return parser


def run(args: argparse.Namespace) -> None:
    if (args.dev_batch or args.dev_domain) and not args.dev:
        raise UsageError("--dev-batch and --dev-domain choose from --dev DOCS; give that too")

    from sparkfcm.models.model import EntityModel
    from sparkfcm.models.recipe import Recipe, make_recipe
    from sparkfcm.settings import ENTITIES
    from sparkfcm.spark.stages.train import Data, Training
    from sparkfcm.training.plan import Request

    given: Any = vars(args)
    recipe = make_recipe(**{name: given.get(name) for name in Recipe.model_fields})
    entities = optional_model(given.get("entities"), EntityModel)
    request = Request(recipe, args.vectors, given.get("lexicon"), entities)

    def read(where: str, batches: list[str] | None, domains: list[str] | None) -> Data:
        return Data.of(open_documents(where, batches, or_pairs=args.kind != ENTITIES), domains)

    data = read(args.data, args.batch, args.domain)
    dev = read(args.dev, args.dev_batch, args.dev_domain) if args.dev else None
    with showing_epochs(recipe.epochs) as on_epoch:
        manifest = Training(request, data, dev, args.workers, on_epoch).publish(args.output)
    summary = {"model_id": manifest.id, "labels": len(manifest.labels), **dict(manifest.training)}
    if args.json:
        print(json.dumps(summary))
    else:
        print_table(list(summary), [list(summary.values())])
