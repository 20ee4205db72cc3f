"""FCM's weights at extraction time, with a role's four conjunctions folded into at most two."""

from collections.abc import Mapping

import numpy as np

from sparkfcm.models.conjunction import all_variants
from sparkfcm.models.labels import NOTHING
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, store


class FoldedWeights:
    """`matrices[slot]` has a row of margins per label, and zeros up to a multiple of four.

    When first used, a first type's slot takes in its role's, and the slot of both types takes in
    all the others. So folding needs no memory, and is done once.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], classes: int) -> None:
        keys, width = arrays["slot_keys"], arrays["embedding"].shape[1]
        stored, rows = arrays["embedding"].reshape(-1, classes, width), -(-(classes - 1) // 4) * 4
        self.matrices = aligned_zeros(len(stored) * rows, width).reshape(-1, rows, width)
        np.subtract(stored[:, 1:], stored[:, NOTHING, None], out=self.matrices[:, : classes - 1])
        self._slots, self._folded = build_index(keys), np.zeros(len(stored), np.bool_)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """For each role's row of keys, the two slots whose matrices add up to its weights."""
        slots = look_up(self._slots, all_variants(keys))
        pairs = np.empty((len(slots), 2), np.int32)
        _fold(self.matrices, self._folded, slots, pairs)
        return pairs


@inline
def add_matrices(one: np.ndarray, other: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        for column in range(0, out.shape[1], LANES):
            store(out, row, column, load(one, row, column) + load(other, row, column))


@kernel
def _fold(matrices: np.ndarray, folded: np.ndarray, slots: np.ndarray, pairs: np.ndarray) -> None:
    for i in range(len(slots)):
        role, first, second, both = slots[i, 0], slots[i, 1], slots[i, 2], slots[i, 3]
        if first and not folded[first]:
            add_matrices(matrices[first], matrices[role], matrices[first])
        base = first or role
        if both and not folded[both]:
            add_matrices(matrices[both], matrices[base], matrices[both])
            add_matrices(matrices[both], matrices[second], matrices[both])
        folded[first] = folded[both] = True
        pairs[i, 0], pairs[i, 1] = both or base, 0 if both else second
