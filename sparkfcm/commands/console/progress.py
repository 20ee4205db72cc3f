"""Long work on standard error: a bar on a terminal, and a line now and then in a log."""

import logging
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from sparkfcm.progress import BYTES, Poll, Status

logger = logging.getLogger(__name__)

_REDRAW_SECONDS = 0.25
_FIRST_LINE_SECONDS, _LONGEST_SILENCE = 10, 300


class StderrHandler(logging.StreamHandler):  # type: ignore[type-arg]
    """Follows `sys.stderr`, which a bar replaces so that messages appear above it."""

    def emit(self, record: logging.LogRecord) -> None:
        self.stream: Any = sys.stderr
        super().emit(record)


class Pace:
    """Rate and time left, from the changes seen in one piece of work."""

    def __init__(self, now: float) -> None:
        self._started = self._changed = now
        self._done = 0

    def describe(self, status: Status, now: float) -> str:
        if status.done != self._done:
            self._done, self._changed = status.done, now
        scale, unit = (1000, "kB") if status.unit == BYTES else (1, status.unit)
        total = f"/{status.total / scale:,.0f}" if status.total else ""
        parts = [f"{status.done / scale:,.0f}{total} {unit}"]
        if status.done and self._changed > self._started:
            rate = status.rate or status.done / (self._changed - self._started)
            decimals = 0 if rate >= 10 * scale else 2
            per_second = " kB/s" if status.unit == BYTES else "/s"
            parts.append(f"{rate / scale:,.{decimals}f}{per_second}")
            if status.total:
                left = max((status.total - status.done) / rate - (now - self._changed), 0)
                bound = "at most " if status.may_end_early else ""
                parts.append(f"{bound}{_clock(left)} left")
        else:
            parts.append(f"{_clock(now - self._started)} so far")
        return ", ".join(filter(None, [*parts, status.note]))


def draws_bars() -> bool:
    """Spark's own log, which --verbose shows, would tear a bar apart."""
    return sys.stderr.isatty() and not logger.isEnabledFor(logging.DEBUG)


@contextmanager
def show(poll: Poll) -> Iterator[None]:
    """A watcher for `progress.WATCHER`."""
    pace = Pace(time.monotonic())

    def look() -> tuple[Status, str]:
        status = poll()
        return status, pace.describe(status, time.monotonic())

    with (_bar if draws_bars() else _lines)(look):
        yield


@contextmanager
def _bar(look: Callable[[], tuple[Status, str]]) -> Iterator[None]:
    from rich.console import Console
    from rich.live import Live
    from rich.progress_bar import ProgressBar
    from rich.table import Column, Table

    console = Console(stderr=True, highlight=False, markup=False)

    def draw() -> Table:
        status, text = look()
        width = min(max(console.width - len(status.title + text) - 3, 5), 20)
        row = Table.grid(*(Column(no_wrap=True) for _ in range(3)), padding=(0, 1))
        row.add_row(status.title, ProgressBar(status.total or None, status.done, width), text)
        return row

    options: Any = {"transient": True, "redirect_stdout": False}
    with Live(
        console=console, get_renderable=draw, refresh_per_second=1 / _REDRAW_SECONDS, **options
    ):
        yield


@contextmanager
def _lines(look: Callable[[], tuple[Status, str]]) -> Iterator[None]:
    """Each silence is twice as long as the last, up to a limit."""
    ended = threading.Event()

    def write() -> None:
        silence, due = _FIRST_LINE_SECONDS, time.monotonic() + _FIRST_LINE_SECONDS
        while not ended.wait(1):
            status, text = look()
            if time.monotonic() >= due:
                logger.info("%s: %s", status.title, text)
                silence = min(2 * silence, _LONGEST_SILENCE)
                due = time.monotonic() + silence

    writer = threading.Thread(target=write, daemon=True)
    writer.start()
    try:
        yield
    finally:
        ended.set()
        writer.join()


def _clock(seconds: float) -> str:
    return str(timedelta(seconds=round(seconds))).removeprefix("0:")
