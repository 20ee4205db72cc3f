"""`extract FILES --model` on a warm session, in turn with MiniLM on as many cores.

The same Zipf-varied text is laid out in four ways. The extractor is CrossRE's, the slower one.
"""

import gzip
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
from pyspark.sql import SparkSession

from benchmarks.speed import texts
from benchmarks.speed.bench import CORES, Bench
from benchmarks.speed.measuring import CHILD, take_turns
from benchmarks.speed.peers import minilm
from benchmarks.speed.results import Faster, Result
from benchmarks.speed.tables import session
from sparkfcm.extraction.extractor import Setup
from sparkfcm.formats.options import IngestOptions
from sparkfcm.models.model import StoredModel, by_kind
from sparkfcm.spark.stages.extract_files import extract_files

TOKENS, SMALL_FILES, LARGE_FILES = 8_000_000, 50_000, 8
_PEER_TEXTS = 1_000
_PER_LINE = IngestOptions("text", per_line=True)

Layout = Callable[[Sequence[str], Path], IngestOptions]
"""Writes texts into a folder, and says how to read them."""


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    model, corpus = bench.extractor_folder("crossre"), list(texts.varied(bench, TOKENS))
    peer = minilm.MiniLM(bench, texts.segmented(corpus[:_PEER_TEXTS]), CORES)
    small_files = partial(_small_files, bench.scaled(SMALL_FILES))
    layouts: dict[str, tuple[Layout, Faster]] = {
        "text files": (large_files, Faster(20, 50)),
        "a Parquet column": (_parquet, Faster(20, 50)),
        f"{bench.scaled(SMALL_FILES):,} small files": (small_files, Faster(10, 25)),
        "one gzip": (_one_gzip, Faster(10, 25)),
    }
    with session() as spark:
        job_for(spark, model, corpus[:_PEER_TEXTS], large_files, scratch / "warm-up")()
        for name, (layout, bound) in layouts.items():
            job, tokens = job_for(spark, model, corpus, layout, scratch / name), []
            turns = [peer, partial(_noting, job, tokens)]
            theirs, ours = take_turns(turns, bench.repeats, CHILD)
            note = f"{name}: {tokens[0]:,} tokens, in {ours}."
            ours, theirs = ours.per(tokens[0], "tokens"), theirs.per(peer.tokens, "tokens")
            yield Result(name, ours, bound, minilm.NAME, theirs, note)


def job_for(
    spark: SparkSession, model: Path, corpus: Sequence[str], layout: Layout, folder: Path
) -> Callable[[], int]:
    """Lay out the texts. The job then does what `extract` does, and returns the tokens read."""
    (inputs := folder / "inputs").mkdir(parents=True)
    options, output = layout(corpus, inputs), str(folder / "tables")

    def job() -> int:
        setup = Setup(*by_kind(StoredModel.load(model)))
        outcome = extract_files(spark, [str(inputs)], options, output, setup, force=True)
        outcome.raise_failures()
        return sum(record.counts["words"] for record in outcome.extracted)

    return job


def large_files(corpus: Sequence[str], folder: Path) -> IngestOptions:
    for number in range(LARGE_FILES):
        (folder / f"{number}.txt").write_bytes(_lines(corpus[number::LARGE_FILES]))
    return _PER_LINE


def _parquet(corpus: Sequence[str], folder: Path) -> IngestOptions:
    for number in range(LARGE_FILES):
        pq.write_table(
            pa.table({"text": corpus[number::LARGE_FILES]}), folder / f"{number}.parquet"
        )
    return IngestOptions("table")


def _small_files(count: int, corpus: Sequence[str], folder: Path) -> IngestOptions:
    paragraphs = [line for text in corpus for line in text.splitlines() if line.strip()]
    for number in range(count):
        own = paragraphs[
            number * len(paragraphs) // count : (number + 1) * len(paragraphs) // count
        ]
        (folder / f"{number}.txt").write_text("\n".join(own), encoding="utf-8")
    return IngestOptions("text")


def _one_gzip(corpus: Sequence[str], folder: Path) -> IngestOptions:
    (folder / "all.txt.gz").write_bytes(gzip.compress(_lines(corpus), compresslevel=1))
    return _PER_LINE


def _lines(corpus: Sequence[str]) -> bytes:
    return "".join(" ".join(text.splitlines()) + "\n" for text in corpus).encode()


def _noting(job: Callable[[], int], results: list[int]) -> None:
    results.append(job())
