"""Lets a program watch long work. The library only says how far it is, and shows nothing."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from contextvars import ContextVar
from typing import NamedTuple

BYTES = "bytes"


class Status(NamedTuple):
    title: str
    done: int
    total: int | None
    unit: str
    may_end_early: bool = False
    note: str = ""
    rate: float | None = None  # units a second, where the work knows better than the clock


Poll = Callable[[], Status]
"""Cheap, and safe to call from any thread."""

WATCHER: ContextVar[Callable[[Poll], AbstractContextManager[object]]] = ContextVar(
    "watcher", default=nullcontext
)


def watched(poll: Poll) -> AbstractContextManager[object]:
    """Enclose long work in this."""
    return WATCHER.get()(poll)
