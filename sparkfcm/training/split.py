"""Which examples are held out for early stopping and calibration: whole documents, by hash."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import booleans
from sparkfcm.training.collective import Collective

DEV = "dev"
"""The column that is true for the examples of `--dev`."""

HELD_OUT_SHARE = 0.1
MAX_HELD_OUT = 200_000
"""More examples than this would slow each epoch and settle nothing better."""

_KEY_RANGE = 2**62
_BINS = 2**16


class Split(NamedTuple):
    """Numbers of a shard's examples."""

    train: np.ndarray
    dev: np.ndarray
    given: bool  # whether the dev examples came from `--dev`


def marked(batch: pa.RecordBatch, is_dev: bool) -> pa.RecordBatch:
    return batch.append_column(DEV, pa.repeat(is_dev, batch.num_rows))


def split_keys(batch: pa.RecordBatch) -> np.ndarray:
    """Hash each example's document. Those of `--dev` come out negative, so they rank first."""
    keys = hash_strings(batch["doc_id"]) % _KEY_RANGE
    return keys - _KEY_RANGE * booleans(batch[DEV])


def choose_split(keys: np.ndarray, collective: Collective) -> Split:
    """Hold out the documents with the lowest keys, so that two models agree on nearly all."""
    bins = keys // (_KEY_RANGE // _BINS) + _BINS
    counts = np.bincount(bins, minlength=2 * _BINS)
    collective.allreduce(counts)
    given = bool(counts[:_BINS].any())
    running = np.cumsum(counts)
    wanted = running[_BINS - 1] if given else running[-1] * HELD_OUT_SHARE
    last = np.searchsorted(running, max(min(wanted, MAX_HELD_OUT), 1))
    if not given and running[last] > running[-1] / 2:
        last -= 1  # too few documents to spare one
    return Split(
        np.flatnonzero((bins > last) & (bins >= _BINS)), np.flatnonzero(bins <= last), given
    )
