"""Facts of whole documents."""

import pyarrow as pa

from benchmarks.accuracy.bench import Bench, Splits
from benchmarks.accuracy.report import header, measures, pick, row, verdict
from sparkfcm.evaluation.evaluator import FOUND, GIVEN

FLOOR = 60


def bc5cdr(bench: Bench) -> None:
    """`train extractor` with its defaults, on BC5CDR's facts. Scores are by abstract."""
    train, dev, test = splits = bench.splits("bc5cdr", parse=False)
    together = Splits(pa.concat_tables([train, dev]), None, test)
    header("BC5CDR's test set", "Trained on", "Mentions", "P", "R", "F1", "Floor")
    for name, own in (("training, with --dev", splits), ("training and development", together)):
        scores = []
        for seed in bench.seeds:
            with bench.model("extractor", seed, own) as model:
                scores.append(bench.score(model, test))
        for setting in (GIVEN, FOUND):
            outcomes = [score[setting] for score in scores]
            met = verdict(pick(outcomes, "micro", "f1"), FLOOR) if setting == GIVEN else None
            row(name, setting.split()[0], *measures(outcomes, "micro"), met)
