"""Reads one task's part of the input files into records. A bad file is one more rejection."""

import io
import os
import re
import zlib
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import groupby
from typing import BinaryIO, NamedTuple

import pyarrow as pa

from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.formats.files import Content, cut_lines, cut_records, suffix_pattern
from sparkfcm.formats.listing import File
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.parquet import open_parquet, parquet_rows
from sparkfcm.formats.records import Format, Item, LostFile, whole_file
from sparkfcm.formats.streams import chunks, expanded, is_compressed, join_within, line_blocks

MAX_BYTES = 256 * 2**20
"""Of a line, or of a file that is read whole, once expanded."""

_MAX_TEXT_BYTES = 40 * 2**20
assert _MAX_TEXT_BYTES > 4 * MAX_CHARACTERS


class Part(NamedTuple):
    """A whole file, or what one task reads of it."""

    file: File
    # A plain file of lines is cut into ranges of bytes, and `line` numbers a range's first line.
    start: int = 0
    length: int = 2**63
    line: int = 1
    # A compressed file cannot be entered midway. Each of `shares` tasks expands it all, which
    # costs little beside parsing, and they take its blocks of lines in turn.
    share: int = 0
    shares: int = 1
    content: bytes | None = None  # the stored bytes, where Spark had to fetch them


def is_parquet(file: File, options: IngestOptions) -> bool:
    return options.format == "table" and file.path.lower().endswith(b".parquet")


def reads_lines(options: IngestOptions) -> bool:
    """Whether a file can be cut into documents before it is decoded, unlike in UTF-16."""
    return options.reader.split is None and b"\n".decode(options.encoding, "ignore") == "\n"


def byte_limit(options: IngestOptions) -> int:
    """The most that is held in memory at once. Plain text reaches a document's limit sooner."""
    one_text = options.format == "text" and (reads_lines(options) or not options.per_line)
    return _MAX_TEXT_BYTES if one_text else MAX_BYTES


def stem(file: File, suffixes: tuple[str, str]) -> str:
    """What a standoff document's two files share."""
    return re.sub(suffix_pattern(suffixes), "", file.name)


def too_long(source: str, limit: int) -> DocumentError:
    reason = f"holds more than {limit // 2**20} MB, the limit for a line or a file read whole"
    return DocumentError(f"{reason}; split it into smaller documents or files", source=source)


def read_parts(parts: Iterable[Part], root: str, options: IngestOptions) -> Iterator[Item]:
    """The records of files below `root`. A standoff document's two files must be adjacent."""
    reader = _PartReader(root, options, options.reader, byte_limit(options))
    if suffixes := reader.format.suffixes:
        for _, pair in groupby(parts, lambda part: stem(part.file, suffixes)):
            yield from reader.standoff(list(pair), suffixes)
        return
    read_text = reader.lines if reads_lines(options) else reader.whole
    for part in parts:
        try:
            yield from (reader.parquet if is_parquet(part.file, options) else read_text)(part)
        except DocumentError as error:
            if reader.format.split is whole_file:
                yield error
            elif part.share == 0:  # the other shares meet the same error
                yield LostFile(error.reason, error.source, part.file.size)


@dataclass(frozen=True)
class _PartReader:
    """Each way to read a part raises a DocumentError, if at all, before its first record."""

    root: str
    options: IngestOptions
    format: Format
    limit: int

    def whole(self, part: Part) -> list[Item]:
        return list(cut_records([self._content(part)], self.root, self.options, self.format))

    def standoff(self, pair: list[Part], suffixes: tuple[str, str]) -> list[Item]:
        try:
            contents = [
                Content(part.file.name, None, b"")  # to be counted as skipped, so not read
                if stem(part.file, suffixes) == part.file.name
                else self._content(part)
                for part in pair
            ]
        except DocumentError as error:
            return [error]
        return list(cut_records(contents, self.root, self.options, self.format))

    def lines(self, part: Part) -> Iterator[Item]:
        path, name, line = part.file.path, part.file.name, part.line
        if is_compressed(path):  # damage may show only at the end, after garbled lines
            with self._open(part) as stream:
                deque(chunks(expanded(stream, path)), maxlen=0)
        with self._open(part) as stream:
            stream.seek(part.start)
            blocks = line_blocks(chunks(expanded(stream, path), part.length), self.limit)
            for index, block in enumerate(blocks):
                if index % part.shares == part.share:
                    if block is None:
                        yield too_long(f"{self._source(part)}:{line}", self.limit)
                    else:
                        content = Content(name, line, block)
                        yield from cut_lines(content, self.root, self.options, self.format)
                line += 1 if block is None else block.count(b"\n")

    def parquet(self, part: Part) -> Iterator[Item]:
        with self._open(part) as stream:
            file, source = open_parquet(stream), self._source(part)
            try:
                yield from parquet_rows(file, source, part.share, part.shares, self.options)
            except (OSError, ValueError, pa.ArrowException) as error:  # in this share's rows alone
                yield LostFile(_damaged(error), source, part.file.size // part.shares)

    def _content(self, part: Part) -> Content:
        data = None
        if part.file.size <= self.limit:
            with self._open(part) as stream:
                data = join_within(chunks(expanded(stream, part.file.path)), self.limit)
        if data is None:
            raise too_long(self._source(part), self.limit)
        return Content(part.file.name, None, data)

    def _source(self, part: Part) -> str:
        return part.file.name.removeprefix(self.root)

    @contextmanager
    def _open(self, part: Part) -> Iterator[BinaryIO]:
        """A fault of the file is a DocumentError. One of the disk or the cluster stops the job."""
        path = part.file.path
        try:
            with open(path, "rb", 0) if part.content is None else io.BytesIO(part.content) as file:
                yield file
        except (OSError, EOFError, zlib.error, pa.ArrowException) as error:
            if not isinstance(error, OSError) or error.errno is None:
                raise DocumentError(_damaged(error), source=self._source(part)) from None
            if isinstance(error, PermissionError) or os.path.islink(path):
                reason = f"cannot be opened ({error.strerror})"
                raise DocumentError(reason, source=self._source(part)) from None
            raise SparkfcmError(
                f"Cannot read {part.file.name}: {error.strerror}. "
                "Check that the driver and every executor can reach it."
            ) from None


def _damaged(error: Exception) -> str:
    return f"is cut short, damaged, or not what its name says ({error}); copy it again"
