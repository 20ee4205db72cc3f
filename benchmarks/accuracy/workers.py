"""Whether training on many workers scores as well as training on one."""

import os
from functools import partial
from pathlib import Path
from statistics import fmean

import pyarrow as pa

from benchmarks.accuracy.bench import Bench, Trainer
from benchmarks.accuracy.report import header, pick, row, spread
from benchmarks.simulated_ranks import train_on_threads
from sparkfcm.models.model import Model
from sparkfcm.training.request import Request

MODELS = {"semeval": "relations", "conll": "entities --unseen"}
HOROVOD_WORKERS = (1, 2, 4)
SIMULATED_RANKS = 16
TOLERANCE = 0.5


def workers(bench: Bench) -> None:
    """1, 2 and 4 Horovod workers on local Spark, and 16 ranks simulated in one process."""
    master = f"--master local[{max(HOROVOD_WORKERS)}] pyspark-shell"
    os.environ.setdefault("PYSPARK_SUBMIT_ARGS", master)
    trainers: dict[str, Trainer] = {
        **{str(n): partial(train_on_spark, workers=n) for n in HOROVOD_WORKERS},
        f"{SIMULATED_RANKS}, simulated": partial(train_on_threads, ranks=SIMULATED_RANKS),
    }
    header("Test macro-F1 of the defaults", "Corpus", "Workers", "F1", "Against one worker")
    for corpus in filter(bench.corpora.has, MODELS):
        splits, means = bench.splits(corpus), []
        for name, trainer in trainers.items():
            f1 = pick(bench.repeat(MODELS[corpus], splits, trainer=trainer), "macro", "f1")
            means.append(100 * fmean(f1))
            gap = means[-1] - means[0]
            row(corpus, name, spread(f1), f"{gap:+.2f}" + " **missed**" * (abs(gap) > TOLERANCE))


def train_on_spark(
    request: Request, documents: pa.Table, folder: Path, *, dev: pa.Table | None, workers: int
) -> Model:
    from sparkfcm.spark.session import get_session
    from sparkfcm.spark.stages.train import Data, Training

    frame = get_session().createDataFrame
    folder.mkdir()
    held_out = None if dev is None else Data(frame(dev))
    return Training(request, Data(frame(documents)), held_out, workers).run(folder)
