"""The fast model, which reads words alone."""

from statistics import fmean

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.report import NOT_RUN, header, measures, pick, row, verdict
from sparkfcm.evaluation.evaluator import FOUND, GIVEN

# The corpus, what is scored, the setting, the average, and the least that we accept.
ROWS = [
    ("ade", "relations, end to end", FOUND, "micro", 62),
    ("crossre", "relations, end to end", FOUND, "micro", 24),
    ("scierc", "relations, end to end", FOUND, "micro", None),
    ("semeval", "relations, given mentions", GIVEN, "macro", 82.5),
    ("conll", "mentions", FOUND, "micro", 85),
    ("wnut", "mentions", FOUND, "micro", None),
]


def extractor(bench: Bench) -> None:
    """`train extractor` with its defaults."""
    header("Test scores", "Corpus", "Scored", "Average", "P", "R", "F1", "Floor", "Row ECE")
    for corpus, scored, setting, average, floor in ROWS:
        if not bench.corpora.has(corpus):
            row(corpus, scored, average, None, None, NOT_RUN, floor, None)
            continue
        outcomes = bench.repeat("extractor", bench.splits(corpus, parse=False), on=setting)
        met = floor and verdict(pick(outcomes, average, "f1"), floor)
        error = fmean(pick(outcomes, "row_calibration_error"))
        row(corpus, scored, average, *measures(outcomes, average), met, f"{error:.3f}")
