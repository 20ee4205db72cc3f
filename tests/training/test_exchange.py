import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from benchmarks.simulated_ranks import Threads
from sparkfcm.models.kernels.adagrad import WeightTable
from sparkfcm.training.distributed import exchange

SHAPES = [(40, 16, 16), (0, 16, 16), (25, 32, 1)]  # rows, width, accumulators


def merged(changes, scratch):
    """Each rank's tables, after it made its `changes` to tables of ones and all ranks merged."""
    barrier, posted = threading.Barrier(len(changes)), [None] * len(changes)

    def work(rank):
        tables = [
            WeightTable(
                *(np.ones((n, w), np.float32) for w in widths), np.zeros(n, np.uint8), 0.0, 0.0
            )
            for n, *widths in SHAPES
        ]
        merger = exchange.Exchange(tables, Threads(rank, barrier, posted), scratch)
        for table, change in zip(tables, changes[rank], strict=True):
            table.values[:] += change
            table.touched[:] = change.any(axis=1)
            table.accumulators[:] += table.touched[:, None]
        merger.merge()
        return tables

    with ThreadPoolExecutor(len(changes)) as pool:
        return list(pool.map(work, range(len(changes))))


@pytest.mark.parametrize("message_bytes", [140, 1_000, exchange.MESSAGE_BYTES])
def test_changes_merge_by_their_agreement_whatever_a_message_holds(
    tmp_path, monkeypatch, message_bytes
):
    monkeypatch.setattr(exchange, "MESSAGE_BYTES", message_bytes)
    random = np.random.default_rng(0)
    changes = [
        [
            random.normal(0.3, 1, (n, width)) * (random.random((n, 1)) < 0.5)
            for n, width, _ in SHAPES
        ]
        for _ in range(3)
    ]
    for tables in merged(changes, tmp_path):
        for table, own in zip(tables, map(np.array, zip(*changes, strict=True)), strict=True):
            summed = own.sum(axis=0)
            scale = (own**2).sum(axis=(0, 2)) / np.maximum((summed**2).sum(axis=1), 1e-9)
            expected = 1 + np.minimum(scale, 1)[:, None] * summed
            np.testing.assert_allclose(table.values, expected, atol=1e-5)
            assert table.accumulators[:, 0].tolist() == (1 + own.any(axis=2).sum(axis=0)).tolist()
            assert not table.touched.any()
