"""The flags that choose the rows, which `extract` writes and `evaluate` counts."""

import argparse

from sparkfcm.commands.console.flags import add_flags, checked, settings_of
from sparkfcm.extraction.options import ExtractOptions

_SETTINGS = ExtractOptions.offered()


def add_extract_flags(parser: argparse.ArgumentParser) -> None:
    add_flags(
        parser,
        "which rows to keep",
        {name: setting for name, setting in _SETTINGS.items() if name != "label_probabilities"},
        mentions_from_ner={"flag": "mentions", "action": "store", "choices": ["ner"]},
        min_probability={
            "action": "append",
            "type": _probability,
            "metavar": "[RELATION=]P",
            "help": "for all relations or one; may be repeated (default: the model's threshold)",
        },
        type_map={"type": _renamings, "metavar": "OLD=[NEW],..."},
        cues={"action": "store", "metavar": "FILE", "help": _SETTINGS["cues"].help},
        allowed_types={"flag": "allow", "type": _allowed, "metavar": "RELATION=SUBJECT,OBJECT"},
    )


def extract_options(args: argparse.Namespace) -> ExtractOptions:
    from sparkfcm.documents.schema import OUTSIDE

    probabilities = dict(args.min_probability or ())
    return settings_of(
        ExtractOptions,
        args,
        mentions_from_ner=args.mentions_from_ner == "ner",
        min_probability=probabilities.pop("", None),
        label_probabilities=probabilities,
        type_map=[(old, new or OUTSIDE) for given in args.type_map or () for old, new in given],
    )


def _probability(text: str) -> tuple[str, float]:
    """The relation, which is empty for all of them, and its lowest probability."""
    relation, _, number = text.rpartition("=")
    return relation.strip(), checked(_SETTINGS["min_probability"], number)


def _renamings(text: str) -> list[list[str]]:
    renamings = [[name.strip() for name in item.split("=")] for item in text.split(",")]
    if any(len(names) != 2 or not names[0] for names in renamings):
        raise argparse.ArgumentTypeError(f"{text!r} is not like PERSON=Peop or DATE=")
    return renamings


def _allowed(text: str) -> tuple[str, ...]:
    relation, _, types = text.rpartition("=")
    names = tuple(name.strip() for name in (relation, *types.split(",")))
    if len(names) != 3 or not all(names):
        raise argparse.ArgumentTypeError(f"{text!r} is not like works_for=PERSON,ORG")
    return names
