"""Whitespace, as a reader sees it."""

from itertools import pairwise

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.strings import Strings, as_strings
from sparkfcm.segmentation.characters import SPACE, TAIL
from sparkfcm.segmentation.cleaning import clean

_IS_SPACE = np.array([byte < 0x80 and chr(byte).isspace() for byte in range(256)], np.uint8)
_WIDE_SPACES = r"[\x{85}\x{a0}\x{1680}\x{2000}-\x{200a}\x{2028}\x{2029}\x{202f}\x{205f}\x{3000}]"


def spaces_after(text: str, tokens: np.ndarray) -> np.ndarray:
    """Whether more than markup parts each token from the next. `tokens` has shape (tokens, 2)."""
    shown = np.append(0, np.cumsum(clean(pa.array([text], pa.string())).points > TAIL))
    return np.append(shown[tokens[1:, 0]] > shown[tokens[:-1, 1]], False)[: len(tokens)]


def squeeze_spaces(texts: pa.Array) -> list[bytes]:
    """`" ".join(text.split()).encode()` for each text, with no object for a word."""
    strings = as_strings(pc.replace_substring_regex(texts, _WIDE_SPACES, " "))
    squeezed, ends = np.empty_like(strings.data), np.zeros(len(strings.offsets), np.int64)
    _squeeze(strings, _IS_SPACE, squeezed, ends)
    joined = squeezed.tobytes()
    return [joined[start:end] for start, end in pairwise(ends.tolist())]


@kernel
def _squeeze(texts: Strings, is_space: np.ndarray, squeezed: np.ndarray, ends: np.ndarray) -> None:
    for number in range(len(ends) - 1):
        size, after_space = ends[number], np.uint8(1)
        for byte in texts.data[texts.offsets[number] : texts.offsets[number + 1]]:
            space = is_space[byte]
            squeezed[np.uint64(size)] = SPACE if space else byte
            size += 1 - (space & after_space)
            after_space = space
        ends[number + 1] = size - (after_space and size > ends[number])
