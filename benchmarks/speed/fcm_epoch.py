"""An epoch of FCM on SemEval, with the paper's templates, on one core.

We skip negligible updates, of which there are more in each epoch, so the first epoch is shown
apart from the mean. The authors' C++ does the same work in every epoch.
"""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.scaling_up import one_batch
from benchmarks.speed.bench import RECIPES, Bench
from benchmarks.speed.epochs import Encoded
from benchmarks.speed.peers import authors
from benchmarks.speed.results import Faster, Figure, Result

EPOCHS = 10
_VARIANTS = (("fixed", False, "RE_FCT_fixed"), ("fine-tuned", True, "RE_FCT"))
_NOTE = "Our examples are encoded once, untimed. The C++ parses its text in each epoch."


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    documents = bench.documents("semeval", "train")
    for name, fine_tune, program in _VARIANTS:
        recipe = RECIPES["paper"].replace(fine_tune=fine_tune)
        encoded = Encoded.alone(recipe, documents, scratch / name)
        seconds, peak = encoded.time_epochs(EPOCHS, bench.repeats)
        theirs = None
        if bench.fcm:
            train = list(authors.instances(one_batch(documents), encoded.vectors, typed=False))
            theirs = authors.time_passes(
                bench.fcm / program, train, train[:1], encoded.vectors, bench.repeats, scratch
            ).training
        for which, costs in (("epoch 1", seconds[:, 0]), (f"epochs 1-{EPOCHS}", seconds.mean(1))):
            ours = Figure(costs.tolist(), peak_mb=peak).per(len(encoded.train), "pairs")
            if theirs:
                yield Result(f"{name}, {which}", ours, Faster(6, 20), authors.NAME, theirs, _NOTE)
            else:
                yield Result(f"{name}, {which}", ours)
