"""Arrow strings as the buffers that kernels read."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.primitives.kernel import kernel


class Strings(NamedTuple):
    """String `i` is the UTF-8 in `data[offsets[i]:offsets[i + 1]]`."""

    offsets: np.ndarray
    data: np.ndarray


def as_strings(array: pa.Array) -> Strings:
    """View an Arrow string array, with null as the empty string."""
    array = array.fill_null("") if array.null_count else array
    array = array if array.type == pa.string() else array.cast(pa.string())
    _, offsets, data = array.buffers()
    bounds = np.frombuffer(offsets or bytes(4), np.int32)[array.offset :][: len(array) + 1]
    strings = Strings(bounds, np.frombuffer(data or b"", np.uint8))
    for buffer in strings:
        buffer.flags.writeable = False  # numba would compile a writable variant too
    return strings


class Texts:
    """Cuts pieces out of strings by code point, with no Python object for a piece."""

    def __init__(self, array: pa.Array) -> None:
        offsets, data = as_strings(array)
        self._data = data[offsets[0] : offsets[-1]]
        # Continuation bytes are rare, so index them rather than every character.
        continuations = np.flatnonzero(self._data.view(np.int8) < -64)
        self._characters_before = continuations - np.arange(len(continuations))
        starts = offsets - offsets[0]
        self._first_character = starts - np.searchsorted(continuations, starts)
        self.lengths = np.diff(self._first_character)

    def bytes_at(self, text: np.ndarray, character: np.ndarray) -> np.ndarray:
        """Find the byte at which `character` of string number `text` starts."""
        position = self._first_character[text] + character
        return position + np.searchsorted(self._characters_before, position, side="right")

    def cut(self, text: np.ndarray, start: np.ndarray, end: np.ndarray) -> pa.Array:
        """Return `[start, end)` of each string number `text`."""
        first = self.bytes_at(text, start)
        offsets = np.append(0, np.cumsum(self.bytes_at(text, end) - first))
        data = np.empty(offsets[-1], np.uint8)
        _copy_pieces(self._data, first, offsets, data)
        buffers = [None, pa.py_buffer(offsets), pa.py_buffer(data)]
        return pa.Array.from_buffers(pa.large_string(), len(first), buffers)


@kernel
def _copy_pieces(
    source: np.ndarray, first: np.ndarray, offsets: np.ndarray, target: np.ndarray
) -> None:
    for piece in range(len(first)):
        into, out_of = target[offsets[piece] : offsets[piece + 1]], source[first[piece] :]
        for i in range(len(into)):
            into[i] = out_of[i]
