"""Two Horovod workers against one, to the same dev F1, on two million pairs.

The pairs are CrossRE's, with a share of the words varied, and the model is the paper's. Each run
stops early by itself, as a user's would. Dev F1 is ragged, so each repeat takes another seed.
"""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from benchmarks.scaling_up import copies_for, varied_copies
from benchmarks.speed.bench import RECIPES, Bench
from benchmarks.speed.measuring import CHILD, measure
from benchmarks.speed.results import Faster, Figure, Result
from benchmarks.speed.tables import open_table, session, stored
from sparkfcm.models.recipe import Recipe
from sparkfcm.spark.stages.train import Data, Training
from sparkfcm.training.request import Request

PAIRS, VARIED_SHARE = 2_000_000, 0.3


class Run(NamedTuple):
    job: Figure
    epochs: Sequence[Mapping[str, Any]]

    @property
    def best(self) -> float:
        return float(max(epoch["dev_f1"] for epoch in self.epochs))

    def seconds_until(self, f1: float) -> float:
        """The whole job, had it stopped on reaching `f1`."""
        needed = next(n for n, epoch in enumerate(self.epochs, 1) if epoch["dev_f1"] >= f1)
        return float(self.job.cost - sum(epoch["seconds"] for epoch in self.epochs[needed:]))

    def __str__(self) -> str:
        return ", ".join(f"{100 * epoch['dev_f1']:.1f}" for epoch in self.epochs)


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    table, recipe = labelled_table(bench, PAIRS), RECIPES["paper"]
    # All the documents but few of their pairs, so that no run pays for warming the JVM up.
    train(bench, recipe.replace(epochs=1, max_between=0), table, 2, scratch)
    seeds = [
        [train(bench, recipe.replace(seed=seed), table, workers, scratch) for workers in (2, 1)]
        for seed in range(bench.repeats)
    ]
    note = "Dev F1 by epoch. " + " ".join(f"Two: {two}; one: {one}." for two, one in seeds)
    targets = [min(two.best, one.best) for two, one in seeds]
    by_workers = list(zip(*seeds, strict=True))
    ours, theirs = (Figure(list(map(Run.seconds_until, runs, targets))) for runs in by_workers)
    yield Result("to the lower best dev F1", ours, Faster(1.5, 1.85), "one worker", theirs, note)
    ours, theirs = (Figure([each.job.cost for each in runs]) for runs in by_workers)
    yield Result("to the end of training", ours, Faster(), "one worker", theirs)
    ours, theirs = (Figure([e["seconds"] for r in runs for e in r.epochs]) for runs in by_workers)
    yield Result("an epoch", ours, Faster(), "one worker", theirs)


def labelled_table(bench: Bench, pairs: int) -> Path:
    documents = bench.documents("crossre", "train", "test")
    copies = copies_for(documents, bench.scaled(pairs))
    return stored(bench, f"labelled-{copies}", varied_copies(documents, copies, share=VARIED_SHARE))


def train(bench: Bench, recipe: Recipe, table: Path, workers: int, scratch: Path) -> Run:
    dev, reports = stored(bench, "crossre-dev", bench.documents("crossre", "dev").to_batches()), []
    with session() as spark:
        # With no version, a run cannot resume from the checkpoint of an interrupted one.
        data = (Data(open_table(spark, folder).read()) for folder in (table, dev))
        training = Training(Request(recipe), *data, workers, reports.append)
        return Run(measure(partial(training.publish, str(scratch / "model")), 1, CHILD), reports)
