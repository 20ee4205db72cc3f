"""What a word looks like: its shape, affixes and letter case, in any script."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.hashing import hash_strings, mix
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.strings import Strings, as_strings

# Kinds of character, and the bits of `Spelling.case`.
UPPER, LOWER, PERIOD, DIGIT, OTHER, CAPITALISED = 1, 2, 4, 8, 16, 32

_SHAPE_LENGTH = 7


class Spelling(NamedTuple):
    """One value per word."""

    shape: np.ndarray  # hashes: "McDonald's" has the shape of "XxXxx'x"
    case: np.ndarray  # the kinds of character that the word has, and whether it is CAPITALISED
    prefix: np.ndarray  # three characters
    suffix: np.ndarray  # three
    ending: np.ndarray  # two


def spell(words: pa.Array) -> Spelling:
    """Describe each word."""
    shape, case = np.zeros((2, len(words)), np.int64)
    _read_shapes(as_strings(words), _character_kinds(), shape, case)
    lower = pc.utf8_lower(words)
    affixes = (pc.utf8_slice_codeunits(lower, *cut) for cut in ((0, 3), (-3,), (-2,)))
    return Spelling(shape, case, *map(hash_strings, affixes))


@cache
def _character_kinds() -> np.ndarray:
    """The kind of each code point up to U+FFFF. Letters without case count as lower-case."""
    characters = np.arange(2**16, dtype=np.uint32).view("U1")
    tests = (np.strings.isupper, np.strings.isalpha, np.strings.isdigit)
    found = [*(test(characters) for test in tests), characters == "."]
    return np.select(found, [UPPER, LOWER, DIGIT, PERIOD], OTHER).astype(np.uint8)


@inline
def _decode(data: np.ndarray, position: int, end: int) -> tuple[int, int]:
    """The code point whose UTF-8 starts at `position`, and where the next one starts."""
    point: Any = np.int64(data[position])
    following = int(point >= 0xC0) + int(point >= 0xE0) + int(point >= 0xF0)
    point &= 0x3F >> following if following else 0x7F
    for byte in range(position + 1, min(position + 1 + following, end)):
        point = point << 6 | data[byte] & 0x3F
    return point, position + 1 + following


@kernel
def _read_shapes(words: Strings, kinds: np.ndarray, shape: np.ndarray, case: np.ndarray) -> None:
    """A shape is the first few marks of a word, with runs cut to two, or to four for digits."""
    for word in range(len(shape)):
        position, end = words.offsets[word], words.offsets[word + 1]
        previous, repeats, length = 0, 0, 0
        while position < end:
            point, position = _decode(words.data, position, end)
            kind: Any = np.int64(kinds[point]) if point < len(kinds) else OTHER
            case[word] |= kind | (CAPITALISED if kind == UPPER and length == 0 else 0)
            mark = point + OTHER if kind == OTHER else kind
            repeats = repeats + 1 if mark == previous else 0
            if repeats < (4 if kind == DIGIT else 2) and length < _SHAPE_LENGTH:
                shape[word], length = mix(shape[word], mark), length + 1
            previous = mark
