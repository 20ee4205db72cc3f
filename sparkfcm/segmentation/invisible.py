"""Whitespace, invisible characters and combining accents, each in one plain form."""

import unicodedata
from typing import Any

import numpy as np

from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation.characters import (
    BREAK,
    COMBINING,
    HIDDEN,
    LETTER,
    NEWLINE,
    SPACE,
    TAB,
    TAIL,
    at,
    find,
    kind_at,
    kind_of,
    name_table,
    overwrite,
    skip,
)

_RETURN, _HYPHEN, _SOFT_HYPHEN, _NON_JOINER, _JOINER = map(ord, "\r-\xad\u200c\u200d")

# From here on come the scripts, and the emoji, whose spelling includes the joiners.
_ARABIC = 0x600

# Unicode's limit for stream-safe text. Normalising a longer run takes quadratic time.
_MAX_MARKS = 30


def _plain_forms() -> np.ndarray:
    forms = np.arange(2**16, dtype=np.uint16)
    forms[np.r_[:0x20, 0x7F:0xA1, 0x1680, 0x2000:0x200B, 0x202F, 0x205F, 0x3000]] = SPACE
    forms[np.r_[0xAD, 0x34F, 0x61C, 0x180E, 0x200B:0x2010, 0x202A:0x202F, 0x2060:0x2070]] = HIDDEN
    forms[np.r_[0xFE00:0xFE10, 0xFEFF, 0xFFF9:0xFFFD]] = HIDDEN
    forms[[NEWLINE, _RETURN, 0xB, 0x85, 0x2028]] = NEWLINE
    forms[[BREAK, 0x2029]] = BREAK
    forms[[0x2010, 0x2011]] = _HYPHEN
    forms[TAB] = TAB
    return forms


def _compositions() -> dict[str, int]:
    """Each Latin, Greek or Cyrillic letter that is another letter and one accent."""
    pairs = {}
    for point in (*range(0xC0, 0x500), *range(0x1E00, 0x2000)):
        parts = unicodedata.normalize("NFD", chr(point))
        pair = unicodedata.normalize("NFC", parts[:-1]) + parts[-1]
        if len(pair) == 2 and unicodedata.normalize("NFC", pair) == chr(point):
            pairs[pair] = point
    return pairs


_PLAIN_FORMS = _plain_forms()
_COMPOSITIONS = name_table(_compositions())


@inline
def plain_form(point: int) -> Any:
    return np.int64(_PLAIN_FORMS[point]) if point < len(_PLAIN_FORMS) else point


@kernel
def simplify(text: np.ndarray) -> None:
    """Rewrite one text's unusual characters in place."""
    position = 0
    while position < len(text):
        point = text[position]
        if SPACE <= point < 0x7F:
            position += 1
        elif kind_of(point) & COMBINING and plain_form(point) != HIDDEN:
            position = _compose(text, position)
        elif point == _SOFT_HYPHEN:
            position = overwrite(text, position, _after_line_break(text, position + 1), HIDDEN)
        else:
            if point == _RETURN and at(text, position + 1) == NEWLINE:
                text[position] = SPACE
            elif not _is_spelling(text, position):
                text[position] = plain_form(point)
            position += 1


@inline
def _is_spelling(text: np.ndarray, position: int) -> bool:
    joins = _NON_JOINER <= text[position] <= _JOINER
    return joins and min(at(text, position - 1), at(text, position + 1)) >= _ARABIC


@inline
def _after_line_break(text: np.ndarray, position: int) -> int:
    """Where a word that is broken at the end of a line goes on, or else `position`."""
    end = position + int(at(text, position) == _RETURN)
    return end + 1 if at(text, end) == NEWLINE and kind_at(text, end + 1) & LETTER else position


@inline
def _compose(text: np.ndarray, start: int) -> int:
    """Merge a run of accents into their letter, so that the tokenizer's rules see a letter."""
    end = skip(text, start, COMBINING)
    overwrite(text, start + _MAX_MARKS, end, TAIL)
    for position in range(start, min(end, start + _MAX_MARKS) if start else 0):
        composed = find(_COMPOSITIONS, mix(mix(0, text[start - 1]), text[position]))
        if not composed:
            break
        text[start - 1], text[position] = composed, TAIL
    return end
