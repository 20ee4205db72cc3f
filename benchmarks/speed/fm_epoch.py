"""An epoch of the factorization machine on one core: the paper's features and five classes.

The data is CoNLL-2003 under the unseen-entity protocol. Dropout is off, as it would spare us
features that the peers must read.
"""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.speed.bench import Bench
from benchmarks.speed.epochs import Encoded
from benchmarks.speed.peers.factorization import Run, libfm, time_epoch, write_problems, xlearn
from benchmarks.speed.results import Faster, Figure, Result
from sparkfcm.models.recipe import make_recipe
from sparkfcm.settings import ENTITIES

EPOCHS = 5

_REPEATS = 5
"""For each of the usual ones, as a run takes a few hundredths of a second."""


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    recipe = make_recipe(ENTITIES, features="paper", unseen=True, dropout=0.0)
    encoded = Encoded.alone(recipe, bench.documents("conll", "train"), scratch)
    repeats = _REPEATS * bench.repeats
    seconds, peak = encoded.time_epochs(EPOCHS, repeats)
    work, count = f"epochs 1-{EPOCHS}", len(encoded.train)
    ours = Figure(seconds.mean(axis=1).tolist(), peak_mb=peak).per(count, "examples")
    note = f"{count:,} examples, {len(encoded.classes)} classes, {recipe.factors} factors."

    peers: dict[str, Run] = {"libFM": partial(libfm, bench.libfm)} if bench.libfm else {}
    for solver in ("sgd", "adagrad") if bench.xlearn else ():
        peers[f"xLearn, {solver}"] = partial(xlearn, bench.xlearn, solver)
    if not peers:
        yield Result(work, ours, note=note)
    files = write_problems(encoded, scratch)
    for name, peer in peers.items():
        theirs = time_epoch(peer, files, recipe.factors, EPOCHS, repeats)
        yield Result(work, ours, Faster(4, 8), name, theirs.per(count, "examples"), note)
