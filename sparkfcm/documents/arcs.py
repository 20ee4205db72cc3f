"""Questions about a dependency parse, held as one head index per token."""

import numpy as np
from numpy.typing import NDArray

from sparkfcm.documents.schema import ROOT

IN_CYCLE = -1


def depths(heads: NDArray[np.int64]) -> NDArray[np.int64]:
    """Each token's distance from its root, or IN_CYCLE where it never reaches one."""
    is_root = heads == ROOT
    ancestor = np.where(is_root, np.arange(len(heads)), heads)
    depth = (~is_root).astype(np.int64)
    for _ in range(len(heads).bit_length()):  # each round doubles the distance climbed
        depth += depth[ancestor]
        ancestor = ancestor[ancestor]
    return np.where(is_root[ancestor], depth, IN_CYCLE)


def arc_ranges(heads: NDArray[np.int64]) -> NDArray[np.int64]:
    """The half-open range of tokens under each arc, shape (arcs, 2)."""
    children = np.flatnonzero(heads != ROOT)
    parents = heads[children]
    return np.column_stack([np.minimum(children, parents), np.maximum(children, parents) + 1])
