"""The head of a mention, whether the input gave the mention or a model found it."""

import numpy as np

from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel

_PUNCTUATION = symbol("PUNCT")
_BELOW_EVERY_WORD = 2**30


def find_heads(
    depths: np.ndarray, pos: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> np.ndarray:
    """Each span's last token of those nearest the root; punctuation only if it has nothing else.

    `depths` and `pos`, which holds hashes, have one value per token. No span may be empty.
    """
    heads = np.empty_like(starts)
    _find_heads(depths, pos, starts, ends, heads)
    return heads


@kernel
def _find_heads(
    depths: np.ndarray, pos: np.ndarray, starts: np.ndarray, ends: np.ndarray, heads: np.ndarray
) -> None:
    for span in range(len(starts)):
        least = 2 * _BELOW_EVERY_WORD
        for token in range(starts[span], ends[span]):
            depth = depths[token] + _BELOW_EVERY_WORD * (pos[token] == _PUNCTUATION)
            if depth <= least:
                heads[span], least = token, depth
