"""Sparse feature columns: how a template writes one, and its Arrow and SciPy forms."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.hashing import mix, top_bits
from sparkfcm.primitives.kernel import inline

if TYPE_CHECKING:
    import scipy.sparse

FEATURE_BITS = 30
NO_TOKEN = -1
FIRST, SECOND = 0, 1

SPARSE_COLUMN = pa.list_(pa.int32())
WORD_COLUMN = pa.list_(pa.struct([("role", pa.int32()), ("word", pa.int64())]))


class Column(NamedTuple):
    """Candidate `c` has the entries from `offsets[c]` to `offsets[c + 1]`."""

    offsets: np.ndarray
    features: np.ndarray  # hashes: a word's role, or a sparse feature
    tokens: np.ndarray  # the token that each entry is about, or NO_TOKEN


class Output(NamedTuple):
    """A column being written. `size[0]` goes on counting when there is no more room."""

    offsets: np.ndarray
    features: np.ndarray
    tokens: np.ndarray
    size: np.ndarray


@inline
def emit(
    out: Output, candidate: int, token: int, name: int, a: int = 0, b: int = 0, c: int = 0
) -> None:
    """Give `candidate` the feature `name(a, b, c)`, about `token`. Candidates come in order."""
    emit_for(out, candidate, FIRST, token, name, a, b, c)


@inline
def emit_for(
    out: Output,
    candidate: int,
    side: int,
    token: int,
    name: int,
    a: int = 0,
    b: int = 0,
    c: int = 0,
) -> None:
    """`emit` a feature as the FIRST or the SECOND mention of a pair sees it.

    The side is the feature's lowest bit, by which training ties it to its mirror image.
    """
    position = out.size[0]
    if position < len(out.features):
        out.features[position] = top_bits(mix(name, a, b, c), FEATURE_BITS - 1) << 1 | side
        out.tokens[position] = token
    out.size[0] = out.offsets[candidate + 1] = position + 1


def to_arrow(column: Column, words: np.ndarray | None = None) -> pa.Array:
    """Make a SPARSE_COLUMN or, given each token's word identity, a WORD_COLUMN."""
    values = pa.array(column.features)
    if words is not None:
        values = pa.StructArray.from_arrays([values, words[column.tokens]], ["role", "word"])
    return pa.ListArray.from_arrays(column.offsets, values)


def as_matrix(column: pa.Array) -> "scipy.sparse.csr_array":
    """View a feature column as a matrix that shares its indices with the Arrow buffers.

    A feature that a candidate has twice is entered twice. A word column gives its roles.
    """
    import scipy.sparse

    values = column.flatten()
    indices = (values.field("role") if pa.types.is_struct(values.type) else values).to_numpy()
    offsets = column.offsets.to_numpy()
    ones = np.broadcast_to(np.float32(1), indices.shape)
    matrix = scipy.sparse.csr_array((len(column), 2**FEATURE_BITS), dtype=np.float32)
    # The constructor would copy a view of a larger buffer.
    matrix.data, matrix.indices = ones, indices
    matrix.indptr = offsets - offsets[0] if offsets[0] else offsets
    return matrix
