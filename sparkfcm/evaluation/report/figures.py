"""The numbers behind a report's charts and tables."""

from collections import Counter
from typing import Any, NamedTuple

from sparkfcm.evaluation.counts import CURVE, DECISION, Counts
from sparkfcm.evaluation.metrics import Score, curve, entries, reliability, summarize

MOST_DRAWN = 50
"""Only this many labels, the commonest, get a curve and a row of the confusion matrix."""

PRECISIONS = (0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)
FEWEST_ROWS = 10
"""The precision of fewer rows is no ground for advice."""

OTHERS, REVERSED, NO_LABEL = range(3)


class Confusion(NamedTuple):
    """Rows are gold and columns are output. Each is a label, or OTHERS, REVERSED or NO_LABEL."""

    rows: list[str | int]
    columns: list[str | int]
    cells: Counter[tuple[str | int, str | int]]
    totals: Counter[str | int]  # by row


def describe_setting(counts: Counts, threshold: float) -> dict[str, Any]:
    summary = summarize(counts, threshold)
    labels = sorted(summary["labels"].items(), key=lambda item: -item[1]["gold"])
    drawn, overall = [name for name, _ in labels[:MOST_DRAWN]], curve(counts)
    return summary | {
        "labels": labels,
        "curve": overall,
        "curves": {name: curve(counts, name) for name in drawn},
        "reliability": reliability(row[1:] for row in entries(counts, CURVE)),
        "thresholds": thresholds(overall),
        "confusion": confusion(counts, drawn),
    }


def thresholds(points: list[tuple[float, Score]]) -> dict[float, tuple[float, Score]]:
    """For each precision that can be had, the threshold that gives it with the most recall."""
    table = {}
    for wanted in PRECISIONS:
        enough = [p for p in points if p[1].precision >= wanted and p[1].output >= FEWEST_ROWS]
        if enough:
            table[wanted] = max(enough, key=lambda point: (point[1].right, point[0]))
    strictest = {threshold: wanted for wanted, (threshold, _) in table.items()}
    return {wanted: table[wanted] for wanted in strictest.values()}


def confusion(counts: Counts, labels: list[str]) -> Confusion:
    places: dict[str | None, str | int] = {None: NO_LABEL, **{name: name for name in labels}}
    matrix = Confusion([], [], Counter(), Counter())
    for _, gold, output, right, count in entries(counts, DECISION):
        if (gold, output) != (None, None):
            row, column = places.get(gold, OTHERS), places.get(output, OTHERS)
            matrix.cells[row, REVERSED if gold == output and not right else column] += count
            matrix.totals[row] += count
    used = {OTHERS for cell in matrix.cells if OTHERS in cell}
    matrix.rows.extend([*labels, *used, NO_LABEL])
    used |= {REVERSED for cell in matrix.cells if REVERSED in cell}
    matrix.columns.extend([*labels, *sorted(used), NO_LABEL])
    return matrix
