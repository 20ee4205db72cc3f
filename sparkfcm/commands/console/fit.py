"""The options that reconcile a model with documents unlike those that it was trained on."""

import argparse
from typing import Any


def add_fit_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("documents unlike the model's").add_argument
    add(
        "--type-map",
        action="append",
        type=_renamings,
        metavar="OLD=NEW",
        help="rename a mention type, or drop it with OLD=; may be repeated, or joined by commas",
    )
    add("--all-pairs", action="store_true", help="apply a model of listed pairs to all pairs")
    add("--any-parse", action="store_true", help="accept a parse whose scheme has another name")


def fit_controls(args: argparse.Namespace) -> dict[str, Any]:
    """Those options, as fields of `Controls`."""
    from sparkfcm.documents.schema import OUTSIDE

    type_map = [(old, new or OUTSIDE) for given in args.type_map or () for old, new in given]
    return {"type_map": type_map, "all_pairs": args.all_pairs, "any_parse": args.any_parse}


def _renamings(text: str) -> list[list[str]]:
    renamings = [[name.strip() for name in item.split("=")] for item in text.split(",")]
    if any(len(names) != 2 or not names[0] for names in renamings):
        raise argparse.ArgumentTypeError(f"{text!r} is not like PERSON=Peop or DATE=")
    return renamings
