"""The summary of an extraction, for a person or a scheduler."""

import json
import logging
from typing import Any

from sparkfcm.commands.console.rows import print_table, visible
from sparkfcm.spark.io.tables.records import BatchRecord
from sparkfcm.spark.stages.extract import Outcome

logger = logging.getLogger(__name__)

_READ = ("documents", "sentences", "words", "no_vector")
_SHOWN = (*_READ, "entities", "pairs", "relations", "rejected")
_COUNTS = (*_SHOWN, "ruled_out", "untyped_mentions", "reread")

_NOTES = {
    "outdated": "Made with other models or settings (--refresh redoes them)",
    "orphaned": "Their documents are gone (--prune removes their rows)",
    "pruned": "Removed, as their documents are gone",
}


def report(outcome: Outcome, *, as_json: bool) -> None:
    extracted = list(map(_summary, outcome.extracted))
    for state, note in _NOTES.items():
        if batches := getattr(outcome, state):
            logger.warning("%s: batch %s", note, ", ".join(batches))
    for summary in extracted:
        _warn_of_types(summary)
    if outcome.repeated_ids:
        logger.warning(
            "%s doc_id(s) are in several batches, and `facts` uses only the latest version of "
            "each. If they are different documents, ingest them again with different ids.",
            f"{outcome.repeated_ids:,}",
        )
    applied = outcome.extracted[0].details if extracted else {}
    threshold, thresholds = applied.get("threshold"), applied.get("thresholds", {})
    if as_json:
        totals = {name: sum(summary[name] for summary in extracted) for name in _COUNTS}
        more = {"extracted": extracted, "threshold": threshold, "thresholds": thresholds}
        print(json.dumps(totals | vars(outcome) | more))
    elif extracted:
        header = ["batch", *_SHOWN]
        print_table(header, [[summary[name] for name in header] for summary in extracted])
        if threshold is not None:
            own = "".join(f"; {name}, {p:g}" for name, p in thresholds.items() if p != threshold)
            print(visible(f"Threshold: kept relations of probability at least {threshold:g}{own}."))
        if reread := sum(summary["reread"] for summary in extracted):
            share = reread / sum(summary["sentences"] for summary in extracted)
            print(f"The transformer reread {reread:,} sentences: {share:.1%} passed the screen.")
    elif not (outcome.failed or outcome.pruned):
        print("Nothing to do: no batch is new or changed.")


def _summary(record: BatchRecord) -> dict[str, Any]:
    return {
        "batch": record.batch,
        **{name: record.counts.get(name, 0) for name in _COUNTS},
        "unseen_types": dict(
            sorted(record.tally.unseen_types.items(), key=lambda t: (-t[1], t[0]))
        ),
        "seconds": record.seconds,
    }


def _warn_of_types(summary: dict[str, Any]) -> None:
    batch = summary["batch"]
    if unseen := ", ".join(f"{n:,} {name}" for name, n in summary["unseen_types"].items()):
        logger.warning("Batch %s has types that the model never saw: %s", batch, visible(unseen))
    if untyped := summary["untyped_mentions"]:
        logger.warning(
            "Batch %s has %s mention(s) with no type; --entities MODEL would give them one.",
            batch,
            f"{untyped:,}",
        )
