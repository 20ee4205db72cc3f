"""Two Horovod workers against one, to the same dev F1, on two million pairs.

The pairs are CrossRE's, with a share of the words varied, and the model is the paper's. The F1 to
reach is the lower of the two runs' best. Epochs after it are taken off the whole job's time.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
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
from sparkfcm.training.plan import Request

PAIRS, VARIED_SHARE, EPOCHS = 2_000_000, 0.3, 2


class Run(NamedTuple):
    job: Figure
    epochs: Sequence[Mapping[str, Any]]

    def until(self, f1: float) -> tuple[Figure, Figure]:
        """The whole job, and its epochs alone, had it stopped on reaching `f1`."""
        needed = next(n for n, epoch in enumerate(self.epochs, 1) if epoch["dev_f1"] >= f1)
        seconds = [epoch["seconds"] for epoch in self.epochs]
        whole = self.job._replace(costs=[self.job.cost - sum(seconds[needed:])])
        return whole, Figure([sum(seconds[:needed])])

    def __str__(self) -> str:
        return ", ".join(f"{100 * epoch['dev_f1']:.1f}" for epoch in self.epochs)


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    table, recipe = labelled_table(bench, PAIRS), replace(RECIPES["paper"], epochs=EPOCHS)
    # All the documents but few of their pairs, so that neither run pays for warming the JVM up.
    train(bench, replace(recipe, epochs=1, max_between=0), table, 2, scratch)
    two, one = (train(bench, recipe, table, workers, scratch) for workers in (2, 1))
    target = min(max(epoch["dev_f1"] for epoch in each.epochs) for each in (one, two))
    note = f"Dev F1 by epoch: two workers {two}; one worker {one}."
    names = ("two workers, whole job", "two workers, epochs alone")
    for name, ours, theirs in zip(names, two.until(target), one.until(target), strict=True):
        yield Result(name, ours, Faster(1.5, 1.85), "one worker", theirs, note)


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
