"""Measure sparkfcm and its peers on the same work, and print each ratio beside its floor.

Times are medians, with the repeats' range as a share of the median in brackets. A long run is
repeated less. MB is the peak held beside mapped files: by the largest Python worker in a Spark
job, and beyond the input in our own process. A peer that is not given is left out. Needs Linux.
"""

import argparse
import multiprocessing
import os
import platform
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from benchmarks.corpora import Corpora
from benchmarks.speed.bench import CORES, Bench
from benchmarks.speed.results import print_results

WORKS = (
    "text_in_process",
    "text_files",
    "text_growth",
    "scoring",
    "fcm_epoch",
    "fm_epoch",
    "entity_training",
    "extraction",
    "hand_over",
    "interfaces",
    "mentions",
    "workers",
    "exchange",
    "ingest",
    "fixed_costs",
    "growth",
    "training_growth",
    "long_document",
)
_NEEDS = {"text_in_process": "ade", "fm_epoch": "conll", "entity_training": "conll"}
_THREAD_LIMITS = ("OMP", "OPENBLAS", "MKL", "BLIS")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    add = parser.add_argument
    add(
        "works",
        nargs="*",
        metavar="WORK",
        help=f"{', '.join(WORKS)} (default: all that have their data)",
    )
    Corpora.add_arguments(parser)
    add("--scale", type=float, default=1.0, help="the share of each work to do; floors assume 1")
    add("--repeats", type=int, default=3, help="default: %(default)s")
    add("--keep", type=Path, metavar="DIR", help="keep models and tables here, and reuse them")
    add("--fcm", type=Path, metavar="DIR", help="holds the FCM authors' RE_FCT and RE_FCT_fixed")
    add("--libfm", type=Path, metavar="PROGRAM", help="libFM")
    add("--xlearn", type=Path, metavar="PYTHON", help="a Python that can import xlearn")
    args = parser.parse_args()
    for work in set(args.works) - set(WORKS):
        parser.error(f"there is no work {work!r}; choose from {', '.join(WORKS)}")
    if args.scale <= 0 or args.repeats < 1:
        parser.error("--scale and --repeats must be positive")
    return args


def main() -> None:
    args = parse_arguments()
    os.environ.update({f"{library}_NUM_THREADS": "1" for library in _THREAD_LIMITS})
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:CORES])
    cores = len(os.sched_getaffinity(0))
    print(f"{platform.machine()}, {cores} of {os.cpu_count()} cores; scale {args.scale:g}")
    with tempfile.TemporaryDirectory(prefix="sparkfcm-speed-") as temporary:
        folder = (args.keep or Path(temporary)).resolve() / f"scale-{args.scale:g}"
        folder.mkdir(parents=True, exist_ok=True)
        peers = args.fcm, args.libfm, args.xlearn
        bench = Bench(Corpora.of(args), args.scale, args.repeats, folder, *peers)
        possible = [work for work in WORKS if work not in _NEEDS or bench.corpora.has(_NEEDS[work])]
        for work in args.works or possible:
            started = time.perf_counter()
            # A process each, so that no work inherits another's memory, caches or JVM.
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                results = pool.submit(bench.run, work).result()
            print(f"\n{work} ({time.perf_counter() - started:.0f} s)")
            print_results(results)
            sys.stdout.flush()


if __name__ == "__main__":
    main()
