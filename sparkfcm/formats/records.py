"""What every reader is made of.

A file is cut into records, each the text of one document, and a record is parsed into a draft.
Cutting is cheap and parsing needs nothing but the record, so one file's records can be spread
over a cluster.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from sparkfcm.documents.draft import Draft
from sparkfcm.errors import DocumentError


class Record(NamedTuple):
    path: str
    line: int | None  # of the record's first line, from 1; None for a whole file
    text: str

    @property
    def source(self) -> str:
        """Where the record is. Also the id of a document that has none of its own."""
        return self.path if self.line is None else f"{self.path}:{self.line}"

    def error(self, reason: str, lines_down: int) -> DocumentError:
        """An error about a later line of the record."""
        return DocumentError(reason, source=f"{self.path}:{(self.line or 1) + lines_down}")


@dataclass(frozen=True)
class Format:
    parse: Callable[[Record], Draft]
    # Cuts a whole file into records. None means a record per line, so a file can be read in parts.
    split: Callable[[Record], Iterable[Record]] | None = None


def split_lines(text: str) -> list[str]:
    """Lines end in LF, CRLF or CR, as for Hadoop; `str.splitlines` also cuts at U+2028."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def cut_before(file: Record, lines: list[str], firsts: Iterable[int]) -> Iterable[Record]:
    """The records that start at the given line indices, and whatever precedes the first."""
    edges = sorted({0, *firsts})
    for first, last in zip(edges, [*edges[1:], len(lines)], strict=True):
        text = "\n".join(lines[first:last])
        if text.strip():
            yield Record(file.path, first + 1, text)
