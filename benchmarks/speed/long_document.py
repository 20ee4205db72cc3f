"""`extract --relations` on GUM with one document a thousand times longer than the rest.

It is set against the same text as a thousand documents. A rejected document fails the run.
"""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from benchmarks.scaling_up import lengthened, varied_copies
from benchmarks.speed.bench import Bench
from benchmarks.speed.growth import footprint
from benchmarks.speed.measuring import CHILD, JVM
from benchmarks.speed.results import Excess, Result, Within
from benchmarks.speed.tables import WORKER_MB, stored

TIMES = 1_000


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    model, documents = bench.model("default", "semeval"), bench.documents("gum", "all")
    rest, times = documents.to_pylist(), bench.scaled(TIMES)
    median = sorted(rest, key=lambda row: len(row["words"]))[len(rest) // 2]
    added = {
        "pieces": [lengthened(median, 1) | {"doc_id": f"piece-{n}"} for n in range(times)],
        "long": [lengthened(median, times) | {"doc_id": "long"}],
    }
    tables = [
        stored(bench, name, varied_copies(pa.Table.from_pylist(rest + rows, documents.schema), 1))
        for name, rows in added.items()
    ]
    pieces, long = (footprint(table, model, scratch / "tables", 1) for table in tables)
    note = f"{times * len(median['words']):,} tokens in one document; {long.pairs:,} pairs in all."
    yield Result("time", long.seconds, Within(), "in pieces", pieces.seconds, note)
    yield Result("memory of the JVM", long.memory(JVM), Within(), "in pieces", pieces.memory(JVM))
    yield Result("memory of a worker", long.memory(CHILD), Excess(WORKER_MB))
