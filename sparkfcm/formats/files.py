"""From the bytes of files to records."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import groupby
from typing import NamedTuple

from sparkfcm.errors import DocumentError
from sparkfcm.formats import text as plain_text
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Format, Item, Record, Skipped, split_lines, whole_file

BLANK = "blank files"


class Content(NamedTuple):
    """A whole file or, given the number of the first, some lines of it that end in LF."""

    path: str
    line: int | None
    data: bytes


def common_root(folders: Iterable[str]) -> str:
    """The deepest folder that holds all these, ending in a slash; empty if there is none."""
    shared = ""
    for names in zip(*(folder.removesuffix("/").split("/") for folder in folders), strict=False):
        if len(set(names)) > 1:
            break
        shared += f"{names[0]}/"
    return shared


def suffix_pattern(suffixes: Iterable[str]) -> str:
    """Matches what follows the stem that a standoff document's two files share; in Java too."""
    return rf"(?i)({'|'.join(map(re.escape, suffixes))})(\.gz)?$"


def cut_records(
    contents: Iterable[Content], root: str, options: IngestOptions, reader: Format | None = None
) -> Iterator[Item]:
    """The records in files below `root`. A standoff document's two files must be adjacent.

    A caller with many files passes `options.reader`, which takes time to make.
    """
    reader = reader or options.reader
    if reader.suffixes is None:
        for content in contents:
            yield from _cut(content, root, reader, options)
        return
    ending = re.compile(suffix_pattern(reader.suffixes))
    for _, group in groupby(contents, lambda content: ending.sub("", content.path)):
        files = []
        for content in group:
            if found := ending.search(content.path):
                files.append((found[1].lower(), content))
            else:
                yield Skipped(f"files other than {' and '.join(reader.suffixes)}")
        try:
            if files:
                yield _paired(files, reader.suffixes, root, options)
        except DocumentError as error:
            yield error


def cut_lines(block: Content, root: str, options: IngestOptions, reader: Format) -> Iterator[Item]:
    """As `cut_records`, for a block of lines. Those of plain text come as columns."""
    if options.format == "text":
        with suppress(DocumentError):  # `_cut` finds the lines that cannot be decoded
            return plain_text.read_lines(_decoded(block, root, options))
    return _cut(block, root, reader, options)


def _cut(content: Content, root: str, reader: Format, options: IngestOptions) -> Iterator[Item]:
    try:
        whole = _decoded(content, root, options)
    except DocumentError as error:
        if content.line is None and reader.split is not whole_file:
            raise  # one rejection would stand for any number of documents
        lines = content.data.removesuffix(b"\n").split(b"\n") if content.line else []
        if content.line and len(lines) > 1:  # keep the lines that can be decoded
            for number, line in enumerate(lines, content.line):
                yield from _cut(Content(content.path, number, line), root, reader, options)
        else:
            yield error
        return
    if not whole.text.strip():
        if content.line is None:
            yield Skipped(BLANK)
    elif reader.split:
        yield from reader.split(whole)
    else:
        for number, text in enumerate(split_lines(whole.text), content.line or 1):
            if text.strip():  # files joined with `cat` keep their BOMs
                yield Record(whole.path, number, text.removeprefix("\ufeff"), root)


def _paired(
    files: list[tuple[str, Content]], suffixes: tuple[str, str], root: str, options: IngestOptions
) -> Item:
    records = {suffix: _decoded(content, root, options) for suffix, content in files}
    text, standoff = map(records.get, suffixes)
    source = files[0][1].path.removeprefix(root)
    if len(records) < len(files):
        raise DocumentError("is there twice, as when both plain and gzipped", source=source)
    if text is None:
        reason = f"its {suffixes[0]} file is empty or not among the inputs; give their folder"
        raise DocumentError(reason, source=source)
    if standoff is None:
        return text if text.text.strip() else Skipped(BLANK)
    return text._replace(standoff=standoff.text)


def _decoded(content: Content, root: str, options: IngestOptions) -> Record:
    path = content.path.removeprefix(root)
    try:
        text = content.data.decode(options.encoding)
    except UnicodeError as error:
        reason = f"not {options.encoding} text ({error}); name its encoding with --encoding"
        raise DocumentError(reason, source=Record(path, content.line, "").source) from None
    return Record(path, content.line, text.removeprefix("\ufeff"), root)
