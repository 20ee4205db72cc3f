"""Clocks and memory gauges."""

import os
import pty
import subprocess
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import takewhile

import psutil

from benchmarks.speed.results import Figure

DRIVER, JVM, CHILD = "driver", "JVM", "child"
Peaks = dict[str, float]
"""MB: of this process, of its JVM, and of the largest other descendant, such as a worker."""

_PATIENCE_SECONDS = 20
"""No repeat starts once the earlier ones have taken this long."""

_SAMPLE_SECONDS = 0.05
_SAMPLES_PER_SEARCH = 10


def held_mb(process: psutil.Process) -> float:
    """Resident memory, less that of mapped files."""
    memory = process.memory_info()
    return float(memory.rss - memory.shared) / 2**20


@contextmanager
def watching_memory(*, own_growth: bool = False) -> Iterator[Peaks]:
    """With `own_growth`, leave out what this process holds already, such as a work's input."""
    peaks: Peaks = defaultdict(float)
    done, own = threading.Event(), psutil.Process()
    before = {DRIVER: held_mb(own)} if own_growth else {}

    def sample(processes: Sequence[psutil.Process]) -> None:
        for process in processes:
            with suppress(psutil.NoSuchProcess):
                is_java = process.exe().endswith("java")  # a fork of it has another name
                role = DRIVER if process is own else JVM if is_java else CHILD
                peaks[role] = max(peaks[role], held_mb(process) - before.get(role, 0))

    def watch() -> None:
        while not done.is_set():
            processes = [own, *own.children(recursive=True)]
            for _ in range(_SAMPLES_PER_SEARCH):
                sample(processes)
                done.wait(_SAMPLE_SECONDS)

    watcher = threading.Thread(target=watch)
    watcher.start()
    try:
        yield peaks
    finally:
        done.set()
        watcher.join()
        sample([own])


def seconds_of(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def measure(action: Callable[[], object], repeats: int, role: str = DRIVER) -> Figure:
    """Time `action`, and note the memory of the process that has `role`."""
    with watching_memory(own_growth=True) as peaks:
        seconds = [seconds_of(action) for _ in _while_patient(repeats, _PATIENCE_SECONDS)]
    return Figure(seconds, peak_mb=peaks[role])


def _while_patient(repeats: int, seconds: float) -> Iterator[int]:
    deadline = time.perf_counter() + seconds
    return takewhile(lambda _: time.perf_counter() < deadline, range(repeats))


def take_turns(actions: Sequence[Callable[[], object]], repeats: int, role: str) -> list[Figure]:
    """Time rivals in turn, so that a JVM that is still warming up favours none of them."""
    rounds = _while_patient(repeats, _PATIENCE_SECONDS * len(actions))
    turns = [[measure(action, 1, role) for action in actions] for _ in rounds]
    return [
        Figure([run.cost for run in runs], peak_mb=max(run.peak_mb or 0.0 for run in runs))
        for runs in zip(*turns, strict=True)
    ]


def stamped_lines(command: Sequence[object]) -> tuple[list[tuple[float, str]], float]:
    """Run a program on a terminal, where it flushes each line. Returns (when, line)s and its MB."""
    reader, writer = pty.openpty()
    lines = []
    with (
        subprocess.Popen(list(map(str, command)), stdout=writer, stderr=writer) as program,
        watching_memory() as peaks,
    ):
        os.close(writer)
        with suppress(OSError), open(reader, errors="replace") as output:  # a terminal ends in EIO
            for line in output:
                lines.append((time.perf_counter(), line))
    if program.returncode:
        last = "".join(line for _, line in lines[-5:])
        raise RuntimeError(f"{command[0]} ended with status {program.returncode}:\n{last}")
    return lines, peaks[CHILD]
