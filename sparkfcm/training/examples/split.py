"""Which examples are held out for early stopping and calibration.

Whole documents, by the hash of their id. Where that cannot leave positive and negative examples on
both sides, as with one big document, whole sentences, by the hash of their words.
"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.documents.validation import accept
from sparkfcm.errors import SparkfcmError
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import booleans
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.shard import Shard, mapped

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
_SENTENCE_DRAWS = 64
_SCRAMBLER = 0x1E3779B97F4A7C15  # any large odd number


class HeldOutText(NamedTuple):
    """Which text is held out: that whose bin, in a certain order, is at most `last`."""

    draw: int  # 0 goes by document, and each later one puts the sentences in another order
    last: int

    def sentences(self, docs: DocumentBatch, is_dev: bool) -> np.ndarray:
        """Mark the held-out sentences."""
        documents = _document_keys(docs.batch["doc_id"], is_dev)[docs.sentences.document]
        return _bins(documents, docs.sentence_keys, self.draw) <= self.last

    def documents(
        self, labelled: Iterable[tuple[DocumentBatch, bool]]
    ) -> Iterator[tuple[DocumentBatch, np.ndarray]]:
        """The documents that have held-out sentences, with those marked."""
        for everything, is_dev in labelled:
            unseen = everything.sentences.document[self.sentences(everything, is_dev)]
            if len(unseen):
                docs = accept(everything.batch.take(np.unique(unseen)), ())
                yield docs, self.sentences(docs, is_dev)


class Split(NamedTuple):
    """Numbers of a shard's examples."""

    train: np.ndarray  # (training examples,)
    dev: np.ndarray  # (held-out examples,)
    given: bool  # whether the dev examples came from `--dev`
    refit: bool  # whether to train again, on all examples
    held_out: HeldOutText


def marked(batch: pa.RecordBatch, is_dev: bool) -> pa.RecordBatch:
    return batch.append_column(DEV, pa.repeat(is_dev, batch.num_rows))


def split_keys(batch: pa.RecordBatch) -> np.ndarray:
    return _document_keys(batch["doc_id"], booleans(batch[DEV]))


def _document_keys(doc_ids: pa.Array, is_dev: np.ndarray | bool) -> np.ndarray:
    """Hashes. Those of `--dev` come out negative, so they rank first."""
    return hash_strings(doc_ids) % _KEY_RANGE - _KEY_RANGE * is_dev


def choose_split(
    shard: Shard,
    collective: Collective,
    scratch: Path,
    *,
    refit: bool = False,
    within: HeldOutText | None = None,
    share: float | None = None,
) -> Split:
    """Hold out the examples with the lowest keys, so that two models agree on nearly all.

    With `within`, hold out that very text, or as much of it as is worth scoring.
    """
    draw = within.draw if within else 0
    running = _running_totals(shard, draw, collective)
    examples, dev_examples = running[0, -1], running[0, _BINS - 1]
    refit = bool(refit and not dev_examples and examples <= MAX_REFIT_EXAMPLES)
    if within:
        last = min(within.last, int(np.searchsorted(running[0], MAX_HELD_OUT)))
    elif dev_examples:
        last = int(np.searchsorted(running[0], min(dev_examples, MAX_HELD_OUT)))
    else:
        share = share or (SHARE_BEFORE_REFIT if refit else HELD_OUT_SHARE)
        wanted = min(examples * share, MAX_HELD_OUT)
        last = _last_bin(running, wanted)
        while np.any(running[:, last] > running[:, -1] / 2):
            if (draw := draw + 1) > _SENTENCE_DRAWS:
                raise SparkfcmError(
                    "the labelled sentences are too few to hold some out for early stopping and "
                    "calibration, with positive and negative examples on both sides; label more "
                    "sentences, or give --dev DOCS"
                )
            running = _running_totals(shard, draw, collective)
            last = _last_bin(running, wanted)
    with (scratch / "train").open("wb") as train, (scratch / "dev").open("wb") as dev:
        for piece, bins in _binned(shard, draw):
            (piece.start + np.flatnonzero((bins > last) & (bins >= _BINS))).tofile(train)
            (piece.start + np.flatnonzero(bins <= last)).tofile(dev)
    parts = mapped(scratch / "train", np.int64), mapped(scratch / "dev", np.int64)
    return Split(*parts, bool(dev_examples), refit, HeldOutText(draw, last))


def _running_totals(shard: Shard, draw: int, collective: Collective) -> np.ndarray:
    """(3, bins): the examples up to each bin, and the positive and the negative among them."""
    totals = np.zeros((3, 2 * _BINS))
    for piece, bins in _binned(shard, draw):
        counted, negative = shard.weights[piece] > 0, shard.negative[piece]
        for row, amounts in enumerate((None, counted * (1 - negative), counted * negative)):
            totals[row] += np.bincount(bins, amounts, 2 * _BINS)
    collective.allreduce(totals)
    return np.cumsum(totals, axis=1)


def _last_bin(running: np.ndarray, wanted: float) -> int:
    """Take `wanted` examples, and more until they have a third of their due of each sign."""
    least = [wanted, *(running[1:, -1] * wanted / running[0, -1] / 3)]
    return max(int(np.searchsorted(row, n)) for row, n in zip(running, least, strict=True))


def _binned(shard: Shard, draw: int) -> Iterator[tuple[slice, np.ndarray]]:
    """Each example's bin, a piece at a time, since the keys may not fit in memory."""
    for start in range(0, len(shard.split_keys), _KEYS_AT_ONCE):
        piece = slice(start, start + _KEYS_AT_ONCE)
        yield piece, _bins(shard.split_keys[piece], shard.sentence_keys[piece], draw)


def _bins(document_keys: np.ndarray, sentence_keys: np.ndarray, draw: int) -> np.ndarray:
    keys = sentence_keys * pow(_SCRAMBLER, draw, _KEY_RANGE) % _KEY_RANGE if draw else document_keys
    return keys // (_KEY_RANGE // _BINS) + _BINS
