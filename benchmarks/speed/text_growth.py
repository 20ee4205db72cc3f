"""The peak memory of a worker of `extract FILES --model`, on a corpus and on ten times as much."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks.speed import texts
from benchmarks.speed.bench import Bench
from benchmarks.speed.growth import WORKER_GROWTH
from benchmarks.speed.measuring import CHILD, watching_memory
from benchmarks.speed.results import Excess, Figure, Result
from benchmarks.speed.tables import WORKER_MB, session
from benchmarks.speed.text_files import job_for, large_files

TOKENS = 40_000_000


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    model, corpus = bench.extractor_folder("crossre"), list(texts.varied(bench, TOKENS))
    few, small = _peak(model, corpus[: len(corpus) // 10], scratch / "small")
    many, large = _peak(model, corpus, scratch / "large")
    note = f"{many:,} tokens against {few:,}."
    yield Result("memory of a worker", large, WORKER_GROWTH, "a tenth", small, note)
    yield Result("memory of a worker", large, Excess(WORKER_MB))


def _peak(model: Path, corpus: list[str], folder: Path) -> tuple[int, Figure]:
    """Extract with new workers. Returns the tokens read, and the largest worker's peak."""
    with session() as spark, watching_memory() as peaks:
        tokens = job_for(spark, model, corpus, large_files, folder)()
    return tokens, Figure([peaks[CHILD]], "MB")
