"""Merges what the ranks learnt since their last exchange.

Each row's summed change is divided by the number of ranks that touched it. A plain average would
slow rare features down by the number of ranks, and a plain sum would overshoot on common ones.
"""

from collections.abc import Sequence

import numpy as np

from sparkfcm.models.terms.table import Table
from sparkfcm.primitives.kernel import kernel
from sparkfcm.training.collective import Collective


class Exchange:
    """Remembers the tables as all ranks last agreed on them."""

    def __init__(self, tables: Sequence[Table], collective: Collective) -> None:
        self._collective = collective
        self._tables = [table for table in tables if len(table.values) and collective.size > 1]
        self._agreed = [(t.values.copy(), t.accumulators.copy()) for t in self._tables]

    def merge(self) -> None:
        """Leave every rank with the same tables."""
        if not self._tables:
            return
        touches = np.concatenate([table.touched for table in self._tables], dtype=np.int32)
        self._collective.allreduce(touches)
        ends = np.cumsum([len(table.touched) for table in self._tables])
        parts = []
        for table, agreed, ranks in zip(
            self._tables, self._agreed, np.split(touches, ends[:-1]), strict=True
        ):
            rows = np.flatnonzero(ranks)
            parts.append((table.values, agreed[0], rows, 1 / ranks[rows]))
            parts.append((table.accumulators, agreed[1], rows, np.ones(len(rows))))
            table.touched[:] = 0

        # One message for all tables, since each call costs a millisecond.
        ends = np.cumsum([len(rows) * current.shape[1] for current, _, rows, _ in parts])
        message = np.empty(ends[-1], np.float32)
        pieces = np.split(message, ends[:-1])
        for (current, before, rows, _), piece in zip(parts, pieces, strict=True):
            _take_changes(current, before, rows, piece)
        self._collective.allreduce(message)
        for (current, before, rows, scales), piece in zip(parts, pieces, strict=True):
            _apply_changes(current, before, rows, scales, piece)


@kernel
def _take_changes(
    current: np.ndarray, agreed: np.ndarray, rows: np.ndarray, changes: np.ndarray
) -> None:
    width = current.shape[1]
    for i, row in enumerate(rows):
        change, now, before = changes[i * width :], current[row], agreed[row]
        for column in range(width):
            change[column] = now[column] - before[column]


@kernel
def _apply_changes(
    current: np.ndarray,
    agreed: np.ndarray,
    rows: np.ndarray,
    scales: np.ndarray,
    changes: np.ndarray,
) -> None:
    width = current.shape[1]
    for i, row in enumerate(rows):
        change, now, before, scale = (
            changes[i * width :],
            current[row],
            agreed[row],
            np.float32(scales[i]),
        )
        for column in range(width):
            now[column] = before[column] = before[column] + scale * change[column]
