"""From Arrow batches of examples to the rows and slots of a model."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.errors import SparkfcmError
from sparkfcm.features.columns import Column
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.features.templates.table import WORDS, Template
from sparkfcm.models.conjunction import (
    NEEDS,
    VARIANTS,
    Entries,
    Types,
    no_types,
    slot_key,
    sparse_entries,
    word_entries,
)
from sparkfcm.models.labels import NOTHING, Classes
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import integers, lengths_of, offsets_of, owners_of
from sparkfcm.training.shard import Shard
from sparkfcm.training.split import split_keys
from sparkfcm.vectors.table import Vectors


class Bags(NamedTuple):
    """A bag is a run of an example's words that share a role."""

    offsets: np.ndarray
    keys: np.ndarray  # (bags, VARIANTS)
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

    def expand(self, batch: pa.RecordBatch) -> tuple[Entries, Bags]:
        types = no_types(batch.num_rows)
        if "first" in batch.schema.names:
            types = Types(self._types.of(batch["first"]), self._types.of(batch["second"]))
        columns = [self._read(batch[t.key], t) for t in self._templates]
        words = word_entries(self._templates, columns)
        keys, ends = (
            np.empty((len(words.keys), VARIANTS), np.int64),
            np.zeros(len(words.keys) + 1, np.int32),
        )
        bags = Bags(np.zeros_like(words.offsets), keys, ends, words.tokens)
        _group(words, types, bags)
        bags = bags._replace(
            keys=keys[: bags.offsets[-1]], word_offsets=ends[: bags.offsets[-1] + 1]
        )
        return sparse_entries(self._templates, columns, types), bags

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
        self._features = build_index(vocabulary.feature_keys)
        self._slots = build_index(vocabulary.slot_keys)

    def encode(self, batch: pa.RecordBatch) -> Shard:
        entries, bags = self._expander.expand(batch)
        rows = look_up(self._features, entries.keys)
        known = np.flatnonzero(rows)
        features = rows[known] << 2 | entries.keys[known] & NEEDS
        weights, *targets = self._targets(batch["labels"])
        return Shard(
            weights,
            split_keys(batch),
            np.searchsorted(known, entries.offsets),
            features,
            bags.offsets,
            look_up(self._slots, bags.keys),
            bags.word_offsets,
            bags.words,
            *targets,
        )

    def _targets(self, lists: pa.Array) -> tuple[np.ndarray, ...]:
        """An example's labels share its target by weight, and it weighs as the heaviest."""
        labels, count = lists.flatten(), len(lists)
        example = owners_of(offsets_of(lengths_of(lists)))
        classes, weight = (
            self._classes.number(labels),
            np.array(labels.field("weight").fill_null(1.0)),
        )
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
        return (
            weights,
            offsets_of(np.bincount(example, minlength=count)),
            classes[order],
            shares[order],
        )


@kernel
def _group(words: Entries, types: Types, bags: Bags) -> None:
    count = 0
    for c in range(len(words.offsets) - 1):
        for i in range(words.offsets[c], words.offsets[c + 1]):
            role = words.keys[i]
            if i == words.offsets[c] or role != words.keys[i - 1]:
                for variant in range(VARIANTS):
                    bags.keys[count, variant] = slot_key(
                        role, variant, types.first[c], types.second[c]
                    )
                count += 1
            bags.word_offsets[count] = i + 1
        bags.offsets[c + 1] = count
