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
from sparkfcm.models.labels import Classes
from sparkfcm.models.recipe import RELATIONS, Recipe
from sparkfcm.primitives.index import KEY, ROW
from sparkfcm.primitives.lanes import padded
from sparkfcm.primitives.lists import booleans
from sparkfcm.training.collective import Collective
from sparkfcm.training.counting import KeyCounter
from sparkfcm.training.encoding import Expander, Vocabulary
from sparkfcm.training.split import DEV
from sparkfcm.training.targets import Balance

_ALWAYS_KEPT = 64
"""So many of the commonest slots get weights, however little data there is."""

MAX_CLASSES = 1_000
TABLE_BYTES = 48 * 2**20
"""The most that one table of weights may take. The rarest keys go without."""


class Survey:
    """Counts the examples that will be trained on. Each result is agreed among all ranks."""

    def __init__(self, recipe: Recipe, expander: Expander, collective: Collective) -> None:
        self._recipe, self._expander, self._collective = recipe, expander, collective
        self._features, self._slots, self._words = KeyCounter(), KeyCounter(), KeyCounter()
        self._labels: Counter[str] = Counter()
        self._types: Counter[str] = Counter()
        self._sentences = np.zeros(0, np.int64)
        self.balance = Balance(recipe.kind)

    def add(self, batch: pa.RecordBatch) -> None:
        self.balance.add(batch["labels"], booleans(batch[DEV]))
        if batch[DEV].true_count:
            batch = batch.filter(pc.invert(batch[DEV]))
        features, bags = self._expander.expand(batch)
        self._features.add(features.keys)
        self._slots.add(bags.keys.ravel())
        if self._recipe.fine_tune:
            self._words.add(bags.words.astype(np.int64))
        labels = pa.Table.from_struct_array(batch["labels"].flatten())
        labels = labels.filter(pc.greater(labels["weight"].fill_null(1), 0))
        for row in (
            labels.group_by(["label", "reversed"]).aggregate([([], "count_all")]).to_pylist()
        ):
            if row["label"] is not None:
                self._labels[json.dumps([row["label"], row["reversed"]])] += row["count_all"]
        for side in {"first", "second"}.intersection(batch.schema.names):
            counted = batch[side].field("type").drop_null().value_counts().to_pylist()
            self._types.update({row["values"]: row["counts"] for row in counted})
        self._sentences = _lowest(np.append(self._sentences, batch["sentence_key"]))

    def classes(self) -> Classes:
        seen = [tuple(json.loads(key)) for key in add_counts(self._labels, self._collective)]
        classes, kind = Classes.of(seen, self._recipe.symmetric), self._recipe.kind
        if not seen:
            what = (
                "no relation between two mentions of a sentence"
                if kind == RELATIONS
                else "no typed mention"
            )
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

    def sentences(self) -> np.ndarray:
        """The lowest of the sentences' hashes: all of a small corpus, a sample of a large one."""
        return _lowest(self._collective.allgather(self._sentences))


def add_counts(counts: Mapping[str, int], collective: Collective) -> dict[str, int]:
    """Add up named counts over all ranks."""
    line = np.frombuffer((json.dumps(counts) + "\n").encode(), np.uint8).astype(np.int32)
    lines = collective.allgather(line).astype(np.uint8).tobytes().splitlines()
    summed: Any = sum((Counter(json.loads(line)) for line in lines), Counter())
    return dict(sorted(summed.items()))


def _lowest(keys: np.ndarray) -> np.ndarray:
    keys = np.sort(keys)
    return keys[np.diff(keys, prepend=keys[:1] - 1) != 0][:SENTENCE_SAMPLE]
