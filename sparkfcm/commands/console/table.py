"""Aligned text tables for standard output."""

import re
from collections.abc import Iterable, Sequence
from numbers import Number

from rich.cells import cell_len

# Documents' text must neither break a row nor send commands to the terminal.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]+")


def print_table(
    header: Sequence[str], rows: Iterable[Sequence[object]], *, decimals: int = 3
) -> None:
    """Print rows under a header, numbers to the right and text to the left. None is blank."""
    values = list(rows)
    lines = [[_show(value, decimals) for value in row] for row in (header, *values)]
    widths = [max(map(cell_len, column)) for column in zip(*lines, strict=True)]
    numeric = [any(isinstance(row[i], Number) for row in values) for i in range(len(header))]
    lines.insert(1, ["-" * width for width in widths])
    for line in lines:
        print("  ".join(map(_pad, line, widths, numeric)).rstrip())


def _show(value: object, decimals: int) -> str:
    if isinstance(value, float):
        return f"{value:.{decimals}f}"
    return "" if value is None else _CONTROL_CHARACTERS.sub(" ", str(value))


def _pad(text: str, width: int, to_the_right: bool) -> str:
    padding = " " * (width - cell_len(text))
    return padding + text if to_the_right else text + padding
