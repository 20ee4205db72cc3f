"""One document's dependency parse, held as one head index per token."""

import numpy as np
from numpy.typing import NDArray

from sparkfcm.documents.schema import ROOT
from sparkfcm.documents.trees import measure_depths


def depths(heads: list[int]) -> NDArray[np.int32]:
    """Each token's depth, or UNROOTED in a cycle, before the sentences are known."""
    return measure_depths(np.array(heads, np.int32), np.array([0, len(heads)], np.int64))


def arc_ranges(heads: NDArray[np.int64]) -> NDArray[np.int64]:
    """The half-open range of tokens under each arc, shape (arcs, 2)."""
    children = np.flatnonzero(heads != ROOT)
    parents = heads[children]
    return np.column_stack([np.minimum(children, parents), np.maximum(children, parents) + 1])
