"""Run the whole flow on a small built-in corpus, and query the result.

examples:
  sparkfcm demo
  sparkfcm demo --output demo
"""

import argparse
import json
import logging
import shlex
import sys
import tempfile
from contextlib import ExitStack, redirect_stdout
from pathlib import Path

from sparkfcm import demo_corpus

logger = logging.getLogger(__name__)

_QUERY = (
    "SELECT subject_text, relation, object_text, round(probability, 2) AS p, evidence_word "
    "FROM relations ORDER BY relation, subject_text"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="DIR", help="keep the documents, models and tables here"
    )


def run(args: argparse.Namespace) -> None:
    from sparkfcm.commands.cli import parse
    from sparkfcm.installed import require_horovod, require_pipeline
    from sparkfcm.spark.barrier import available_slots
    from sparkfcm.spark.session import get_session

    require_pipeline()
    require_horovod()
    workers = ["--workers", str(min(2, available_slots(get_session())))]
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="sparkfcm-demo-")))
        labelled = scratch / "labelled.jsonl"
        labelled.write_text(
            "".join(json.dumps(r) + "\n" for r in demo_corpus.labelled_records()), encoding="utf-8"
        )
        *steps, query = _calls(str(labelled), str(demo_corpus.UNSEEN), f"{args.output or scratch}/")
        extras = {"train": workers, "ingest": ["--replace"], "extract": ["--force"]}
        for number, call in enumerate(steps, start=1):
            logger.info(
                "\n[%d/%d] %s", number, len(steps), " ".join(call[: 1 + (call[0] == "train")])
            )
            step = parse([*call, *extras[call[0]]])
            with redirect_stdout(sys.stderr):
                step.job_module.run(step)
        logger.info("")
        print("Relations found in text that the models never saw:\n")
        step = parse(query)
        step.job_module.run(step)
    print("\nTo do the same with your own data:\n")
    for call in _calls("labelled.jsonl", "corpus.txt", ""):
        print(f"  ./spark-submit.sh {shlex.join(call)}")


def _calls(labelled: str, raw: str, out: str) -> list[list[str]]:
    train, corpus, tables = f"{out}docs/train", f"{out}docs/corpus", f"{out}tables"
    entities, relations = f"{out}models/entities", f"{out}models/relations"
    return [
        ["ingest", labelled, "--format", "jsonl", "--output", train],
        ["ingest", raw, "--format", "text", "--per-line", "--output", corpus],
        ["train", "entities", train, "--output", entities],
        ["train", "relations", train, "--entities", entities, "--output", relations],
        ["extract", corpus, "--entities", entities, "--relations", relations, "--output", tables],
        ["sql", tables, _QUERY],
    ]
