"""Say what a model has learned, or what a table of documents holds.

examples:
  sparkfcm inspect models/relations
  sparkfcm inspect docs/train
"""

import argparse
import json
from collections import Counter
from pathlib import Path
from typing import Any

from sparkfcm.commands.console.inputs import add_batch_option, open_documents
from sparkfcm.commands.console.model_facts import describe_model, print_model
from sparkfcm.commands.console.rows import print_table
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.manifest import MANIFEST, read_manifest

_SECTIONS = {
    "types": ("type", "mentions"),
    "labels": ("label", "relations"),
    "unreachable": ("no candidate pair reaches", "relations"),
    "domains": ("domain", "documents"),
    "parse_schemes": ("parse scheme", "documents"),
    "skipped": ("skipped by ingest", "count"),
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("target", metavar="MODEL|DOCS", help="the output of `train` or of `ingest`")
    add(
        "--vectors",
        default=DEFAULT_PIPELINE,
        metavar="V",
        help="for DOCS, the word vectors whose coverage to report (default: %(default)s)",
    )
    add("--json", action="store_true", help="print the report as JSON")
    add_batch_option(parser)


def needs_spark(args: argparse.Namespace) -> bool:
    return not Path(args.target, MANIFEST).expanduser().is_file()


def run(args: argparse.Namespace) -> None:
    folder = _fetch_if_model(args.target) if needs_spark(args) else Path(args.target).expanduser()
    if folder:
        report = describe_model(read_manifest(folder, name=args.target))
    else:
        report = _describe_documents(args)
    if args.json:
        print(json.dumps(report))
    else:
        (print_model if folder else _print_documents)(report)


def _fetch_if_model(where: str) -> Path | None:
    from sparkfcm.spark.io.models import fetch_model, is_model
    from sparkfcm.spark.session import get_session

    return fetch_model(get_session(), where) if is_model(get_session(), where) else None


def _describe_documents(args: argparse.Namespace) -> dict[str, Any]:
    from sparkfcm.evaluation.profile import summarize_profile
    from sparkfcm.spark.stages.corpus_stats import profile_frame
    from sparkfcm.vectors.sources import load_vectors

    store = open_documents(args.target, args.batch)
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
