"""The options that choose the rows, which `extract` writes and `evaluate` counts."""

import argparse
from typing import TYPE_CHECKING

from sparkfcm.commands.console.fit import add_fit_options, fit_controls
from sparkfcm.commands.console.numbers import ranged

if TYPE_CHECKING:
    from sparkfcm.extraction.controls import Controls


def add_controls(parser: argparse.ArgumentParser) -> None:
    """The caller adds `--mentions`, with its own help."""
    add = parser.add_argument_group("which relations to keep").add_argument
    add(
        "--min-probability",
        action="append",
        type=_probability,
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


def _probability(text: str) -> tuple[str, float]:
    """The relation, which is empty for all of them, and its lowest probability."""
    relation, _, number = text.rpartition("=")
    return relation.strip(), ranged(float, 0, 1)(number)


def _allowed_types(text: str) -> tuple[str, ...]:
    relation, _, types = text.rpartition("=")
    names = tuple(name.strip() for name in (relation, *types.split(",")))
    if len(names) != 3 or not all(names):
        raise argparse.ArgumentTypeError(f"{text!r} is not like works_for=PERSON,ORG")
    return names


def controls_of(args: argparse.Namespace) -> "Controls":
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
