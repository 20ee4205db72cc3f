"""Which examples are held out for early stopping and calibration: whole documents, by hash."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import booleans
from sparkfcm.training.collective import Collective
from sparkfcm.training.shard import mapped

DEV = "dev"
"""The column that is true for the examples of `--dev`."""

HELD_OUT_SHARE = 0.1
SHARE_BEFORE_REFIT = 0.25
"""A refit gives the held-out examples back, so more can be spared, which steadies calibration."""

MAX_REFIT_EXAMPLES = 500_000
"""With more, the held-out examples are not worth training twice for."""

MAX_HELD_OUT = 200_000
"""More examples than this would slow each epoch and settle nothing better."""

_KEY_RANGE = 2**62
_BINS = 2**16
_KEYS_AT_ONCE = 2**18


class Split(NamedTuple):
    """Numbers of a shard's examples."""

    train: np.ndarray
    dev: np.ndarray
    given: bool  # whether the dev examples came from `--dev`
    refit: bool  # whether to train again, on all examples


def marked(batch: pa.RecordBatch, is_dev: bool) -> pa.RecordBatch:
    return batch.append_column(DEV, pa.repeat(is_dev, batch.num_rows))


def split_keys(batch: pa.RecordBatch) -> np.ndarray:
    """Hash each example's document. Those of `--dev` come out negative, so they rank first."""
    keys = hash_strings(batch["doc_id"]) % _KEY_RANGE
    return keys - _KEY_RANGE * booleans(batch[DEV])


def choose_split(
    keys: np.ndarray, collective: Collective, scratch: Path, *, refit: bool = False
) -> Split:
    """Hold out the documents with the lowest keys, so that two models agree on nearly all."""
    counts = np.zeros(2 * _BINS, np.int64)
    for _, bins in _binned(keys):
        counts += np.bincount(bins, minlength=len(counts))
    collective.allreduce(counts)
    given = bool(counts[:_BINS].any())
    running = np.cumsum(counts)
    refit = refit and not given and running[-1] <= MAX_REFIT_EXAMPLES
    share = SHARE_BEFORE_REFIT if refit else HELD_OUT_SHARE
    wanted = running[_BINS - 1] if given else running[-1] * share
    last = np.searchsorted(running, max(min(wanted, MAX_HELD_OUT), 1))
    if not given and running[last] > running[-1] / 2:
        last -= 1  # too few documents to spare one
    with (scratch / "train").open("wb") as train, (scratch / "dev").open("wb") as dev:
        for start, bins in _binned(keys):
            (start + np.flatnonzero((bins > last) & (bins >= _BINS))).tofile(train)
            (start + np.flatnonzero(bins <= last)).tofile(dev)
    parts = mapped(scratch / "train", np.int64), mapped(scratch / "dev", np.int64)
    return Split(*parts, given, bool(refit and running[last]))


def _binned(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """A piece at a time, since the keys may not fit in memory."""
    for start in range(0, len(keys), _KEYS_AT_ONCE):
        yield start, keys[start : start + _KEYS_AT_ONCE] // (_KEY_RANGE // _BINS) + _BINS
