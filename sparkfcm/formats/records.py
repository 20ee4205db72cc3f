"""What every reader is made of.

A file is cut into records, each the text of one document, and a record is parsed into a document.
Cutting is cheap and parsing needs nothing but the record, so one file's records can be spread
over a cluster.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.errors import DocumentError

ID_BYTES = 6
"""Of the digest in a default id."""


class Record(NamedTuple):
    path: str  # below `root`
    line: int | None  # of the record's first line, from 1; None for a whole file
    text: str
    root: str = ""  # the folder that holds all the inputs, which is never stored
    standoff: str = ""  # the annotation file that goes with the text

    @property
    def source(self) -> str:
        return self.path if self.line is None else f"{self.path}:{self.line}"

    def default_id(self, text: str) -> str:
        """For a document with no id of its own.

        It stays the same when the data moves. The digest tells apart the documents that two
        batches hold under one file name.
        """
        words = text[:MAX_CHARACTERS].split()  # a longer text is about to be rejected
        digest = hashlib.blake2b(" ".join(words).encode(), digest_size=ID_BYTES)
        return f"{self.source}#{digest.hexdigest()}"

    def error(self, reason: str, lines_down: int) -> DocumentError:
        """An error about a later line of the record."""
        return DocumentError(reason, source=f"{self.path}:{(self.line or 1) + lines_down}")


class Skipped(NamedTuple):
    """Something in the input that is no document, to be counted under a plural noun."""

    what: str
    number: int = 1


class RawTexts(NamedTuple):
    """Sound documents that are nothing but text. They need no parsing, so they skip it."""

    columns: pa.RecordBatch  # see `raw_texts.RAW_TEXTS`


class LostFile(DocumentError):
    """A rejected file that may hold any number of documents, so it is weighed by its bytes."""

    def __init__(self, reason: str, source: str | None, size: int) -> None:
        super().__init__(reason, source=source)
        self.args = (reason, source, size)
        self.size = size


Item = Record | RawTexts | Skipped | DocumentError


@dataclass(frozen=True)
class Format:
    parse: Callable[[Record], RawDocument]
    # Cuts a whole file into records. None means a record per line, so a file can be read in parts.
    # An error that it raises rejects the whole file.
    split: Callable[[Record], Iterable[Item]] | None = None
    # For a standoff format, the endings of a document's text file and of its annotation file.
    suffixes: tuple[str, str] | None = None


def whole_file(file: Record) -> list[Record]:
    """The `split` of a format with one document in each file."""
    return [file]


def split_lines(text: str) -> list[str]:
    """Lines end in LF, CRLF or CR, as for Hadoop; `str.splitlines` also cuts at U+2028."""
    return text.replace("\r\n", "\n").replace("\r", "\n").split("\n")


def cut_before(file: Record, lines: list[str], firsts: Iterable[int]) -> Iterable[Record]:
    """The records that start at the given line indices, and whatever precedes the first."""
    edges = sorted({0, *firsts})
    for first, last in zip(edges, [*edges[1:], len(lines)], strict=True):
        text = "\n".join(lines[first:last])
        if text.strip():
            yield file._replace(line=first + 1, text=text)


def after_blank_lines(lines: list[str]) -> list[int]:
    """The index of each line that starts a block, the first block aside."""
    return [i for i in range(1, len(lines)) if lines[i].strip() and not lines[i - 1].strip()]
