"""Markdown tables, printed a row at a time because a row can take minutes."""

from collections.abc import Iterable, Sequence
from statistics import fmean, stdev

from benchmarks.accuracy.bench import Outcome

NOT_RUN = "not run"
MEASURES = ("precision", "recall", "f1")


def header(title: str, *columns: str) -> None:
    print(f"\n{title}\n")
    row(*columns)
    print("|---" * len(columns) + "|")


def row(*cells: object) -> None:
    print("|", " | ".join("" if cell is None else str(cell) for cell in cells), "|", flush=True)


def pick(outcomes: Iterable[Outcome], *path: str) -> list[float]:
    """One figure of each run, as in `pick(outcomes, "micro", "f1")`."""
    values: list = [outcome.summary for outcome in outcomes]
    for key in path:
        values = [value[key] for value in values]
    return values


def percent(values: Sequence[float]) -> str:
    return f"{100 * fmean(values):.1f}"


def spread(values: Sequence[float]) -> str:
    """The mean and the sample standard deviation, in percent."""
    return percent(values) + (f" ± {100 * stdev(values):.1f}" if len(values) > 1 else "")


def measures(outcomes: Sequence[Outcome], *path: str) -> list[str]:
    """The cells for precision, recall and F1."""
    precision, recall, f1 = (pick(outcomes, *path, name) for name in MEASURES)
    return [percent(precision), percent(recall), spread(f1)]


def verdict(values: Sequence[float], floor: float) -> str:
    """The floor, marked if the mean is below it."""
    return f"{floor}" if 100 * fmean(values) >= floor else f"{floor} **missed**"
