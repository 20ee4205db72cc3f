"""Figures, the bounds that their ratios should keep, and the table that shows them."""

import statistics
from collections.abc import Sequence
from typing import NamedTuple

from sparkfcm.commands.console.rows import print_table


class Figure(NamedTuple):
    """One cost per repeat. With a `count` of things done, they are seconds and show as a rate."""

    costs: Sequence[float]
    unit: str = "s"
    count: int | None = None
    peak_mb: float | None = None

    def per(self, count: int, things: str) -> "Figure":
        return self._replace(count=count, unit=f"{things}/s")

    @property
    def cost(self) -> float:
        return statistics.median(self.costs) / (self.count or 1)

    def __str__(self) -> str:
        value = 1 / self.cost if self.count else self.cost
        spread = (max(self.costs) - min(self.costs)) / (statistics.median(self.costs) or 1)
        shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
        return f"{shown} {self.unit}" + f" ({spread:.0%})" * (len(self.costs) > 1)


class Faster(NamedTuple):
    """Ours should be at least `floor` times as fast."""

    floor: float | None = None
    aim: float | None = None

    def judge(self, ours: float, peer: float) -> tuple[str, bool]:
        return f"{peer / ours:.2f}x as fast", peer / ours >= (self.floor or 0)


class Within(NamedTuple):
    """Ours should cost at most `floor` times as much."""

    floor: float | None = None
    aim: float | None = None

    def judge(self, ours: float, peer: float) -> tuple[str, bool]:
        return f"{ours / peer:.2f}x the cost", ours / peer <= (self.floor or 0)


class Excess(NamedTuple):
    """Ours should cost at most `floor` more than the peer or, with no peer, in all."""

    floor: float | None = None
    aim: float | None = None

    def judge(self, ours: float, peer: float) -> tuple[str, bool]:
        return f"{ours - peer:+.2f}" if peer else "", ours - peer <= (self.floor or 0)


class Result(NamedTuple):
    work: str
    ours: Figure
    bound: Faster | Within | Excess = Excess()
    peer: str = ""
    theirs: Figure | None = None
    note: str = ""


def print_results(results: Sequence[Result]) -> None:
    header = ["work", "ours", "MB", "against", "theirs", "MB", "ratio", "floor", "aim", "holds"]
    print_table(header, map(_cells, results), decimals=0)
    for note in dict.fromkeys(result.note for result in results if result.note):
        print(f"  {note}")


def _cells(result: Result) -> list[object]:
    work, ours, bound, peer, theirs, _ = result
    ratio, holds = bound.judge(ours.cost, theirs.cost if theirs else 0)
    limits = [None if limit is None else f"{limit:g}" for limit in bound]
    verdict = None if bound.floor is None else "yes" if holds else "NO"
    sides = [str(ours), ours.peak_mb, peer, theirs and str(theirs), theirs and theirs.peak_mb]
    return [work, *sides, ratio, *limits, verdict]
