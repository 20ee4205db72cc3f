"""Footnote marks: "[1]", "[citation needed]", raised digits, and digits after a full stop.

Each step returns where to read on.
"""

import numpy as np

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation.characters import (
    ALPHANUMERIC,
    BLANK,
    DIGIT,
    HIDDEN,
    LETTER,
    NEWLINE,
    SPACE,
    UPPER,
    at,
    character_set,
    find,
    hash_of,
    is_in,
    kind_at,
    name_table,
    overwrite,
    skip,
    skip_any,
    visible_before,
)

RAISED_MARKS = "⁰¹²³⁴⁵⁶⁷⁸⁹†‡"

_OPEN, _CLOSE, _CARET, _ZERO, _COMMA, _HYPHEN = map(ord, "[]^0,-")
_RAISED = character_set(RAISED_MARKS)
_PUNCTUATION = character_set(".,;:!?\"'\u201d\u2019\xbb\u3002")
_AFTER_FIGURES = character_set(")%")
_NOTE_LETTERS = character_set("abcdefgh")  # a later letter is more likely an index
_SEPARATORS = character_set(",;-\u2013 ")
_NAME = character_set("abcdefghijklmnopqrstuvwxyzN ?")

# What Wikipedia's editors put in brackets. The first three are followed by a number.
_NOTES = (
    "note |nb |n |citation needed|clarification needed|better source needed|page needed|"
    "verification needed|failed verification|dead link|edit|update|who?|when?|which?|by whom?"
)
_NOTE_NAMES = name_table(dict.fromkeys(_NOTES.split("|"), 1))

# A shorter word before a raised digit may be a unit or a variable.
_WORD_LETTERS = 4


@inline
def _ends_word(text: np.ndarray, last: int, letters: int) -> bool:
    """Whether at least so many letters end at `last`."""
    for _ in range(letters):
        if not kind_at(text, last) & LETTER:
            return False
        last = visible_before(text, last)
    return True


@inline
def follows_prose(text: np.ndarray, position: int) -> bool:
    last = visible_before(text, position)
    return is_in(_PUNCTUATION, at(text, last)) or _ends_word(text, last, _WORD_LETTERS)


@kernel
def hide_raised_mark(text: np.ndarray, start: int) -> int:
    """Hide the marks of "Acme¹" and "Acme†", but not the digits of "km²" or "¹⁴C"."""
    end = skip_any(text, start, _RAISED)
    if follows_prose(text, start) and not kind_at(text, end) & ALPHANUMERIC:
        overwrite(text, start, end, HIDDEN)
    return end


@inline
def hide_flattened_mark(text: np.ndarray, stop: int) -> int:
    """Hide the digits of "ended.12 Then", which were raised before the text was copied."""
    end = skip(text, stop + 1, DIGIT)
    between_sentences = kind_at(text, end) & BLANK and kind_at(text, end + 1) & (UPPER | BLANK)
    if 1 < end - stop <= 4 and between_sentences and _ends_word(text, stop - 1, _WORD_LETTERS):
        overwrite(text, stop + 1, end, HIDDEN)
    return end


@kernel
def hide_bracketed_mark(text: np.ndarray, start: int) -> int:
    """Hide the mark at the "[" at `start`, unless it is like "x[1]" or "benzo[a]pyrene"."""
    gap = last = visible_before(text, start)
    spaced = at(text, gap) in (SPACE, NEWLINE)
    if spaced:
        last = visible_before(text, gap)
        last -= int(at(text, last) == SPACE)  # the first half of a CRLF
    after_punctuation = is_in(_PUNCTUATION, at(text, last))

    doubled = int(at(text, start + 1) == _OPEN)  # "[[1]]" is Markdown's link to a note
    first = start + 1 + doubled
    close = _named_note_end(text, first)
    if not close:
        close, is_pair = _numbers_end(text, first)
        if not close and not spaced and is_in(_NOTE_LETTERS, at(text, first)):
            close = first + 1
        if spaced:  # "in [1]" needs its mark, and "[1, 5]" may be an interval
            placed = _ends_word(text, last, _WORD_LETTERS) and not is_pair
        else:
            placed = _ends_word(text, last, 2) or is_in(_AFTER_FIGURES, at(text, last))
            placed |= kind_at(text, last) == DIGIT
        if not (placed or after_punctuation):
            return start + 1
    if not close or not at(text, close) == at(text, close + doubled) == _CLOSE:
        return start + 1
    close += doubled

    goes_on = kind_at(text, close + 1) & ALPHANUMERIC or at(text, close + 1) == _HYPHEN
    if goes_on and (spaced or not after_punctuation or kind_at(text, close + 1) != UPPER):
        return start + 1
    overwrite(text, start, close + 1, HIDDEN)
    if at(text, gap) == SPACE:
        text[gap] = HIDDEN
    elif spaced and at(text, close + 1) == SPACE:  # so that a further mark is at the line's start
        text[close + 1] = HIDDEN
    if goes_on:
        text[close] = SPACE
    return close + 1


@inline
def _named_note_end(text: np.ndarray, start: int) -> int:
    """The end of "^1", "note 2" or "citation needed", or 0."""
    if at(text, start) == _CARET:
        return skip(text, start + 1, ALPHANUMERIC)
    end = skip_any(text, start, _NAME)
    return skip(text, end, DIGIT) if find(_NOTE_NAMES, hash_of(text, start, end, True)) else 0


@inline
def _numbers_end(text: np.ndarray, position: int) -> tuple[int, bool]:
    """The end of a list of numbers from 1 to 999, or 0; and whether it is two and a comma."""
    numbers, listed = 0, False
    while True:
        end = skip(text, position, DIGIT)
        if not 0 < end - position <= 3 or text[position] == _ZERO:
            return 0, False
        numbers += 1
        listed |= at(text, end) == _COMMA
        position = skip_any(text, end, _SEPARATORS)
        if position == end:
            return end, listed and numbers == 2
