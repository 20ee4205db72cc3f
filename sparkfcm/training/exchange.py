"""Merges what the ranks learnt since their last exchange.

Where the ranks changed a row in unrelated directions, one worker would have made all those
changes, so they are added up. Where they all found the same change, one worker would have made it
once, so they are averaged. Scaling the sum by Σ|change|² / |Σ change|² does both, row by row.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sparkfcm.models.terms.table import Table
from sparkfcm.primitives.kernel import kernel
from sparkfcm.training.collective import Collective


class Agreed(NamedTuple):
    """A table as it was after the last exchange."""

    values: np.ndarray
    accumulators: np.ndarray


class Exchange:
    def __init__(self, tables: Sequence[Table], collective: Collective) -> None:
        self._collective = collective
        self._tables = [table for table in tables if len(table.values) and collective.size > 1]
        self._agreed = [Agreed(t.values.copy(), t.accumulators.copy()) for t in self._tables]
        self._buffer = np.empty(sum(len(t.values) * _width(t) for t in self._tables), np.float32)

    def merge(self) -> None:
        """Leave every rank with the same tables, sending only the rows that some rank touched."""
        if not self._tables:
            return
        touches = np.concatenate([table.touched for table in self._tables], dtype=np.int32)
        self._collective.allreduce(touches)
        # One message for all tables, since each call costs a millisecond.
        parts, size = [], 0
        for table, agreed in zip(self._tables, self._agreed, strict=True):
            count, width = len(table.values), _width(table)
            rows, touches = np.flatnonzero(touches[:count]), touches[count:]
            changes = self._buffer[size : size + len(rows) * width].reshape(-1, width)
            _take_changes(table, agreed, rows, changes)
            parts.append((table, agreed, rows, changes))
            size += changes.size
        self._collective.allreduce(self._buffer[:size])
        for part in parts:
            _apply_changes(*part)


def _width(table: Table) -> int:
    """A row of a message holds the values' change, the accumulators', and |change|²."""
    return int(table.values.shape[1] + table.accumulators.shape[1] + 1)


@kernel
def _take_changes(table: Table, agreed: Agreed, rows: np.ndarray, changes: np.ndarray) -> None:
    width = table.values.shape[1]
    for i, row in enumerate(rows):
        squared = np.float32(0)
        for column in range(width):
            change = changes[i, column] = table.values[row, column] - agreed.values[row, column]
            squared += change * change
        for column in range(table.accumulators.shape[1]):
            changes[i, width + column] = (
                table.accumulators[row, column] - agreed.accumulators[row, column]
            )
        changes[i, -1] = squared
        table.touched[row] = 0


@kernel
def _apply_changes(table: Table, agreed: Agreed, rows: np.ndarray, changes: np.ndarray) -> None:
    width = table.values.shape[1]
    for i, row in enumerate(rows):
        # In float64, so that no processor's order of addition changes the float32 result.
        squared = 0.0
        for column in range(width):
            squared += np.float64(changes[i, column]) ** 2
        scale = np.float32(changes[i, -1] / squared if squared > changes[i, -1] else 1)
        for column in range(width):
            agreed.values[row, column] += scale * changes[i, column]
            table.values[row, column] = agreed.values[row, column]
        for column in range(table.accumulators.shape[1]):
            agreed.accumulators[row, column] += changes[i, width + column]
            table.accumulators[row, column] = agreed.accumulators[row, column]
