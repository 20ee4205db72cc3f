"""Texts as arrays of code points, in which an index is an offset, and the kinds of character.

Cleaning never moves a character. It overwrites markup with the markers defined here.
"""

import unicodedata
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.hashing import hash_runs, mix
from sparkfcm.primitives.index import ROW, build_index, find_slot
from sparkfcm.primitives.kernel import inline
from sparkfcm.primitives.lists import integers, offsets_of
from sparkfcm.primitives.strings import as_strings

HIDDEN = 0
"""Markup. The characters on either side of it are neighbours."""

TAIL = 1
"""The rest of the character before it, as in "&amp;" or a letter with a combining accent."""

BREAK = ord("\f")
"""Whitespace that no sentence crosses."""

TAB, NEWLINE, SPACE = map(ord, "\t\n ")

# The kinds of character, as bits. UNCASED is for combining marks too.
UPPER, LOWER, UNCASED, DIGIT, BLANK, COMBINING = 1, 2, 4, 8, 16, 32
LETTER = UPPER | LOWER | UNCASED
ALPHANUMERIC = LETTER | DIGIT

_LAST = 0xFFFF


def _kinds() -> np.ndarray:
    by_category = {"Lu": UPPER, "Lt": UPPER, "Ll": LOWER, "Lo": UNCASED, "Nd": DIGIT}
    by_category |= dict.fromkeys(("Mn", "Mc"), UNCASED | COMBINING)
    categories = map(unicodedata.category, map(chr, range(_LAST + 1)))
    kinds = np.array([by_category.get(category, 0) for category in categories], np.uint8)
    kinds[[TAB, NEWLINE, SPACE, BREAK]] = BLANK
    return kinds


_KINDS = _kinds()


class Characters(NamedTuple):
    """String `i` is the code points `points[offsets[i]:offsets[i + 1]]`. Both are int32."""

    offsets: np.ndarray
    points: np.ndarray


def code_points(text: str) -> np.ndarray:
    return np.array([text]).view(np.int32)[: len(text)]


def as_text(points: np.ndarray) -> str:
    return str(points.data, "utf-32-le")


def decode(strings: pa.Array) -> Characters:
    """Copy Arrow strings, with null as the empty string."""
    offsets, data = as_strings(strings)
    lengths = integers(pc.utf8_length(strings), null=0)
    text = str(data[offsets[0] : offsets[-1]].data, "utf-8")
    return Characters(offsets_of(lengths), code_points(text))


def name_table(values: Mapping[str, int]) -> np.ndarray:
    """An index in which kernels can `find` a positive value by the `hash_of` its name."""
    offsets = offsets_of(np.array([len(name) for name in values], np.int32))
    keys = hash_runs(code_points("".join(values)), offsets[:-1], offsets[1:])
    return build_index(keys, np.array(list(values.values()), np.int64))


def character_set(characters: str) -> np.ndarray:
    """A set for `is_in`."""
    members = np.zeros(max(map(ord, characters)) + 2, np.bool_)
    members[code_points(characters)] = True
    return members


@inline
def is_in(members: np.ndarray, point: int) -> Any:
    return members[min(point, len(members) - 1)]


@inline
def find(table: np.ndarray, key: int) -> Any:
    """The value of `key` in an index, or 0."""
    return table[find_slot(table, key), ROW]


@inline
def hash_of(text: np.ndarray, start: int, end: int, ignore_case: bool) -> int:
    """What `hash_runs` gives. Only the case of ASCII letters can be ignored."""
    key = 0
    for position in range(start, end):
        point = text[position]
        key = mix(key, point + 32 if ignore_case and 65 <= point <= 90 else point)
    return key


@inline
def kind_of(point: int) -> Any:
    return np.int64(_KINDS[np.uint32(min(point, _LAST))])


@inline
def at(text: np.ndarray, position: int) -> Any:
    """The character at `position`. Beyond the text's ends there are line breaks."""
    return np.int64(text[position]) if 0 <= position < len(text) else NEWLINE


@inline
def kind_at(text: np.ndarray, position: int) -> Any:
    return kind_of(at(text, position))


@inline
def skip(text: np.ndarray, position: int, kinds: int) -> int:
    """The end of the run of these kinds of character that starts at `position`."""
    while position < len(text) and kind_of(text[position]) & kinds:
        position += 1
    return position


@inline
def skip_any(text: np.ndarray, position: int, members: np.ndarray) -> int:
    """The end of the run of a `character_set` that starts at `position`."""
    while position < len(text) and is_in(members, text[position]):
        position += 1
    return position


@inline
def visible_before(text: np.ndarray, position: int) -> int:
    """Where the last character before `position` is, looking past a bounded amount of markup."""
    limit = max(position - 500, -1)
    position -= 1
    while position > limit and text[position] <= TAIL:
        position -= 1
    return position


@inline
def overwrite(text: np.ndarray, start: int, end: int, marker: int) -> int:
    """Fill a stretch with `marker`, and return its end."""
    for position in range(start, end):
        text[position] = marker
    return end
