"""Train an extractor on a small built-in corpus, run it on new text, and query the facts.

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
from contextlib import redirect_stdout
from pathlib import Path

from sparkfcm import demo_corpus
from sparkfcm.errors import SparkfcmError

logger = logging.getLogger(__name__)

_LABELLED, _RAW = "demo-labelled.jsonl", "demo-corpus.txt"
_QUERY = "SELECT subject, relation, object FROM facts ORDER BY relation, subject"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--output", metavar="DIR", help="keep the inputs, the model and the tables here"
    )


def run(args: argparse.Namespace) -> None:
    from sparkfcm.installed import require_horovod, require_pipeline
    from sparkfcm.spark.barrier.slots import available_slots
    from sparkfcm.spark.session import get_session

    require_pipeline()
    require_horovod()
    workers = ["--workers", str(min(2, available_slots(get_session())))]
    with tempfile.TemporaryDirectory(prefix="sparkfcm-demo-") as scratch:
        root = _write_inputs(args.output or scratch)
        *steps, query = _calls(f"{root}/{_LABELLED}", f"{root}/{_RAW}", f"{root}/")
        extras = {"train": workers, "extract": ["--force"]}
        for number, call in enumerate(steps, start=1):
            logger.info("\n[%d/%d] %s", number, len(steps) + 1, call[0])
            with redirect_stdout(sys.stderr):
                _run_job([*call, *extras[call[0]]])
        logger.info("\n[%d/%d] sql", len(steps) + 1, len(steps) + 1)
        print("Facts found in text that the model never saw:\n")
        _run_job(query)
    program = "sparkfcm" if Path(sys.argv[0]).stem == "sparkfcm" else "./spark-submit.sh"
    print("\nTo do the same with your own data:\n")
    for call in _calls("labelled.jsonl", "corpus.txt", ""):
        print(f"  {program} {shlex.join(call)}")


def _write_inputs(output: str) -> str:
    """The demo replaces what is in its folder, so that must be its own."""
    from sparkfcm.spark.failures import explained
    from sparkfcm.spark.io.storage import Location
    from sparkfcm.spark.session import get_session

    with explained():
        root = Location.of(get_session(), output)
        if not (root.is_vacant() or (root / _LABELLED).exists()):
            raise SparkfcmError(
                f"{root} is not empty, and the demo did not write it. Give a new folder."
            )
        lines = (json.dumps(record) + "\n" for record in demo_corpus.labelled_records())
        (root / _LABELLED).write_bytes("".join(lines).encode())
        (root / _RAW).write_bytes(demo_corpus.UNSEEN.read_bytes())
    return output.rstrip("/")


def _run_job(call: list[str]) -> None:
    from sparkfcm.commands.cli import parse

    args = parse(call)
    args.job_module.run(args)


def _calls(labelled: str, raw: str, out: str) -> list[list[str]]:
    model, tables = f"{out}model", f"{out}tables"
    return [
        ["train", "extractor", labelled, "--format", "jsonl", "--output", model],
        ["extract", raw, "--format", "text", "--per-line", "--model", model, "--output", tables],
        ["sql", tables, _QUERY],
    ]
