"""Merges what the ranks learnt since their last exchange.

Where the ranks changed a row in unrelated directions, one worker would have made all those
changes, so they are added up. Where they all found the same change, one worker would have made it
once, so they are averaged. Scaling the sum by Σ|change|² / |Σ change|² does both, row by row.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparkfcm.models.kernels.adagrad import WeightTable
from sparkfcm.primitives.array_file import copy_to_disk
from sparkfcm.primitives.kernel import kernel
from sparkfcm.training.distributed.collective import Collective

MESSAGE_BYTES = 64 * 2**20


class MessagePart(NamedTuple):
    """Some rows of a table, and their place in a message."""

    table: WeightTable
    snapshot: WeightTable  # the table as it was after the last exchange
    rows: np.ndarray  # (rows,)
    changes: np.ndarray  # (rows, `_width`): a view of the message


class Exchange:
    def __init__(
        self, tables: Sequence[WeightTable], collective: Collective, scratch: Path
    ) -> None:
        self._collective = collective
        self._tables = [table for table in tables if len(table.values) and collective.size > 1]
        # Only an exchange touches these, and in order, so they need not stay in memory.
        self._snapshots = [_snapshot(table, scratch) for table in self._tables]
        floats = sum(len(table.values) * _width(table) for table in self._tables)
        self._message = np.empty(min(floats, MESSAGE_BYTES // 4), np.float32)

    def merge(self) -> None:
        """Leave every rank with the same tables, sending only the rows that some rank touched."""
        if not self._tables:
            return
        touches = np.concatenate([table.touched for table in self._tables], dtype=np.int32)
        self._collective.allreduce(touches)
        for parts in self._messages(touches):
            for part in parts:
                _take_changes(*part)
            self._collective.allreduce(self._message[: sum(part.changes.size for part in parts)])
            for part in parts:
                _apply_changes(*part)

    def _messages(self, touches: np.ndarray) -> Iterator[list[MessagePart]]:
        """Tables share a message as far as they fit, since each costs some milliseconds."""
        parts, room = [], self._message
        for table, snapshot in zip(self._tables, self._snapshots, strict=True):
            count, width = len(table.values), _width(table)
            rows, touches = np.flatnonzero(touches[:count]), touches[count:]
            while len(rows):
                fit = min(len(rows), len(room) // width)
                parts.append(
                    MessagePart(table, snapshot, rows[:fit], room[: fit * width].reshape(-1, width))
                )
                rows, room = rows[fit:], room[fit * width :]
                if len(rows):
                    yield parts
                    parts, room = [], self._message
        if parts:
            yield parts


def _snapshot(table: WeightTable, scratch: Path) -> WeightTable:
    copies = copy_to_disk(scratch, {"values": table.values, "accumulators": table.accumulators})
    return table._replace(values=copies["values"], accumulators=copies["accumulators"])


def _width(table: WeightTable) -> int:
    """A row of a message holds the values' change, the accumulators', and |change|²."""
    return int(table.values.shape[1] + table.accumulators.shape[1] + 1)


@kernel
def _take_changes(
    table: WeightTable, snapshot: WeightTable, rows: np.ndarray, changes: np.ndarray
) -> None:
    width = table.values.shape[1]
    for i, row in enumerate(rows):
        squared = np.float32(0)
        for column in range(width):
            change = changes[i, column] = table.values[row, column] - snapshot.values[row, column]
            squared += change * change
        for column in range(table.accumulators.shape[1]):
            changes[i, width + column] = (
                table.accumulators[row, column] - snapshot.accumulators[row, column]
            )
        changes[i, -1] = squared
        table.touched[row] = 0


@kernel
def _apply_changes(
    table: WeightTable, snapshot: WeightTable, rows: np.ndarray, changes: np.ndarray
) -> None:
    width = table.values.shape[1]
    for i, row in enumerate(rows):
        # In float64, so that no processor's order of addition changes the float32 result.
        squared = 0.0
        for column in range(width):
            squared += np.float64(changes[i, column]) ** 2
        scale = np.float32(changes[i, -1] / squared if squared > changes[i, -1] else 1)
        for column in range(width):
            snapshot.values[row, column] += scale * changes[i, column]
            table.values[row, column] = snapshot.values[row, column]
        for column in range(table.accumulators.shape[1]):
            snapshot.accumulators[row, column] += changes[i, width + column]
            table.accumulators[row, column] = snapshot.accumulators[row, column]
