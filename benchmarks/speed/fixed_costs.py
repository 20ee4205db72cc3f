"""Whole commands, from the shell to their exit, with the kernels compiled already."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from benchmarks.speed.bench import Bench
from benchmarks.speed.measuring import CHILD, measure, take_turns
from benchmarks.speed.results import Excess, Result
from benchmarks.speed.scoring import extract_all
from benchmarks.speed.tables import stored

_DOCUMENTS = 20

# In our session, so that the two jobs' JVMs start alike.
_COPY = """
import sys
from sparkfcm.spark.session import get_session
get_session().read.parquet(sys.argv[1]).write.mode("overwrite").parquet(sys.argv[2])
"""


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    model, job = bench.model_folder("default", "crossre"), partial(_python, "-m", "sparkfcm")
    for name, call in (("--help", ["--help"]), ("inspect MODEL", ["inspect", model])):
        yield Result(name, measure(partial(job, *call), bench.repeats, CHILD), Excess(1))

    documents = bench.documents("crossre", "dev")[:_DOCUMENTS].to_batches()
    extract_all(bench.model("default", "crossre"), documents)  # compiles the kernels
    table = stored(bench, "few", documents)
    pq.write_table(pa.table({"number": [1]}), scratch / "row.parquet")
    options = ["--relations", model, "--output", scratch / "tables", "--force"]
    jobs = [
        partial(job, "extract", table, *options),
        partial(_python, "-c", _COPY, scratch / "row.parquet", scratch / "copy"),
    ]
    ours, theirs = take_turns(jobs, bench.repeats, CHILD)
    yield Result(f"extract, {_DOCUMENTS} documents", ours, Excess(4), "copying a row", theirs)


def _python(*arguments: object) -> None:
    subprocess.run([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL, check=True)
