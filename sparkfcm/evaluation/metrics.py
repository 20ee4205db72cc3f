"""Scores, made from counts."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from statistics import fmean
from typing import Any

from sparkfcm.evaluation.counts import BINS, CONFIDENCE, CURVE, DECISION, NOTE, ROW, Counts

LEAK_SHARE = 0.02
"""Scores earn a warning if the model was trained on more of the sentences than this."""

CALIBRATION_BINS = 10
UNREACHABLE = (
    "missing a mention",
    "across sentences",
    "across list items",
    "self-relations",
    "beyond a limit",
    "second labels",
)


@dataclass
class Score:
    right: int = 0
    output: int = 0
    gold: int = 0

    @property
    def precision(self) -> float:
        return self.right / max(self.output, 1)

    @property
    def recall(self) -> float:
        return self.right / max(self.gold, 1)

    @property
    def f1(self) -> float:
        return 2 * self.right / max(self.output + self.gold, 1)

    def describe(self) -> dict[str, float]:
        return {"precision": self.precision, "recall": self.recall, "f1": self.f1, **vars(self)}


def entries(counts: Counts, kind: str) -> Iterator[tuple[Any, ...]]:
    """Each key of one kind, without that kind and followed by its count."""
    return ((*key[1:], count) for key, count in counts.items() if key[0] == kind)


def label_scores(decisions: Iterable[tuple[Any, ...]]) -> dict[str, Score]:
    """A label in the wrong direction is wrong, as in SemEval's official score."""
    scores: dict[str, Score] = defaultdict(Score)
    for _, gold, output, right, count in decisions:
        if gold is not None:
            scores[gold].gold += count
            scores[gold].right += count * right
        if output is not None:
            scores[output].output += count
    return dict(sorted(scores.items()))


def micro(scores: Iterable[Score]) -> Score:
    return Score(*map(sum, zip(*((s.right, s.output, s.gold) for s in scores), strict=True)))


def macro(scores: Iterable[Score]) -> dict[str, float]:
    """Means over the labels that the gold data has. On SemEval, the F1 is the official score."""
    present = [score for score in scores if score.gold] or [Score()]
    return {
        name: fmean(getattr(s, name) for s in present) for name in ("precision", "recall", "f1")
    }


def reliability(binned: Iterable[tuple[Any, ...]]) -> list[tuple[float, float, int]]:
    """From (bin, right, count), each coarse bin's mean probability, accuracy and count."""
    sums: dict[int, Counter[str]] = defaultdict(Counter)
    for fine, right, count in binned:
        sums[fine * CALIBRATION_BINS // BINS].update(
            n=count, right=count * right, halves=count * (2 * fine + 1)
        )
    return [
        (s["halves"] / (2 * BINS * s["n"]), s["right"] / s["n"], s["n"])
        for _, s in sorted(sums.items())
    ]


def calibration_error(binned: Iterable[tuple[Any, ...]]) -> float:
    """Expected calibration error: the mean gap between probability and accuracy."""
    bins = reliability(binned)
    return sum(abs(p - accuracy) * n for p, accuracy, n in bins) / max(sum(n for *_, n in bins), 1)


def curve(counts: Counts, label: str | None = None) -> list[tuple[float, Score]]:
    """The score of one label, or of all, at each threshold from the highest down."""
    scores = label_scores(entries(counts, DECISION))
    gold = sum(score.gold for name, score in scores.items() if label in (None, name))
    right, output = Counter[int](), Counter[int]()
    for name, fine, is_right, count in entries(counts, CURVE):
        if label in (None, name):
            right[fine] += count * is_right
            output[fine] += count
    points, so_far = [], Score(gold=gold)
    for fine in sorted(output, reverse=True):
        so_far = Score(so_far.right + right[fine], so_far.output + output[fine], gold)
        points.append((fine / BINS, so_far))
    return points


def summarize(counts: Counts, threshold: float) -> dict[str, Any]:
    """Everything that `evaluate --json` prints for one setting."""
    decisions = list(entries(counts, DECISION))
    scores = label_scores(decisions)
    total, notes = micro(scores.values()), Counter(dict(entries(counts, NOTE)))
    unreachable = {reason: notes[reason] for reason in UNREACHABLE}
    out_of_reach = sum(unreachable.values()) - notes["second labels"]
    domains = sorted({domain for domain, *_ in decisions if domain is not None})
    in_domain = {d: label_scores(row for row in decisions if row[0] == d).values() for d in domains}
    return {
        "micro": total.describe(),
        "macro": macro(scores.values()),
        "labels": {label: score.describe() for label, score in scores.items()},
        "domains": {domain: micro(scores).describe() for domain, scores in in_domain.items()},
        "threshold": threshold,
        "candidates": notes["candidates"],
        "unreachable": unreachable,
        "reachable_share": 1 - out_of_reach / max(total.gold, 1),
        "calibration_error": calibration_error(entries(counts, CONFIDENCE)),
        "row_calibration_error": calibration_error(entries(counts, ROW)),
        "sentences": notes["sentences"],
        "scored_by_facts": notes["scored by facts"],
        "trained_on_share": notes["trained on"] / max(notes["comparable"], 1),
    }
