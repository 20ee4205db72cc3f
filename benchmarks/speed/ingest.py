"""`ingest` of raw text against spaCy's whole `nlp.pipe` on as many cores, with models loaded.

spaCy runs in a process per core, each on an even share of the texts, at the better of two batch
sizes. It keeps nothing, which spares it what `n_process` would spend on sending documents back.
"""

import multiprocessing
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path

import spacy

from benchmarks.speed.bench import CORES, Bench
from benchmarks.speed.measuring import CHILD, measure, seconds_of
from benchmarks.speed.results import Faster, Figure, Result
from benchmarks.speed.tables import BATCH, session
from sparkfcm.formats.options import IngestOptions
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.spark.stages.ingest import Destination, ingest_files

_BATCH_SIZES = (4, 256)
_load = cache(spacy.load)


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    texts, folder = bench.documents("gum", "all")["text"].to_pylist(), scratch / "texts"
    folder.mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    theirs = _time_spacy(texts, bench.repeats)
    with session() as spark:
        destination = Destination(str(scratch / "documents"), BATCH, True, 0)
        job = partial(ingest_files, spark, [str(folder)], destination, IngestOptions("text"))
        tokens = job().counts["tokens"]
        ours = measure(job, bench.repeats, CHILD)
    ours, theirs = (figure.per(tokens, "tokens") for figure in (ours, theirs))
    note = f"{tokens:,} tokens. Ours includes the job's fixed costs, and writing the table."
    yield Result("raw text", ours, Faster(0.9, 1.5), "nlp.pipe", theirs, note)


def _time_spacy(texts: Sequence[str], repeats: int) -> Figure:
    shares: list[list[str]] = [[] for _ in range(CORES)]
    for text in sorted(texts, key=len, reverse=True):
        min(shares, key=lambda share: sum(map(len, share))).append(text)
    spawn = multiprocessing.get_context("spawn")
    with ExitStack() as stack:
        pools = [stack.enter_context(ProcessPoolExecutor(1, spawn)) for _ in shares]

        def annotate(size: int, part: slice = slice(None)) -> None:
            both = zip(pools, shares, strict=True)
            for running in [pool.submit(_pipe, share[part], size) for pool, share in both]:
                running.result()

        trial = partial(annotate, part=slice(None, None, 3))
        trial(_BATCH_SIZES[0])  # loads the pipeline
        best = min(_BATCH_SIZES, key=lambda size: seconds_of(partial(trial, size)))
        return measure(partial(annotate, best), repeats, CHILD)


def _pipe(texts: Sequence[str], batch_size: int) -> None:
    deque(_load(DEFAULT_PIPELINE).pipe(texts, batch_size=batch_size), maxlen=0)
