"""Arrow batches to relation rows on one core, over ten million pairs with Zipf-varied words.

Each of our runs makes a new extractor, and includes validation, pairs, paths, features and
the rows. The peers score a sample of the same pairs, with pairs and paths given.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa

from benchmarks.scaling_up import copies_for, count_pairs, one_batch, varied_copies
from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import measure
from benchmarks.speed.peers import authors, pytorch
from benchmarks.speed.results import Faster, Figure, Result
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.models.model import Model
from sparkfcm.tally import Tally

PAIRS, PYTORCH_PAIRS, AUTHORS_PAIRS = 10_000_000, 500_000, 10_000

# The documents to score, with their splits, and the corpus that the models learn from.
_WORKLOADS = {"crossre": (("train", "dev", "test"), "crossre"), "gum": (("all",), "semeval")}


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    for name, (splits, training) in _WORKLOADS.items():
        documents = bench.documents(name, *splits)
        batches = list(varied_copies(documents, copies_for(documents, bench.scaled(PAIRS))))
        paper, default = (bench.model(recipe, training) for recipe in ("paper", "default"))
        ours, by_default = (_time_ours(m, batches, bench.repeats) for m in (paper, default))
        sample = batches[: copies_for(documents, bench.scaled(PYTORCH_PAIRS))]
        theirs, size = pytorch.time_scoring(paper, sample, bench.repeats)
        note = (
            f"{name}: {ours.count:,} pairs, {len(paper.classes)} classes. PyTorch scored "
            f"{theirs.count:,} in batches of {size}, with probabilities equal to ours."
        )
        yield Result(f"{name}, paper templates", ours, Faster(2, 5), "PyTorch", theirs, note)
        if bench.fcm is None:
            yield Result(f"{name}, default model", by_default)
            continue
        convert = partial(
            authors.instances, vectors=paper.vectors, typed=bool(paper.manifest.mention_types)
        )
        train = list(convert(one_batch(bench.documents(training, "train"))))
        every = max(count_pairs(documents) // bench.scaled(AUTHORS_PAIRS), 1)
        test = list(convert(batches[0], labelled=False, every=every))
        program = bench.fcm / "RE_FCT_fixed"
        _, theirs = authors.time_passes(program, train, test, paper.vectors, bench.repeats, scratch)
        yield Result(f"{name}, paper templates", ours, Faster(45, 100), authors.NAME, theirs)
        yield Result(f"{name}, default model", by_default, Faster(15, 45), authors.NAME, theirs)


def extract_all(model: Model, batches: Sequence[pa.RecordBatch]) -> Counter[str]:
    extractor = Extractor(Setup(model, None, ExtractOptions(all_pairs=True)))
    tally = Tally()
    counts = tally.counts
    for batch in batches:
        for table, rows in extractor.extract(batch, tally, partial=True):
            counts[table] += rows.num_rows
    return counts


def _time_ours(model: Model, batches: Sequence[pa.RecordBatch], repeats: int) -> Figure:
    pairs = extract_all(model, batches[:1])["pairs"] * len(batches)  # also loads the kernels
    return measure(partial(extract_all, model, batches), repeats).per(pairs, "pairs")
