"""The headline scores, each beside the published one and the least that we accept."""

from statistics import fmean
from typing import NamedTuple

from benchmarks.accuracy.bench import Bench, recipe_of
from benchmarks.accuracy.report import NOT_RUN, header, pick, row, spread, verdict

_FIXED = "relations --model fcm --features paper"
_TUNED = f"{_FIXED} --fine-tune"


class Floor(NamedTuple):
    corpus: str
    name: str
    settings: str
    average: str
    published: float | None
    floor: float


FLOORS = [
    Floor("semeval", "defaults", "relations", "macro", 86.3, 84.0),
    Floor("scierc", "defaults", "relations", "micro", 68.5, 59),
    Floor("crossre", "defaults", "relations", "micro", None, 34),
    Floor("conll", "unseen, defaults", "entities --unseen", "macro", 57.27, 76),
    Floor(
        "conll",
        "unseen, paper features",
        "entities --unseen --features paper",
        "macro",
        57.27,
        57.3,
    ),
    *(
        Floor("semeval", f"paper templates, {name}", f"{flags} --types {types}", "macro", f1, floor)
        for name, flags, floor, published in (
            ("fixed", _FIXED, 81.5, (None, 81.4, 82.0)),
            ("fine-tuned", _TUNED, 82.0, (None, 83.0, 82.5)),
        )
        for types, f1 in zip(("none", "ner", "wordnet"), published, strict=True)
    ),
]


def floors(bench: Bench) -> None:
    """The headline scores, with expected calibration error."""
    columns = ("Corpus", "Model", "Types", "Average", "F1", "Published", "Floor", "ECE")
    header("Test scores", *columns)
    for corpus, name, settings, average, published, floor in FLOORS:
        recipe = recipe_of(settings)
        start = corpus, name, None if recipe.unseen else recipe.types, average
        if not bench.can_run(corpus, settings):
            row(*start, NOT_RUN, published, floor, None)
            continue
        outcomes = bench.repeat(settings, bench.splits(corpus))
        f1, error = pick(outcomes, average, "f1"), fmean(pick(outcomes, "row_calibration_error"))
        row(*start, spread(f1), published, verdict(f1, floor), f"{error:.3f}")
