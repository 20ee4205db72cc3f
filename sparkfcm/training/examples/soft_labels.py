"""Labels with probabilities, as a teacher gives them. A person's are the case of certainty."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Nested
from sparkfcm.features.examples import pairable
from sparkfcm.features.gold import LABEL, Labelling
from sparkfcm.primitives.arrow_columns import struct_of

SOFT_MENTION = pa.struct(
    [
        ("token_start", pa.int32()),
        ("token_end", pa.int32()),
        ("type", pa.string()),
        ("probability", pa.float32()),
    ]
)

SOFT_MENTIONS = "soft_mentions"
"""A column that only a teacher's documents have: each type that each span may well have."""


class SoftMentions(NamedTuple):
    start: np.ndarray
    end: np.ndarray
    types: pa.Array
    probability: np.ndarray

    @classmethod
    def of(cls, docs: DocumentBatch) -> "SoftMentions":
        if not is_soft(docs):
            given = pairable(docs.given_mentions)
            return cls(given.spans.start, given.spans.end, given.types, np.ones(len(given)))
        listed = Nested(docs.batch[SOFT_MENTIONS])
        start, end = (
            listed[name] + docs.words.offsets[listed.document]
            for name in ("token_start", "token_end")
        )
        values = listed.values
        return cls(start, end, values.field("type"), values.field("probability").to_numpy())


def is_soft(docs: DocumentBatch) -> bool:
    return SOFT_MENTIONS in docs.batch.schema.names


def soft_labelling(keys: np.ndarray, names: pa.Array, probability: np.ndarray) -> Labelling:
    """What a key's probabilities leave of 1 goes to "no label"."""
    distinct, owners = np.unique(keys, return_inverse=True)
    rest = 1 - np.bincount(owners, probability, len(distinct))
    unsure = rest > 0
    names = pa.concat_arrays([names, pa.nulls(int(unsure.sum()), pa.string())])
    labels = struct_of(
        LABEL,
        label=names,
        reversed=np.zeros(len(names), np.bool_),
        weight=np.append(probability, rest[unsure]),
    )
    return Labelling(np.append(keys, distinct[unsure]), labels)
