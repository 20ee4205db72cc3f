"""The teacher, behind its screen, and the fast model that learns from it."""

import tempfile
from pathlib import Path

import pyarrow as pa

import sparkfcm
from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.report import NOT_RUN, header, row
from sparkfcm.training.transformer.pretrained import DEFAULT_ENCODER

# The corpus, its unlabelled text, and the least that we accept of the student and the teacher.
ROWS = [
    ("ade", ("ade", "unlabelled"), 70, 74),
    ("crossre", ("wikitext", "all"), 27, 38.5),
    ("scierc", None, None, 42),
    ("semeval", None, None, 88.5),
]


def teacher(bench: Bench) -> None:
    """`train extractor --unlabelled` and `--accurate`; a seed takes many minutes."""
    header("Test F1", "Corpus", "Seed", "Fast model", "Floor", "`--accurate`", "Floor")
    for corpus, text, fast_floor, floor in ROWS:
        if not bench.corpora.has(corpus):
            row(corpus, None, NOT_RUN, fast_floor, NOT_RUN, floor)
            continue
        train, dev, test = bench.splits(corpus, parse=False)
        unlabelled = bench.corpora.load(*text, parse=False) if text else None
        for seed in bench.seeds:
            with tempfile.TemporaryDirectory() as folder:
                settings = {"encoder": DEFAULT_ENCODER, "seed": seed}
                sparkfcm.train(train, folder, dev=dev, unlabelled=unlabelled, **settings)
                fast, accurate = (_f1(Path(folder), test, flag) for flag in (False, True))
            row(corpus, seed, fast, fast_floor, accurate, floor)


def _f1(model: Path, test: pa.Table, accurate: bool) -> str:
    """End to end or, for listed pairs, SemEval's macro average on the given mentions."""
    scores = sparkfcm.evaluate(model, test, accurate=accurate)
    score = scores["end_to_end"]["micro"] if scores["end_to_end"] else scores["macro"]
    return f"{100 * score['f1']:.1f}"
