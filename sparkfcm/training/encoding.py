"""From Arrow batches of examples to the rows and slots of a model."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.errors import SparkfcmError
from sparkfcm.features.columns import Column
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.features.templates.table import SPARSE, WORDS, Template
from sparkfcm.models.conjunction import (
    NEEDS,
    VARIANTS,
    Bags,
    Stack,
    Types,
    expand,
    find_bags,
    no_types,
    room_for_keys,
    slot_key,
    stack,
)
from sparkfcm.models.labels import NOTHING, Classes
from sparkfcm.primitives.index import AHEAD, ROW, build_index, expect, find_slot, look_up
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import integers, lengths_of, offsets_of, owners_of, ranges
from sparkfcm.training.shard import Shard
from sparkfcm.training.split import split_keys
from sparkfcm.vectors.table import Vectors


class Expanded(NamedTuple):
    """A batch's keys, in the runs that a `Shard` has."""

    feature_offsets: np.ndarray
    feature_keys: np.ndarray
    bag_offsets: np.ndarray
    slot_keys: np.ndarray  # (bags, VARIANTS)
    word_offsets: np.ndarray
    words: np.ndarray


class Vocabulary(NamedTuple):
    """What has weights. Row `i + 1` of a table belongs to key `i`."""

    feature_keys: np.ndarray
    slot_keys: np.ndarray
    tuned_words: np.ndarray


class Expander:
    """Reads a batch's feature columns, and conjoins them with its types."""

    def __init__(
        self, templates: tuple[Template, ...], types: MentionTypes, vectors: Vectors
    ) -> None:
        self._templates, self._types, self._vectors = templates, types, vectors

    def expand(self, batch: pa.RecordBatch) -> Expanded:
        types = no_types(batch.num_rows)
        if "first" in batch.schema.names:
            types = Types(self._types.of(batch["first"]), self._types.of(batch["second"]))
        columns = [self._read(batch[t.key], t) for t in self._templates]
        sparse, words = (stack(self._templates, columns, emits) for emits in (SPARSE, WORDS))
        room = room_for_keys(sparse)
        offsets, keys = np.zeros(len(room) + 1, np.int64), np.empty(room.sum() + 1, np.int64)
        _expand_all(sparse, types, offsets, keys, np.empty(room.max(initial=0) + 1, np.int32))

        bags = find_bags(words)
        slots, sizes = np.empty((len(bags.roles), VARIANTS), np.int64), bags.ends - bags.starts
        _name_slots(bags, types, slots)
        in_order = words.tokens[ranges(bags.starts, sizes)]
        return Expanded(
            offsets, keys[: offsets[-1]], bags.offsets, slots, offsets_of(sizes), in_order
        )

    def _read(self, lists: pa.Array, template: Template) -> Column:
        """In the column returned, `tokens` holds rows of the vectors."""
        offsets, values = offsets_of(lengths_of(lists)), lists.flatten()
        if template.emits != WORDS:
            return Column(offsets, integers(values), np.zeros(len(values), np.int32))
        words = np.array(values.field("word").fill_null(0))
        return Column(offsets, integers(values.field("role")), self._vectors.rows_of(words))


class Encoder:
    """Turns batches into blocks of a shard."""

    def __init__(self, expander: Expander, vocabulary: Vocabulary, classes: Classes) -> None:
        self._expander, self._classes = expander, classes
        self._features = build_index(vocabulary.feature_keys, spare=2)
        self._slots = build_index(vocabulary.slot_keys)

    def encode(self, batch: pa.RecordBatch) -> Shard:
        keys = self._expander.expand(batch)
        features = np.empty(len(keys.feature_keys) + 1, np.int32)
        _keep_known(self._features, keys.feature_offsets, keys.feature_keys, features)
        weights, *targets = self._targets(batch["labels"])
        return Shard(
            weights,
            split_keys(batch),
            keys.feature_offsets,
            features[: keys.feature_offsets[-1]],
            keys.bag_offsets,
            look_up(self._slots, keys.slot_keys),
            keys.word_offsets,
            keys.words,
            *targets,
        )

    def _targets(self, lists: pa.Array) -> tuple[np.ndarray, ...]:
        """An example's labels share its target by weight, and it weighs as the heaviest."""
        labels, count = lists.flatten(), len(lists)
        example = owners_of(offsets_of(lengths_of(lists)))
        classes = self._classes.number(labels)
        weight = np.array(labels.field("weight").fill_null(1.0))
        if not np.all(np.isfinite(weight) & (weight >= 0)):
            raise SparkfcmError("a relation's weight is negative or not a number")
        heaviest = np.zeros(count, np.float32)
        np.maximum.at(heaviest, example, weight)
        weights = np.where(lengths_of(lists) == 0, 1, heaviest)

        real = classes != NOTHING
        negatives = np.flatnonzero(np.bincount(example[real], minlength=count) == 0)
        example = np.append(example[real], negatives)
        classes = np.append(classes[real], np.full(len(negatives), NOTHING))
        weight = np.append(weight[real] + 1e-12, np.ones(len(negatives)))
        shares = weight / np.bincount(example, weight, count)[example]
        order = np.argsort(example, kind="stable")
        offsets = offsets_of(np.bincount(example, minlength=count))
        return weights, offsets, classes[order], shares[order]


@kernel
def _expand_all(
    sparse: Stack, types: Types, offsets: np.ndarray, keys: np.ndarray, tokens: np.ndarray
) -> None:
    for c in range(len(offsets) - 1):
        offsets[c + 1] = offsets[c] + expand(sparse, c, types, keys[offsets[c] :], tokens)


@kernel
def _name_slots(bags: Bags, types: Types, keys: np.ndarray) -> None:
    for c in range(len(bags.offsets) - 1):
        for bag in range(bags.offsets[c], bags.offsets[c + 1]):
            for variant in range(VARIANTS):
                keys[bag, variant] = slot_key(
                    bags.roles[bag], variant, types.first[c], types.second[c]
                )


@kernel
def _keep_known(
    index: np.ndarray, offsets: np.ndarray, keys: np.ndarray, features: np.ndarray
) -> None:
    """Write the `Shard.features` of the keys that have a row, and shorten `offsets` to match."""
    count, start = 0, 0
    for c in range(1, len(offsets)):
        for i in range(start, offsets[c]):
            expect(index, keys[min(i + AHEAD, len(keys) - 1)])
            row = index[find_slot(index, keys[i]), ROW]
            features[count] = row << 2 | keys[i] & NEEDS
            count += row != 0
        start, offsets[c] = offsets[c], count
