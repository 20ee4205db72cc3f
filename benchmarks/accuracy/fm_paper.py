"""Hirata and Komachi (2017): the unseen entities of CoNLL-2003."""

from collections.abc import Sequence

from benchmarks.accuracy.bench import Bench, Outcome
from benchmarks.accuracy.fm_baselines import fit_baselines
from benchmarks.accuracy.report import header, measures, percent, pick, row, spread
from sparkfcm.evaluation.metrics import curve

RECIPE = "entities --config fm-conll2003.toml"
TAGS = ("PER", "LOC", "ORG", "MISC")
FACTORS = (0, 1, 2, 3, 5, 8, 10, 20, 40)
RECALLS = [tenths / 10 for tenths in range(1, 10)]

MODELS = {
    "FM, hinge": RECIPE,
    "FM, softmax": f"{RECIPE} --loss softmax",
    "Our defaults": "entities --unseen",
}
TABLE_2 = {
    "Log-linear": "49.75 / 44.50 / 46.75",
    "SVM, polynomial kernel": "53.75 / 50.67 / 51.94",
    "FM, hinge": "60.93 / 55.10 / 57.27",
}
TABLE_4 = {
    "SVM, polynomial kernel": (78.73, 34.61, 60.93, 33.50),
    "FM, hinge": (82.33, 44.29, 62.15, 40.33),
}


def tables_2_and_4(bench: Bench) -> None:
    """The FM with either loss beside its baselines, overall and by tag."""
    splits = bench.splits("conll")
    runs = {name: [outcome] for name, outcome in fit_baselines(RECIPE, splits)}
    runs |= {name: bench.repeat(settings, splits) for name, settings in MODELS.items()}

    header("FM paper, Table 2: means over four tags", "Model", "P", "R", "F1", "Paper's P / R / F1")
    for name, outcomes in runs.items():
        row(name, *measures(outcomes, "macro"), TABLE_2.get(name))

    header("FM paper, Table 4: P / R / F1 by tag", "Model", *TAGS, "Paper's F1")
    for name, outcomes in runs.items():
        cells = (" / ".join(measures(outcomes, "labels", tag)) for tag in TAGS)
        row(name, *cells, ", ".join(f"{f1:.2f}" for f1 in TABLE_4.get(name, ())))


def curves(bench: Bench) -> None:
    """Each tag's precision-recall curve (Figure 2)."""
    outcomes = bench.repeat(RECIPE, bench.splits("conll"))
    header("FM paper, Figure 2: precision at each recall", "Tag", *(f"{r:.0%}" for r in RECALLS))
    for tag in TAGS:
        row(tag, *(precision_at(outcomes, tag, recall) for recall in RECALLS))


def factors(bench: Bench) -> None:
    """Dev F1 as the number of factors varies (Figure 1)."""
    splits = bench.splits("conll")
    on_dev = splits._replace(test=splits.dev)
    header("FM paper, Figure 1: dev macro-F1", "k", "F1", "Paper")
    for k in FACTORS:
        outcomes = bench.repeat(f"{RECIPE} --factors {k}", on_dev)
        row(k, spread(pick(outcomes, "macro", "f1")), "57.1, its best" if k == 5 else None)


def precision_at(outcomes: Sequence[Outcome], tag: str, recall: float) -> str | None:
    """The best precision at this recall or more, if every run reaches it."""
    reached = [
        [score.precision for _, score in curve(outcome.counts, tag) if score.recall >= recall]
        for outcome in outcomes
    ]
    return percent([max(precisions) for precisions in reached]) if all(reached) else None
