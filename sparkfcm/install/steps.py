"""Set-up steps that show progress, wait for each other, and can be repeated after a kill."""

import fcntl
import hashlib
import logging
import os
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib import invalidate_caches
from pathlib import Path

from sparkfcm.cache import cache_folder
from sparkfcm.errors import SparkfcmError

logger = logging.getLogger(__name__)

_SECONDS_BETWEEN_SIGNS_OF_LIFE = 20


@contextmanager
def step(title: str) -> Iterator[None]:
    """Announce a step, and keep saying that it runs while it takes long."""
    started, finished = time.monotonic(), threading.Event()

    def show_life() -> None:
        while not finished.wait(_SECONDS_BETWEEN_SIGNS_OF_LIFE):
            logger.info("  still working, %.0f s", time.monotonic() - started)

    logger.info("%s ...", title)
    threading.Thread(target=show_life, daemon=True).start()
    try:
        yield
    finally:
        finished.set()


@contextmanager
def one_at_a_time(resource: str) -> Iterator[None]:
    """Hold a lock on `resource`. The system frees it when we and our commands have all ended."""
    with _state_file(resource, "lock").open("w") as lock:
        os.set_inheritable(lock.fileno(), True)
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            with step("Waiting for another set-up to finish"):
                fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def run_quietly(command: Sequence[str], environment: Mapping[str, str] | None = None) -> None:
    """Run a command, keeping its output only if it fails."""
    handle, log = tempfile.mkstemp(suffix=".log", dir=cache_folder("setup"))
    logger.debug("Running %s; its output goes to %s", " ".join(command), log)
    with open(handle, "wb") as output:
        status = subprocess.call(
            command,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            close_fds=False,  # so that a command which outlives us still holds our locks
        )
    if status != 0:
        last_line = Path(log).read_text(errors="replace").strip().rpartition("\n")[2]
        raise SparkfcmError(f"set-up failed: {last_line} (the whole output is in {log})")
    os.remove(log)


def pip_install(*arguments: str, python: str = sys.executable) -> None:
    """Install with pip. After a kill pip may take half a package for whole, so then redo all."""
    underway = _state_file(f"{python} {arguments}", "underway")
    redo = ["--ignore-installed"] if underway.exists() else []
    underway.touch()
    run_quietly([python, "-m", "pip", "install", *redo, *arguments])
    underway.unlink()


def is_unfinished(part: str) -> bool:
    """Did installing `part` into this environment start and not end?"""
    return _unfinished_mark(part).exists()


@contextmanager
def installing(part: str) -> Iterator[None]:
    """Count `part` as unfinished, whatever files of it are there, until the block succeeds."""
    _unfinished_mark(part).touch()
    with step(f"Installing {part}"):
        yield
    _unfinished_mark(part).unlink()
    invalidate_caches()


def _unfinished_mark(part: str) -> Path:
    return _state_file(f"{sys.prefix} {part}", "unfinished")


def _state_file(subject: str, kind: str) -> Path:
    return cache_folder("setup") / f"{hashlib.sha256(subject.encode()).hexdigest()[:16]}.{kind}"
