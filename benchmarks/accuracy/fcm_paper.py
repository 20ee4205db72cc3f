"""Gormley, Yu and Dredze (2015): Table 5, and the ACE 2005 tables rerun on CrossRE."""

from collections.abc import Sequence
from statistics import fmean

import pyarrow as pa

from benchmarks.accuracy.bench import Bench, Outcome, Splits, in_domains
from benchmarks.accuracy.report import MEASURES, NOT_RUN, header, percent, pick, row, spread

DOMAINS = ("ai", "literature", "music", "politics", "science")
DEV_SENTENCES = 50
"""From each training domain. The dev files are 3.5 times the size of the training files."""

_TYPED = "relations --config fcm-ace2005-tables-3-4.toml"
_UNTYPED = "relations --config fcm-ace2005-table-6.toml"

# Each row: the paper's name for it, our settings, and the paper's F1.
TABLE_3 = [
    ("FCM only", _TYPED, 55.06),
    ("Baseline", f"{_TYPED} --model loglinear", 54.17),
    ("Baseline + HeadOnly", f"{_TYPED} --model loglinear+head-only", 54.05),
    ("Baseline + FCM", f"{_TYPED} --model hybrid", 58.26),
    ("Our defaults", "relations", None),
]
TABLE_4 = [
    ("HeadOnly", f"{_TYPED} --model head-only", 14.30),
    ("FCM", _TYPED, 62.33),
    ("without HeadEmb", f"{_TYPED} --without heads", 54.92),
    ("without Context", f"{_TYPED} --without context", 62.11),
    ("without In-between", f"{_TYPED} --without in_between", 58.23),
    ("without On-path", f"{_TYPED} --without on_path", 60.66),
    ("without entity types", f"{_TYPED} --types none", 46.67),
]
TABLE_5 = [
    ("log-linear, WordNet", "relations --config fcm-semeval-log-linear.toml --types wordnet", 82.0),
    ("log-linear, NER", "relations --config fcm-semeval-log-linear.toml", 81.4),
    (
        "log-bilinear, WordNet",
        "relations --config fcm-semeval-log-bilinear.toml --types wordnet",
        82.5,
    ),
    ("log-bilinear, NER", "relations --config fcm-semeval-log-bilinear.toml", 83.0),
]
TABLE_6 = [
    ("FCM only", _UNTYPED, 48.16),
    ("Baseline", f"{_UNTYPED} --model loglinear", 40.62),
    ("Baseline + HeadOnly", f"{_UNTYPED} --model loglinear+head-only", 50.47),
    ("Baseline + FCM", f"{_UNTYPED} --model hybrid", 50.77),
    ("FCM with Brown", f"{_UNTYPED} --types brown", 49.56),
    ("FCM with WordNet", f"{_UNTYPED} --types wordnet", 51.58),
]

Rows = Sequence[tuple[str, str, float | None]]


def table_3(bench: Bench) -> None:
    """FCM, the baseline and their products, on a CrossRE domain left out of training."""
    _across_domains(bench, "FCM paper, Table 3", TABLE_3, "test")


def table_4(bench: Bench) -> None:
    """FCM without each set of templates, on the left-out domain's dev file."""
    _across_domains(bench, "FCM paper, Table 4", TABLE_4, "dev")


def table_5(bench: Bench) -> None:
    """The paper's whole recipes on SemEval."""
    header("FCM paper, Table 5: SemEval's official macro-F1", "Model", "F1", "Paper")
    splits = bench.splits("semeval")
    for name, settings, published in TABLE_5:
        if bench.can_run("semeval", settings):
            row(name, spread(pick(bench.repeat(settings, splits), "macro", "f1")), published)
        else:
            row(name, NOT_RUN, published)


def table_6(bench: Bench) -> None:
    """The models of Table 3 with no entity types, and with stand-ins for them."""
    _across_domains(bench, "FCM paper, Table 6", TABLE_6, "test")


def leave_out(bench: Bench, domain: str, split: str) -> Splits:
    """Training and early stopping see only the other domains."""
    train, dev, scored = (bench.corpora.load("crossre", name) for name in ("train", "dev", split))
    others = [name for name in DOMAINS if name != domain]
    sample = pa.concat_tables(in_domains(dev, name)[:DEV_SENTENCES] for name in others)
    return Splits(in_domains(train, *others), sample, in_domains(scored, domain))


def _across_domains(bench: Bench, title: str, rows: Rows, split: str) -> None:
    columns = ("Model", *DOMAINS, "Mean P", "Mean R", "Mean F1", "Paper, on ACE")
    header(f"{title}: micro-F1 on the {split} file of the CrossRE domain left out", *columns)
    folds = [leave_out(bench, domain, split) for domain in DOMAINS]
    for name, settings, published in rows:
        if not bench.can_run("crossre", settings):
            row(name, *[None] * (len(DOMAINS) + 2), NOT_RUN, published)
            continue
        runs = [bench.repeat(settings, fold) for fold in folds]
        precision, recall, f1 = (_mean_of_each_seed(runs, measure) for measure in MEASURES)
        each = (percent(pick(outcomes, "micro", "f1")) for outcomes in runs)
        row(name, *each, percent(precision), percent(recall), spread(f1), published)


def _mean_of_each_seed(runs: list[list[Outcome]], measure: str) -> list[float]:
    return [fmean(pick(of_seed, "micro", measure)) for of_seed in zip(*runs, strict=True)]
