"""Score a model on labelled documents.

examples:
  sparkfcm evaluate model test/ --format brat --report report.html
  sparkfcm evaluate models/relations docs/test --report report.html
  sparkfcm evaluate models/relations docs/test --entities models/entities --json
  sparkfcm evaluate models/relations docs/test --mentions ner
  sparkfcm evaluate models/entities test.txt --format conll
  sparkfcm evaluate models/relations docs/test --min-probability 0.8 --allow works_for=PERSON,ORG
"""

import argparse
import json
import logging
from pathlib import PurePath
from typing import Any

from sparkfcm.commands.console.extract_flags import add_extract_flags, extract_options
from sparkfcm.commands.console.inputs import (
    add_batch_option,
    add_reading_flags,
    open_documents,
    optional_model,
)
from sparkfcm.commands.console.rows import print_table

logger = logging.getLogger(__name__)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("model", metavar="MODEL", help="an extractor, a relation model or an entity model")
    add(
        "documents", nargs="+", metavar="DOCS", help="labelled data: stored, or files with --format"
    )
    add(
        "--entities", metavar="MODEL", help="also score end to end, on the mentions that this finds"
    )
    add("--json", action="store_true", help="print the scores as JSON")
    add("--report", metavar="FILE.html", help="also write a page of charts and the worst errors")
    add_batch_option(parser)
    add_extract_flags(parser)
    add_reading_flags(parser)


def run(args: argparse.Namespace) -> None:
    from sparkfcm.evaluation.evaluator import FOUND, GIVEN, Evaluator
    from sparkfcm.evaluation.report import MISTAKES_SHOWN, render_report
    from sparkfcm.models.model import EntityModel, StoredModel
    from sparkfcm.spark.io.models import open_model
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.evaluate import check_report_output, evaluate_frame, publish_report

    options = extract_options(args)
    spark = get_session()
    model = open_model(spark, args.model, StoredModel)
    entities = optional_model(args.entities, EntityModel)
    if args.report is not None:
        check_report_output(spark, args.report)
    evaluator = Evaluator(model, entities, options, keep=MISTAKES_SHOWN if args.report else 0)
    store = open_documents(args, args.documents, args.batch, **evaluator.annotation)
    unlabelled = store.count("unlabelled") if evaluator.label_column == "relations" else 0
    counts = evaluate_frame(store.read(), evaluator, store.count("documents") - unlabelled)
    scores = evaluator.summarize(counts, store.batches)
    if args.json:
        print(json.dumps(scores))
    else:
        if documents := scores["scored_by_facts"]:
            over = f"their facts over the probability {scores['fact_threshold']:g}"
            print(f"{documents:,} documents are scored as a whole, by {over}.\n")
        _print_scores(f"With {GIVEN}:", scores)
        if scores["end_to_end"]:
            _print_scores(f"\nWith {FOUND}:", scores["end_to_end"])
    if args.report:
        # A page gets passed around, and a whole URI may hold a user's name or a key.
        name, data = (PurePath(where).name or where for where in (args.model, args.documents[0]))
        data += " and others" * (len(args.documents) > 1)
        data += f" (batch {', '.join(store.batches)})" if args.batch else ""
        page = render_report(evaluator.model, counts, evaluator.mistakes, name=name, data=data)
        logger.info("Wrote %s", publish_report(spark, page, args.report))


def _print_scores(title: str, summary: dict[str, Any]) -> None:
    print(title)
    domains = {f"domain {name}": score for name, score in summary["domains"].items()}
    totals = {"micro average": summary["micro"], "macro average": summary["macro"]}
    rows = [
        [
            name,
            *(100 * score[measure] for measure in ("precision", "recall", "f1")),
            score.get("gold"),
        ]
        for group in (summary["labels"], domains, totals)
        for name, score in group.items()
    ]
    print_table(["label", "precision", "recall", "F1", "gold"], rows, decimals=2)
    if any(summary["unreachable"].values()):
        causes = ", ".join(f"{n:,} {cause}" for cause, n in summary["unreachable"].items() if n)
        print(f"Counted as misses, as no candidate could reach them: {causes}.")
        print(f"Reachable: {summary['reachable_share']:.1%}.")
    print(f"Rows: {summary['micro']['output']:,}, at the threshold {summary['threshold']:g}.")
    if summary["micro"]["output"]:
        print(f"Their expected calibration error: {summary['row_calibration_error']:.3f}.")
