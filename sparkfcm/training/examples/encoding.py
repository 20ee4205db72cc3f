"""From Arrow batches of examples to the rows and slots of a model."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.features.columns import Column
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.features.templates.table import WORDS, Template
from sparkfcm.models.kernels.conjunction import NEEDS, VARIANTS, Types, all_variants, conjoin
from sparkfcm.models.labels import Classes
from sparkfcm.primitives.index import SievedIndex, build_index, look_up
from sparkfcm.primitives.lists import (
    gather,
    integers,
    join,
    lengths_of,
    offsets_of,
    owners_of,
    ranges,
    sort_by,
)
from sparkfcm.training.examples.facts import FACT_KEY
from sparkfcm.training.examples.shard import Shard
from sparkfcm.training.examples.split import split_keys
from sparkfcm.training.examples.targets import encode_targets
from sparkfcm.vectors.table import Vectors


class FeatureKeys(NamedTuple):
    """Sparse features, conjoined with types. Some keys may be NO_KEY."""

    owners: np.ndarray  # (features,): each one's example
    keys: np.ndarray  # (features,)


class BagKeys(NamedTuple):
    """Runs of an example's words that share a role."""

    owners: np.ndarray  # (bags,): each one's example
    keys: np.ndarray  # (bags, VARIANTS)
    sizes: np.ndarray  # (bags,)
    words: np.ndarray  # (sum of sizes,): rows of the vectors


class Vocabulary(NamedTuple):
    """What has weights. Row `i + 1` of a table belongs to key `i`."""

    feature_keys: np.ndarray  # (features,)
    slot_keys: np.ndarray  # (slots,): the keys of word roles, conjoined with types
    tuned_words: np.ndarray  # (words,): rows of the vectors


class KeyReader:
    """Reads a batch's feature columns, and conjoins them with its types."""

    def __init__(
        self, templates: tuple[Template, ...], types: MentionTypes, vectors: Vectors
    ) -> None:
        self._templates, self._types, self._vectors = templates, types, vectors

    def expand(self, batch: pa.RecordBatch) -> tuple[FeatureKeys, BagKeys]:
        """The entries come by template, not by example."""
        none, no_keys = np.zeros(0, np.int32), np.zeros((0, VARIANTS), np.int64)
        features, bags = [FeatureKeys(none, no_keys.ravel())], [BagKeys(none, no_keys, none, none)]
        types = self._types_of(batch)
        for template in self._templates:
            lists, own_types = batch[template.key], types if template.typed else None
            owners, values = owners_of(offsets_of(lengths_of(lists))), lists.flatten()
            if template.emits == WORDS:
                bags.append(self._bags(owners, values, own_types))
            else:
                keys = conjoin(integers(values), owners, own_types)
                features.append(FeatureKeys(owners.repeat(keys.shape[1]), keys.ravel()))
        return join(features), join(bags)

    def _types_of(self, batch: pa.RecordBatch) -> Types | None:
        if "first" not in batch.schema.names:
            return None
        types = Types(self._types.of(batch["first"]), self._types.of(batch["second"]))
        return types if np.any(types) else None

    def _bags(self, owners: np.ndarray, values: pa.StructArray, types: Types | None) -> BagKeys:
        words = self._vectors.rows_of(np.array(values.field("word").fill_null(0)))
        column = Column(owners, integers(values.field("role")), words)
        offsets, owners, roles = column.bags()
        return BagKeys(owners, all_variants(conjoin(roles, owners, types)), np.diff(offsets), words)


class Encoder:
    """Turns batches into blocks of a shard."""

    def __init__(self, reader: KeyReader, vocabulary: Vocabulary, classes: Classes) -> None:
        self._reader, self._classes = reader, classes
        self._features = SievedIndex(vocabulary.feature_keys)
        self._slots = build_index(vocabulary.slot_keys, spare=4)

    def encode(self, batch: pa.RecordBatch) -> Shard:
        features, bags = self._reader.expand(batch)
        known, rows = self._features.find(features.keys)
        feature_offsets, order = sort_by(gather(features.owners, known), batch.num_rows)
        tagged_rows = gather(rows << 2 | gather(features.keys, known) & NEEDS, order)
        bag_offsets, order = sort_by(bags.owners, batch.num_rows)
        starts, sizes = gather(offsets_of(bags.sizes), order), gather(bags.sizes, order)
        return Shard(
            split_keys(batch),
            batch["sentence_key"].to_numpy(),
            batch[FACT_KEY].to_numpy(),
            feature_offsets,
            tagged_rows,
            bag_offsets,
            look_up(self._slots, bags.keys).take(order, axis=0),
            offsets_of(sizes),
            gather(bags.words, ranges(starts, sizes)),
            *encode_targets(batch["labels"], self._classes),
        )
