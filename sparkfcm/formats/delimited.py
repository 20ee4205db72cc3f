"""Cuts CSV and TSV files into rows, each a JSON object."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice, pairwise
from typing import NamedTuple

from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.errors import DocumentError
from sparkfcm.formats.records import Item, Record, Skipped, split_lines

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 10
_LONGEST_FIRST_ROW = 10_000  # lines
_SELDOM_IN_TEXT = "\t|"  # so their files are often written with no quoting at all
_MOST_RAGGED = 0.1  # of the lines of such a file
_QUOTING_RULE = 'quote a cell that holds a quote, and within it write " as ""'


class _Layout(NamedTuple):
    delimiter: str
    names: list[str]
    above: int  # lines before the header
    first: int  # lines before the first row
    padded: bool = False  # a space follows each delimiter


class _Row(NamedTuple):
    down: int  # lines from the start of the file
    cells: list[str]


def split_csv(text_column: str, wanted: Iterable[str], file: Record) -> Iterator[Item]:
    csv.field_size_limit(4 * MAX_CHARACTERS)
    layout = _by_position(text_column, file) or _by_header(text_column, file)
    names = _respelled(layout.names, wanted)
    if len(set(filter(None, names))) < len(list(filter(None, names))):
        raise file.error(f"the header names a column twice: {names!s:.200}", layout.above)
    yield from [Skipped("lines above a header")] * layout.above
    for down, cells in _rows_as_written(file, layout):
        yield _row_record(file, down, names, cells)


def no_column(column: str, found: Iterable[str]) -> str:
    return (
        f"has no column {column!r} among {list(found)!s:.200}; see --column OURS=THEIRS, where "
        "THEIRS is a position such as 3 if the file has no header"
    )


def _lines(text: str) -> io.StringIO:
    return io.StringIO(text, newline="")


def _first_row(file: Record, lines: list[str]) -> tuple[str, list[str]]:
    """The delimiter that cuts the first row of some lines into most cells, and those cells."""
    cuts = {}
    for mark in "\t" if ".tsv" in file.path.lower() else _DELIMITERS:
        cuts[mark] = list[str]()
        with suppress(csv.Error):
            cuts[mark] = next(csv.reader(lines, delimiter=mark), [])
    return max(cuts.items(), key=lambda cut: len(cut[1]))


def _by_position(text_column: str, file: Record) -> _Layout | None:
    """A text column that is named by a number says that there is no header."""
    if not text_column.isdecimal():
        return None
    lines = list(islice(_lines(file.text), _LONGEST_FIRST_ROW))
    for above in range(min(len(lines), _HEADER_WITHIN)):
        delimiter, cells = _first_row(file, lines[above:])
        row = {str(position): cell.strip() for position, cell in enumerate(cells, 1)}
        if text := row.get(text_column):
            if text.isdecimal():
                return None  # a header of numbers, as pandas writes
            return _Layout(delimiter, list(row), above, above + (_bare(text) == "text"))
    return None


def _by_header(text_column: str, file: Record) -> _Layout:
    lines = list(islice(_lines(file.text), _HEADER_WITHIN))
    for above, line in enumerate(lines):
        delimiter, cells = _first_row(file, [line])
        if _bare(text_column) in map(_bare, cells):
            padded = 0 < line.count(delimiter) == line.count(f"{delimiter} ")
            header = csv.reader(lines[above:], delimiter=delimiter, skipinitialspace=padded)
            names = [name.strip() for name in next(header)]
            return _Layout(delimiter, names, above, above + header.line_num, padded)
    raise file.error(no_column(text_column, [lines[0].strip()]), 0)


def _rows_as_written(file: Record, layout: _Layout) -> Iterable[_Row]:
    """Quotes are doubled as in RFC 4180, or escaped as Spark writes them, or only text."""
    if '"' not in file.text:
        return _rows(file, layout)
    readings = [file]
    if '\\"' in file.text:
        readings.append(file._replace(text=_with_doubled_quotes(file.text, layout.delimiter)))
    tables, failures = [], []
    for reading in readings:
        try:
            tables.append(list(_rows(reading, layout)))
        except DocumentError as error:
            failures.append(error)
    rows = min(tables, key=lambda table: _ragged(table, layout), default=None)
    has_quoted_header = layout.first > 0 and file.text.startswith('"')  # so its writer quotes
    if rows is not None and (has_quoted_header or not _swallows_rows(rows, layout)):
        return rows
    if layout.delimiter in _SELDOM_IN_TEXT and not has_quoted_header:
        literal = list(_rows(file, layout, quoted=False))
        if _ragged(literal, layout) <= _MOST_RAGGED * len(literal):
            return literal
    if rows is None:
        raise failures[0]
    down = next(row.down for row in rows if _row_lines(row, layout)[1:])
    raise file.error(f"a quote opens here and takes in the next rows; {_QUOTING_RULE}", down)


def _rows(file: Record, layout: _Layout, *, quoted: bool = True) -> Iterator[_Row]:
    reader = csv.reader(
        islice(_lines(file.text), layout.first, None),
        delimiter=layout.delimiter,
        skipinitialspace=layout.padded,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        strict=True,
    )
    down = layout.first
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield _Row(down, cells)
            down = layout.first + reader.line_num
    except csv.Error as error:
        raise file.error(f"broken quoting ({error}); {_QUOTING_RULE}", down) from None


def _with_doubled_quotes(text: str, delimiter: str) -> str:
    """Spark puts a backslash before a quote or a backslash, but only within a quoted cell."""
    cell = rf'(?s)(?<![^{re.escape(delimiter)}\r\n])"(?:[^"\\]++|\\.)*+"'

    def doubled(escape: re.Match[str]) -> str:
        return '""' if escape[1] == '"' else "\\"

    return re.sub(cell, lambda found: re.sub(r'\\(["\\])', doubled, found[0]), text)


def _ragged(rows: list[_Row], layout: _Layout) -> int:
    return sum(len(row.cells) != len(layout.names) for row in rows)


def _row_lines(row: _Row, layout: _Layout) -> list[str]:
    return [line for line in split_lines(layout.delimiter.join(row.cells)) if line.strip()]


def _swallows_rows(rows: list[_Row], layout: _Layout) -> bool:
    """Whether every row of several lines is really several rows, between two stray quotes."""
    long_rows = [lines for row in rows if (lines := _row_lines(row, layout))[1:]]
    return bool(long_rows) and all(_are_rows(lines, layout) for lines in long_rows)


def _are_rows(lines: list[str], layout: _Layout) -> bool:
    rows = [line.split(layout.delimiter) for line in lines]
    if len(layout.names) == 1:
        return False
    if layout.delimiter == "\t":
        return all(len(cells) == len(layout.names) for cells in rows)
    # Prose has commas too, but its lines do not count up as ids do.
    ids = [int(cells[0]) for cells in rows if cells[1:] and re.fullmatch(r"\d{1,18}", cells[0])]
    return len(ids) == len(rows) and all(b == a + 1 for a, b in pairwise(ids))


def _respelled(header: list[str], wanted: Iterable[str]) -> list[str]:
    """Lets "Doc ID" stand for doc_id, unless a column has just that name."""
    absent = {_bare(name): name for name in wanted if name not in header}
    return [absent.get(_bare(name), name) for name in header]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _row_record(file: Record, down: int, header: list[str], row: list[str]) -> Item:
    if any(header[len(row) :]) or "".join(row[len(header) :]).strip():
        advice = "quote a cell that holds a delimiter or a line break"
        return file.error(f"{len(row)} cells under {len(header)} names; {advice}", down)
    cells = {name: cell if cell.strip() else None for name, cell in zip(header, row, strict=False)}
    return file._replace(line=down + 1, text=json.dumps(cells))
