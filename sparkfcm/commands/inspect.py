"""Say what a model has learned, or what a table of documents holds.

examples:
  sparkfcm inspect models/relations
  sparkfcm inspect docs/train
  sparkfcm inspect annotated/ --format brat
"""

import argparse
import json
import textwrap
from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sparkfcm.commands.console.extractor_summary import print_extractor_summary
from sparkfcm.commands.console.inputs import (
    add_batch_option,
    add_reading_flags,
    open_documents,
    reads_files,
)
from sparkfcm.commands.console.rows import print_table, visible
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.manifest import MANIFEST, ClassifierManifest, Manifest, read_manifest
from sparkfcm.models.summary import training_summary
from sparkfcm.settings import ENTITIES, EXTRACTOR, RELATIONS

_SECTIONS = {
    "types": ("type", "mentions"),
    "labels": ("label", "relations"),
    "unreachable": ("no candidate pair reaches", "relations"),
    "domains": ("domain", "documents"),
    "parse_schemes": ("parse scheme", "documents"),
    "skipped": ("skipped by ingest", "count"),
}
_SOURCES = ("vectors", "layers", "annotators", "parse_schemes", "labelled_pairs", "entity_model")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "targets",
        nargs="+",
        metavar="MODEL|DOCS",
        help="the output of `train` or of `ingest`, or files with --format",
    )
    add(
        "--vectors",
        default=DEFAULT_PIPELINE,
        metavar="V",
        help="for DOCS, the word vectors whose coverage to report (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the report as JSON")
    add_batch_option(parser)
    add_reading_flags(parser)


def needs_spark(args: argparse.Namespace) -> bool:
    return not (_may_be_model(args) and Path(args.targets[0], MANIFEST).expanduser().is_file())


def _may_be_model(args: argparse.Namespace) -> bool:
    return len(args.targets) == 1 and not reads_files(args)


def run(args: argparse.Namespace) -> None:
    target, folder = args.targets[0], None
    if _may_be_model(args):
        folder = _fetch_if_model(target) if needs_spark(args) else Path(target).expanduser()
    if folder:
        report = _describe_model(read_manifest(folder, name=target))
    else:
        report = _describe_documents(args)
    if args.json:
        print(json.dumps(report))
    else:
        (_print_model if folder else _print_documents)(report)


def _fetch_if_model(where: str) -> Path | None:
    from sparkfcm.spark.io.models import fetch_model, is_model
    from sparkfcm.spark.session import get_session

    return fetch_model(get_session(), where) if is_model(get_session(), where) else None


def _describe_documents(args: argparse.Namespace) -> dict[str, Any]:
    from sparkfcm.evaluation.profile import summarize_profile
    from sparkfcm.spark.stages.corpus_stats import profile_frame
    from sparkfcm.vectors.sources import load_vectors

    store = open_documents(args, args.targets, args.batch, parse=False)
    profile = profile_frame(store.read(), load_vectors(args.vectors))
    skipped = sum((record.tally.skipped for record in store.records.values()), Counter[str]())
    left_out = {"rejected": store.count("rejected"), "skipped": dict(sorted(skipped.items()))}
    return {"batches": store.batches, **summarize_profile(profile), **left_out}


def _print_documents(report: dict[str, Any]) -> None:
    facts = [
        (name.replace("_", " "), _shown(name, value))
        for name, value in report.items()
        if name not in _SECTIONS and name != "batches"
    ]
    print_table(["measure", "value"], facts)
    for name, header in _SECTIONS.items():
        if report[name]:
            print()
            print_table(header, report[name].items())


def _shown(name: str, value: Any) -> str | None:
    if isinstance(value, list):
        return " ".join(value)
    if isinstance(value, float):
        return f"{value:.1%}" if name.endswith("_share") else f"{value:.1f}"
    return None if value is None else f"{value:,}"


def _describe_model(manifest: Manifest) -> dict[str, Any]:
    if not isinstance(manifest, ClassifierManifest):
        parts = {name: getattr(manifest, name) for name in (ENTITIES, RELATIONS)}
        described = [_describe_model(p.replace(id=manifest.id)) for p in parts.values() if p]
        return {"kind": manifest.kind, **training_summary(manifest), "parts": described}
    facts = manifest.model_dump(mode="json", by_alias=True)
    return {
        "model_id": manifest.id,
        "kind": facts["recipe"].pop("kind"),
        "labels": manifest.labels,
        **{name: facts[name] for name in ("training", "calibration", *_SOURCES, "mention_types")},
        "settings": facts["recipe"],
        "signals": manifest.signals,
    }


def _print_model(facts: Mapping[str, Any]) -> None:
    if facts["kind"] == EXTRACTOR:
        print_extractor_summary(facts)
        for part in facts["parts"]:
            print()
            _print_model(part)
        return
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
        for number, line in enumerate(textwrap.wrap(_shown_value(name, value), 60))
    ]
    print_table([title, "value"], rows)
    print()


def _shown_value(name: str, value: Any) -> str:
    if isinstance(value, list):
        return " ".join(value)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return f"{100 * value:.2f}" if name == "dev_f1" else str(value)
