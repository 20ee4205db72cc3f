"""Summaries as aligned tables on standard output."""

import sys
from collections.abc import Iterable, Sequence
from numbers import Number

from sparkfcm.commands.console.rows import write_table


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
