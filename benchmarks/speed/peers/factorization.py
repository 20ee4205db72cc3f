"""libFM and xLearn on one thread. Each learns one class against the rest in a run.

Only their passes over examples in memory are timed: not parsing, evaluating or saving.
"""

import csv
import re
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from benchmarks.speed.epochs import Encoded
from benchmarks.speed.measuring import stamped_lines
from benchmarks.speed.results import Figure

Run = Callable[[Path, int, int], tuple[float, float]]
"""From a file, the factors and the epochs to the mean seconds of an epoch, and the peak MB."""

_XLEARN = """
import os, sys, xlearn
os.environ.setdefault("USER", "user")  # it names its log after the user, and aborts without one
file, solver, factors, epochs = sys.argv[1:]
model = xlearn.create_fm()
model.setTrain(file)
model.disableNorm()
settings = {"task": "binary", "opt": solver, "lr": 0.05, "k": int(factors), "epoch": int(epochs)}
model.fit({**settings, "nthread": 1, "log": file + ".log"}, file + ".model")
"""
_XLEARN_EPOCH = re.compile(r"Epoch\s+Train|\d+%")  # the table's header, and then its rows


def write_problems(encoded: Encoded, scratch: Path) -> list[Path]:
    """Our own features, shuffled, in a LIBSVM file for each class."""
    order = np.random.default_rng(0).permutation(encoded.train)
    rows = [" ".join(f"{row}:1" for row in encoded.features_of(example)) for example in order]
    files = [scratch / f"class-{number}" for number in range(len(encoded.classes))]
    for number, file in enumerate(files):
        signs = np.where(encoded.class_of(order) == number, 1, -1)
        file.write_text("".join(f"{sign} {row}\n" for sign, row in zip(signs, rows, strict=True)))
    return files


def time_epoch(run: Run, files: Sequence[Path], factors: int, epochs: int, repeats: int) -> Figure:
    """The seconds of an epoch, summed over the classes."""
    runs = np.array([[run(file, factors, epochs) for file in files] for _ in range(repeats)])
    return Figure(runs[..., 0].sum(axis=1).tolist(), peak_mb=float(runs[..., 1].max()))


def libfm(program: Path, file: Path, factors: int, epochs: int) -> tuple[float, float]:
    """By SGD, its fastest method, and by its own log."""
    log = file.with_suffix(".rlog")
    data = ["-task", "c", "-train", file, "-test", file, "-rlog", log, "-dim", f"1,1,{factors}"]
    solver = ["-method", "sgd", "-learn_rate", 0.05, "-init_stdev", 0.02, "-iter", epochs]
    _, peak = stamped_lines([program, *data, *solver])
    rows = csv.DictReader(log.read_text().splitlines(), delimiter="\t")
    return sum(float(row["time_learn"]) for row in rows) / epochs, peak


def xlearn(python: Path, solver: str, file: Path, factors: int, epochs: int) -> tuple[float, float]:
    """By when it prints each epoch's line, since it rounds its own times to 10 ms."""
    lines, peak = stamped_lines([python, "-c", _XLEARN, file, solver, factors, epochs])
    stamps = [when for when, line in lines if _XLEARN_EPOCH.search(line)]
    return (stamps[epochs] - stamps[0]) / epochs, peak
