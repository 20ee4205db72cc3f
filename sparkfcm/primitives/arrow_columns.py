"""Builds nested Arrow columns from flat arrays."""

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.lists import sort_by


def struct_of(kind: pa.StructType, **fields: np.ndarray | pa.Array) -> pa.StructArray:
    """The fields that are not named are null."""
    unknown = pa.nulls(len(next(iter(fields.values()))))
    arrays = [pa.array(fields.get(field.name, unknown)).cast(field.type) for field in kind]
    return pa.StructArray.from_arrays(arrays, fields=list(kind))


def as_lists(values: pa.Array, groups: np.ndarray, count: int) -> pa.ListArray:
    """`count` lists, each with the values of its group in their order."""
    offsets, order = sort_by(groups, count)
    return pa.ListArray.from_arrays(offsets, values.take(order))
