"""A model's manifest, for a person or a script."""

import textwrap
from collections.abc import Mapping
from typing import Any

from sparkfcm.commands.console.rows import print_table, visible
from sparkfcm.models.manifest import ClassifierManifest

_SOURCES = ("vectors", "layers", "annotators", "parse_schemes", "labelled_pairs", "entity_model")


def describe_model(manifest: ClassifierManifest) -> dict[str, Any]:
    facts = manifest.model_dump(mode="json", by_alias=True)
    return {
        "model_id": manifest.id,
        "kind": facts["recipe"].pop("kind"),
        "labels": manifest.labels,
        **{name: facts[name] for name in ("training", "calibration", *_SOURCES, "mention_types")},
        "settings": facts["recipe"],
        "signals": manifest.signals,
    }


def print_model(facts: Mapping[str, Any]) -> None:
    print(f"A model of {facts['kind']}, with the id {facts['model_id']}.\n")
    training = facts["training"] | {"threshold": facts["calibration"]["threshold"]}
    _print_values("training", training | {name: facts[name] for name in _SOURCES})
    _print_values("setting", facts["settings"] | {"mention_types": list(facts["mention_types"])})
    print("Labels, and the words that most signal them:")
    for label in facts["labels"]:
        print(f"\n{visible(label)}")
        places = facts["signals"].get(label, {})
        for place, words in places.items():
            print(f"  {place:{max(map(len, places))}}  {visible(' '.join(words))}".rstrip())


def _print_values(title: str, values: Mapping[str, Any]) -> None:
    rows = [
        ("" if number else name.replace("_", " "), line)
        for name, value in values.items()
        if value not in (None, [])
        for number, line in enumerate(textwrap.wrap(_shown(name, value), 60))
    ]
    print_table([title, "value"], rows)
    print()


def _shown(name: str, value: Any) -> str:
    if isinstance(value, list):
        return " ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{100 * value:.2f}" if name == "dev_f1" else str(value)
