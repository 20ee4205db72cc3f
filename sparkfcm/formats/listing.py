"""Finds input files on a local disk.

Names are bytes here. Java would drop or garble those that its locale cannot spell, and Hadoop
takes a colon for the end of a scheme.
"""

import glob
import os
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple, Self

from sparkfcm.errors import SparkfcmError

_ALTERNATIVES = re.compile(r"(?<!\\)\{([^{}]*)\}")


class File(NamedTuple):
    path: bytes  # a local path, or a URI
    size: int  # as stored, so before it is expanded
    modified: int = 0  # milliseconds since the epoch

    @property
    def name(self) -> str:
        return readable(self.path)

    @classmethod
    def at(cls, path: bytes) -> Self:
        status = os.stat(path)
        return cls(path, status.st_size, status.st_mtime_ns // 10**6)


class Listing(NamedTuple):
    files: list[File]
    passed_over: int  # empty files and hidden ones


def readable(path: bytes) -> str:
    r"""A path as text, with `\xe9` for a byte that is not UTF-8."""
    return path.decode(errors="backslashreplace")


def is_hidden(name: str) -> bool:
    """By Spark's rule, which passes over markers such as _SUCCESS and unfinished copies."""
    marked = name.startswith(".") or (name.startswith("_") and "=" not in name)
    return marked or name.endswith("._COPYING_")


def expand_glob(pattern: str) -> list[str]:
    r"""The matches of a glob in Hadoop's syntax, which has `{a,b}`, `[^a]` and `\*`."""
    if found := _ALTERNATIVES.search(pattern):
        before, after = pattern[: found.start()], pattern[found.end() :]
        return [path for one in found[1].split(",") for path in expand_glob(before + one + after)]
    pattern = re.sub(r"\\(.)|\[\^", lambda m: glob.escape(m[1]) if m[1] else "[!", pattern)
    return glob.glob(pattern, include_hidden=True)


def list_files(paths: Iterable[str], *, named: bool) -> Listing:
    """The files at or below these paths. One that the user `named` is read even if hidden."""
    files, passed_over = [], 0
    try:
        for top in map(os.fsencode, paths):
            hidden = not named and is_hidden(readable(os.path.basename(top)))
            for file in _walk(top, False, ()) if os.path.isdir(top) else [_file(top, hidden)]:
                if file:
                    files.append(file)
                else:
                    passed_over += 1
    except OSError as error:
        path = readable(os.fsencode(error.filename))
        raise SparkfcmError(f"Cannot list {path}: {error.strerror}.") from None
    return Listing(files, passed_over)


def _walk(folder: bytes, hidden: bool, above: tuple[bytes, ...]) -> Iterator[File | None]:
    real = os.path.realpath(folder)
    if real in above or (hidden and not os.access(folder, os.R_OK | os.X_OK)):
        return
    with os.scandir(folder) as entries:
        for entry in entries:
            hides = hidden or is_hidden(readable(entry.name))
            if entry.is_dir():
                yield from _walk(entry.path, hides, (*above, real))
            else:
                yield _file(entry.path, hides)


def _file(path: bytes, hidden: bool) -> File | None:
    """None for a file that is passed over."""
    if hidden:
        return None
    try:
        file = File.at(path)
    except FileNotFoundError:  # a broken link stays in the list, to be rejected by name
        return File(path, 1) if os.path.islink(path) else None
    return file if file.size else None
