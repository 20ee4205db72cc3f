"""Sparse feature columns: how a template writes one, and its Arrow and SciPy forms."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.hashing import mix, top_bits
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lists import gather, offsets_by

if TYPE_CHECKING:
    import scipy.sparse

FEATURE_BITS = 30
NO_TOKEN = -1
FIRST, SECOND = 0, 1

SPARSE_COLUMN = pa.list_(pa.int32())
WORD_COLUMN = pa.list_(pa.struct([("role", pa.int32()), ("word", pa.int64())]))


class Bags(NamedTuple):
    """Runs of a candidate's words that share a role. `offsets` cuts a column into them."""

    offsets: np.ndarray
    owners: np.ndarray
    roles: np.ndarray


class Column(NamedTuple):
    """One template's entries for a block of candidates, in the candidates' order."""

    owners: np.ndarray  # the candidate that each entry belongs to
    features: np.ndarray  # hashes: a word's role, or a sparse feature
    tokens: np.ndarray  # the token that each entry is about, or NO_TOKEN

    def bags(self) -> Bags:
        offsets = np.empty(len(self.owners) + 1, np.int32)
        offsets = offsets[: _find_runs(self, offsets) + 1]
        return Bags(offsets, gather(self.owners, offsets[:-1]), gather(self.features, offsets[:-1]))


@kernel
def _find_runs(column: Column, offsets: np.ndarray) -> int:
    count, owner, role = 0, -1, 0
    for i in range(len(column.owners)):
        offsets[count] = i
        count += (column.owners[i] != owner) | (column.features[i] != role)
        owner, role = column.owners[i], column.features[i]
    offsets[count] = len(column.owners)
    return count


class Output(NamedTuple):
    """A column being written. `size[0]` goes on counting when there is no more room."""

    entries: np.ndarray  # a row for each field of a `Column`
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
    if position < out.entries.shape[1]:
        out.entries[0, position] = candidate
        out.entries[1, position] = top_bits(mix(name, a, b, c), FEATURE_BITS - 1) << 1 | side
        out.entries[2, position] = token
    out.size[0] = position + np.uint32(1)


def to_arrow(column: Column, candidates: int, words: np.ndarray | None = None) -> pa.Array:
    """Make a SPARSE_COLUMN or, given each token's word identity, a WORD_COLUMN."""
    values = pa.array(column.features)
    if words is not None:
        values = pa.StructArray.from_arrays(
            [values, gather(words, column.tokens)], ["role", "word"]
        )
    return pa.ListArray.from_arrays(offsets_by(column.owners, candidates), values)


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
