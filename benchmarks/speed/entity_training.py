"""`train entities` against MLlib, to MLlib's best dev F1, on one warm session.

Both learn the paper's features of CoNLL-2003 under the unseen-entity protocol, and are judged by
the micro-F1 of their likeliest class. Our time is the whole job's, from documents to a stored
model. MLlib's is that of `fit` alone, and of its shortest fit that comes close to its best.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.metrics import f1_score

from benchmarks.speed.bench import Bench
from benchmarks.speed.epochs import Encoded
from benchmarks.speed.measuring import CHILD, measure
from benchmarks.speed.peers import mllib
from benchmarks.speed.results import Faster, Result
from benchmarks.speed.tables import open_table, session, stored
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.recipe import make_recipe
from sparkfcm.settings import ENTITIES
from sparkfcm.spark.stages.train import Data, Training
from sparkfcm.training.request import Request

_CLOSE = 0.005
_RATES = {"rate": 0.2, "factor_rate": 0.1, "l2": 0.001, "dropout": 0.0}
"""Those of `conf/fm-conll2003.toml`: chosen on dev data, as MLlib's step size was."""


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    recipe = make_recipe(ENTITIES, features="paper", unseen=True, **_RATES)
    splits = {split: bench.documents("conll", split) for split in ("train", "dev")}
    encoded = Encoded.alone(recipe, splits["train"], scratch, splits["dev"])
    tables = [stored(bench, f"conll-{name}", split.to_batches()) for name, split in splits.items()]
    with session() as spark:
        fits = list(mllib.fits(spark, encoded, recipe.factors))
        scores = {fit.iterations: _f1(encoded, fit.dev_classes) for fit in fits}
        target = max(scores.values())
        shortest = next(fit for fit in fits if scores[fit.iterations] >= target - _CLOSE)
        epochs, reached = _epochs_to(target, encoded, recipe.epochs)
        train, dev = (Data.of(open_table(spark, table)) for table in tables)
        training = Training(Request(recipe.replace(epochs=epochs)), train, dev)
        job = partial(training.publish, str(scratch / "model"))
        job()
        ours = measure(job, bench.repeats, CHILD)
    curve = ", ".join(f"{100 * f1:.1f} after {iterations}" for iterations, f1 in scores.items())
    note = f"Dev F1: MLlib {curve} iterations; ours {100 * reached:.1f} after {epochs} epoch(s)."
    if reached < target:
        yield Result("never reached MLlib's F1", ours, note=note)
    else:
        yield Result("to MLlib's best F1", ours, Faster(10, 50), "MLlib", shortest.seconds, note)


def _epochs_to(target: float, encoded: Encoded, most: int) -> tuple[int, float]:
    """Training is deterministic, so a run in this process tells what the job will reach."""
    learner = encoded.new_learner()
    for epoch in range(1, most + 1):
        learner.run_epoch(epoch, encoded.train)
        f1 = _f1(encoded, learner.score(encoded.dev)[:, : len(encoded.classes)].argmax(axis=1))
        if f1 >= target:
            break
    return epoch, f1


def _f1(encoded: Encoded, predicted: np.ndarray) -> float:
    entities = range(NOTHING + 1, len(encoded.classes))
    gold = encoded.class_of(encoded.dev)
    return float(f1_score(gold, predicted, labels=entities, average="micro"))
