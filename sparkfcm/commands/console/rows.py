"""Rows as lines of a table, CSV or JSON, in which users' text stays text."""

import csv
import re
import sys
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from numbers import Number
from typing import TextIO

from rich.cells import cell_len

Row = Sequence[str | None]

# Control characters, line separators, and those that reorder the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_UNSAFE_IN_CSV = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f]|\r(?!\n)")
_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")

_MEASURED_ROWS = 1000
_WIDEST_PADDING = 80


def visible(text: str) -> str:
    """Spell out the characters that a terminal would act on."""
    return _UNSAFE.sub(_spelled, text)


def write_table(
    names: Sequence[str], numeric: Sequence[bool], rows: Iterable[Row], out: TextIO
) -> None:
    """Align columns to the first rows, so that the rest can stream. No value is cut."""
    header = [visible(name) for name in names]
    cells = (["NULL" if value is None else visible(value) for value in row] for row in rows)
    first = list(islice(cells, _MEASURED_ROWS))
    widths = [
        min(max(map(cell_len, column)), _WIDEST_PADDING)
        for column in zip(header, *first, strict=True)
    ]
    for row in chain([header, ["-" * width for width in widths]], first, cells):
        line = "  ".join(map(_padded, row, widths, numeric))
        out.write(line.rstrip(" ") + "\n")


def write_csv(
    names: Sequence[str], numeric: Sequence[bool], rows: Iterable[Row], out: TextIO
) -> None:
    rows = iter(rows)
    first = list(islice(rows, 1))  # a query that fails at once prints no header
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(map(_csv_text, names))
    for row in chain(first, rows):
        writer.writerow(
            value if number or value is None else _csv_text(value)
            for value, number in zip(row, numeric, strict=True)
        )


def write_json(objects: Iterable[str], out: TextIO) -> None:
    for line in objects:
        out.write(_UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", line) + "\n")


def _spelled(found: re.Match[str]) -> str:
    return found[0].encode("unicode_escape").decode()


def _padded(cell: str, width: int, to_right: bool) -> str:
    padding = " " * (width - cell_len(cell))
    return padding + cell if to_right else cell + padding


def _csv_text(text: str) -> str:
    text = _UNSAFE_IN_CSV.sub(_spelled, text)
    return f"'{text}" if _FORMULA.match(text) else text


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, decimals: int = 3
) -> None:
    """Print rows under a header, numbers to the right and text to the left. None is blank."""
    values = list(rows)
    numeric = [any(isinstance(row[i], Number) for row in values) for i in range(len(header))]
    cells = ([_show(value, decimals) for value in row] for row in values)
    write_table(header, numeric, cells, sys.stdout)


def _show(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "" if value is None else str(value)
