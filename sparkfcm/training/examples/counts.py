"""The first pass over a rank's examples: what labels, types, features and text they hold."""

import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.evaluator import SENTENCE_SAMPLE
from sparkfcm.evaluation.signals import WordLabelCounter
from sparkfcm.features.examples import CUE_KIND
from sparkfcm.models.labels import Classes
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.index import AHEAD, KEY, ROW, empty_index, find_slot, prefetch_key
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import padded
from sparkfcm.primitives.lists import booleans
from sparkfcm.settings import RELATIONS
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.encoding import KeyReader, Vocabulary
from sparkfcm.training.examples.split import DEV
from sparkfcm.training.examples.targets import Balance

_MAX_KEYS = 2**22 - 1

_ALWAYS_KEPT = 64
"""This many of the commonest slots get weights, however little data there is."""

MAX_CLASSES = 1_000
TABLE_BYTES = 48 * 2**20
"""The most that one table of weights may take. The rarest keys go without."""


class ExampleCounts:
    """Counts the examples that will be trained on. Each result is agreed among all ranks."""

    def __init__(self, recipe: Recipe, reader: KeyReader, collective: Collective) -> None:
        self._recipe, self._reader, self._collective = recipe, reader, collective
        self._features, self._slots, self._words = KeyCounter(), KeyCounter(), KeyCounter()
        self._labels: Counter[str] = Counter()
        self._types: Counter[str] = Counter()
        self._cue_kinds: Counter[str] = Counter()
        self._sentences = np.zeros(0, np.int64)
        self.balance, self._label_words = Balance(recipe.kind), WordLabelCounter(recipe)

    def add(self, batch: pa.RecordBatch) -> None:
        self.balance.add(batch["labels"], booleans(batch[DEV]))
        if batch[DEV].true_count:
            batch = batch.filter(pc.invert(batch[DEV]))
        self._label_words.add(batch)
        features, bags = self._reader.expand(batch)
        self._features.add(features.keys)
        self._slots.add(bags.keys.ravel())
        if self._recipe.fine_tune:
            self._words.add(bags.words.astype(np.int64))
        labels = pa.Table.from_struct_array(batch["labels"].flatten())
        if CUE_KIND.name in batch.schema.names:
            kinds = batch[CUE_KIND.name].take(pc.list_parent_indices(batch["labels"]))
            self._add_cue_kinds(labels.append_column(CUE_KIND, kinds))
        labels = labels.filter(pc.greater(labels["weight"].fill_null(1), 0))
        counted = labels.group_by(["label", "reversed"]).aggregate([([], "count_all")])
        for row in counted.to_pylist():
            if row["label"] is not None:
                self._labels[json.dumps([row["label"], row["reversed"]])] += row["count_all"]
        for side in {"first", "second"}.intersection(batch.schema.names):
            types = batch[side].field("type").drop_null().value_counts().to_pylist()
            self._types.update({row["values"]: row["counts"] for row in types})
        self._sentences = _lowest(np.append(self._sentences, batch["sentence_key"]))

    def classes(self) -> Classes:
        seen = [tuple(json.loads(key)) for key in add_counts(self._labels, self._collective)]
        classes, kind = Classes.of(seen, self._recipe.symmetric), self._recipe.kind
        if not seen:
            pairs = "no relation between two mentions within the window"
            what = pairs if kind == RELATIONS else "no typed mention"
            raise SparkfcmError(f"there are no labels to train on: the documents have {what}")
        if len(classes) > MAX_CLASSES:
            raise SparkfcmError(
                f"the documents have {len(classes):,} classes of {kind}; "
                f"the limit is {MAX_CLASSES:,}"
            )
        for label in sorted(set(self._recipe.symmetric) - set(classes.labels)):
            raise SparkfcmError(f"--symmetric {label}: the labels are {', '.join(classes.labels)}")
        return classes

    def vocabulary(self, classes: int, dimensions: int) -> Vocabulary:
        """Call this once: it frees the counts."""
        recipe, floats = self._recipe, TABLE_BYTES // 4
        width = max(padded(classes), padded(classes * recipe.factors) // 2)
        features = self._features.over_all_ranks(self._collective, floats // width)
        slots = self._slots.over_all_ranks(
            self._collective, max(floats // (classes * dimensions), _ALWAYS_KEPT)
        )
        words = self._words.over_all_ranks(self._collective, floats // dimensions)
        del self._features, self._slots, self._words
        common = (slots[:, ROW] >= recipe.min_slot_count) | (np.arange(len(slots)) < _ALWAYS_KEPT)
        kept = features, slots[common], words
        return Vocabulary(*(np.ascontiguousarray(entries[:, KEY]) for entries in kept))

    def mention_types(self) -> dict[str, int]:
        """How often each given type was an argument."""
        return add_counts(self._types, self._collective)

    def assertions(self) -> dict[str, dict[str, int]]:
        """Each label's examples, by the kind of cue that governs them."""
        by_label: dict[str, dict[str, int]] = {}
        for key, count in add_counts(self._cue_kinds, self._collective).items():
            label, kind = json.loads(key)
            by_label.setdefault(label, {})[kind] = count
        return by_label

    def label_words(self) -> list[tuple[Any, ...]]:
        """What `evaluation.signals.find_signals` takes."""
        counts = add_counts(self._label_words.commonest(), self._collective)
        return [(*json.loads(key), count) for key, count in counts.items()]

    def sentences(self) -> np.ndarray:
        """The lowest of the sentences' hashes: all of a small corpus, a sample of a large one."""
        return _lowest(self._collective.allgather(self._sentences))

    def _add_cue_kinds(self, labels: pa.Table) -> None:
        counted = labels.group_by(["label", CUE_KIND.name]).aggregate([([], "count_all")])
        for row in counted.drop_null().to_pylist():
            self._cue_kinds[json.dumps([row["label"], row[CUE_KIND.name]])] += row["count_all"]


def add_counts(counts: Mapping[str, int], collective: Collective) -> dict[str, int]:
    """Add up named counts over all ranks."""
    line = np.frombuffer((json.dumps(counts) + "\n").encode(), np.uint8).astype(np.int32)
    lines = collective.allgather(line).astype(np.uint8).tobytes().splitlines()
    summed: Any = sum((Counter(json.loads(line)) for line in lines), Counter())
    return dict(sorted(summed.items()))


def _lowest(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=keys[:1] - 1) != 0][:SENTENCE_SAMPLE]


class KeyCounter:
    """Exact up to four million distinct keys. Past that the rarer half is forgotten.

    Zero is not counted: it is NO_KEY, and the row of an unknown word.
    """

    def __init__(self) -> None:
        self._index, self._size = empty_index(2**15), 0

    def add(self, keys: np.ndarray, counts: np.ndarray | None = None) -> None:
        counts = np.ones(len(keys), np.int64) if counts is None else counts
        while len(keys):
            done, self._size = _count(self._index, self._size, keys, counts)
            keys, counts = keys[done:], counts[done:]
            if len(keys):
                self._make_room()

    def commonest(self, limit: int) -> np.ndarray:
        """Return at most `limit` (key, count) rows, the commonest first."""
        entries = self._index[self._index[:, ROW] > 0]
        entries = entries[np.argsort(entries[:, KEY])]
        return entries[np.argsort(-entries[:, ROW], kind="stable")[:limit]]

    def over_all_ranks(self, collective: Collective, limit: int) -> np.ndarray:
        """`commonest`, for the sum of every rank's counts."""
        if collective.size == 1:
            return self.commonest(limit)
        share = min(limit, _MAX_KEYS // collective.size * 2)
        summed = KeyCounter()
        summed.add(*np.ascontiguousarray(collective.allgather(self.commonest(share)).T))
        return summed.commonest(limit)

    def _make_room(self) -> None:
        full = self._size > _MAX_KEYS
        kept = self.commonest(_MAX_KEYS // 2) if full else self._index[self._index[:, ROW] > 0]
        self._index, self._size = empty_index(min(4 * len(kept) - 1, _MAX_KEYS)), 0
        self.add(*np.ascontiguousarray(kept.T))


@kernel
def _count(index: np.ndarray, size: int, keys: np.ndarray, counts: np.ndarray) -> tuple[int, int]:
    """Stops when the table is half full. Returns how many keys were done, and the new size."""
    for i in range(len(keys)):
        if 2 * size >= len(index):
            return i, size
        prefetch_key(index, keys[min(i + AHEAD, len(keys) - 1)])
        slot = find_slot(index, keys[i])
        size += (index[slot, ROW] == 0) & (keys[i] != 0)
        index[slot, KEY] = keys[i]
        index[slot, ROW] += counts[i] * (keys[i] != 0)
    return len(keys), size
