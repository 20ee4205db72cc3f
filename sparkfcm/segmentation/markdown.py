"""Markdown's marks, and the bullets of any plain text. Each step returns where to read on."""

import numpy as np

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation.characters import (
    ALPHANUMERIC,
    BLANK,
    BREAK,
    DIGIT,
    HIDDEN,
    LETTER,
    LOWER,
    NEWLINE,
    SPACE,
    TAB,
    UPPER,
    at,
    character_set,
    is_in,
    kind_at,
    overwrite,
    skip,
    skip_any,
    visible_before,
)

EMPHASIS_MARKS = "*_`~"

_STAR, _UNDERSCORE, _BACKTICK, _TILDE = map(ord, EMPHASIS_MARKS)
_HASH, _EQUALS, _QUOTED, _BANG, _QUOTE, _BACKSLASH = map(ord, '#=>!"\\')
_OPEN, _CLOSE, _OPEN_SQUARE, _CLOSE_SQUARE = map(ord, "()[]")

_INDENT = character_set(" \t\0")
_RULE = character_set("-=_*~`|:+# \t\u2014\u2500\u2550")
_HEADING_END = character_set("#= \t")
_DASHES = character_set("-+\u2013\u2014")
# The last two are the Symbol and Wingdings bullets that Word and PDFs leave.
_BULLETS = character_set("•‣⁃◦▪▫■□●○◆►▶➢➤✓✔☐☑·\uf0b7\uf0a7")  # noqa: RUF001
_BEFORE_LIST = character_set(".:!?\f\0")
_AFTER_WILDCARD = character_set(".,;:/)")
_IN_ADDRESS = character_set("/.#")
_AFTER_ADDRESS = character_set("[]\n")

_LONGEST_MARK = 3
OPENERS = len(EMPHASIS_MARKS) * _LONGEST_MARK
"""How many kinds of emphasis can be open at once."""

# Prose is seldom wrapped at fewer columns.
_WRAPPED_LINE = 30
_LONGEST_HEADING = 300


@kernel
def read_line_start(
    text: np.ndarray, start: int, previous_length: int, in_list: bool
) -> tuple[int, bool]:
    """Hide the marks of a quotation, rule, heading or bullet. Also say if a bullet was there."""
    first = skip_any(text, start, _INDENT)
    while at(text, first) == _QUOTED:
        rest = skip_any(text, first + 1, _INDENT)
        if kind_at(text, rest) == DIGIT:  # "> 5 mg"
            break
        first = overwrite(text, first, rest, SPACE)
    mark, run_end = at(text, first), _run_end(text, first)
    spaced = at(text, run_end) in (SPACE, TAB)

    rule_end = skip_any(text, first, _RULE)
    if mark in (_BACKTICK, _TILDE) and run_end - first >= 3:  # a fence, and the code's language
        while kind_at(text, rule_end) & ALPHANUMERIC:
            rule_end += 1
    if rule_end - first >= 3 and at(text, rule_end) == NEWLINE:
        return overwrite(text, first, rule_end, BREAK), False
    if (mark == _HASH and spaced) or (mark == _EQUALS and run_end - first > 1):
        _set_heading_apart(text, first, run_end)
        return run_end, False
    if is_in(_BULLETS, mark) or (
        spaced
        and run_end == first + 1
        and (mark == _STAR or is_in(_DASHES, mark))
        and (in_list or not _continues_prose(text, start, first, previous_length))
    ):
        text[first] = BREAK
        if start:
            text[start - 1] = BREAK  # for tokens that came with the text, the bullet among them
        return first + 1, True
    return first, False


@inline
def _run_end(text: np.ndarray, start: int) -> int:
    end = start
    while end < len(text) and text[end] == text[start] > SPACE:
        end += 1
    return end


@inline
def _continues_prose(text: np.ndarray, start: int, dash: int, previous_length: int) -> bool:
    """Whether wrapping put a dash, or the "*" of "5 * 3", at the start of a line."""
    last = start - 2 - int(at(text, start - 2) == SPACE)
    if previous_length < _WRAPPED_LINE or is_in(_BEFORE_LIST, at(text, last)):
        return False
    repeated = at(text, skip_any(text, _line_end(text, dash) + 1, _INDENT)) == text[dash]
    is_capitalised = kind_at(text, dash + 2) == UPPER and (
        (kind_at(text, dash + 3) | kind_at(text, dash + 4)) & LOWER != 0
    )
    return not (repeated or is_capitalised) and kind_at(text, dash + 2) & ALPHANUMERIC != 0


@inline
def _line_end(text: np.ndarray, position: int) -> int:
    """Looks only so far, since this may be asked many times in a line of HTML."""
    limit = position + _LONGEST_HEADING
    while position < limit and at(text, position) not in (NEWLINE, BREAK):
        position += 1
    return position


@inline
def _set_heading_apart(text: np.ndarray, first: int, marks_end: int) -> None:
    end = last = _line_end(text, marks_end)
    is_whole = end < marks_end + _LONGEST_HEADING
    while is_whole and last > marks_end and is_in(_HEADING_END, text[last - 1]):
        last -= 1
    if last < end and text[last] == _HASH:  # "C#"
        last += 1
    overwrite(text, first, marks_end, BREAK)
    overwrite(text, last, end, BREAK)
    if is_whole and last == end < len(text):
        text[end] = BREAK
    if first:
        text[first - 1] = BREAK


@kernel
def read_emphasis(text: np.ndarray, start: int, openers: np.ndarray) -> int:
    """Hide a run such as "**" and the one that it closes, or note in `openers` that it opens.

    Marks inside a word, or with a space on both sides, are text: "snake_case", "5 * 3".
    """
    mark, end = text[start], _run_end(text, start)
    if at(text, start - 1) == _BACKSLASH and mark in (_STAR, _UNDERSCORE):
        text[start - 1] = HIDDEN
        return start + 1
    length = end - start
    if length > _LONGEST_MARK or (mark == _TILDE and length != 2):
        return end
    kind = int(mark == _UNDERSCORE) + 2 * int(mark == _BACKTICK) + 3 * int(mark == _TILDE)
    slot = kind * _LONGEST_MARK + length - 1
    before, after = kind_at(text, visible_before(text, start)), kind_at(text, end)
    is_wildcard = mark != _BACKTICK and is_in(_AFTER_WILDCARD, at(text, end))  # "*.txt"
    if openers[slot] >= 0 and before != BLANK and not after & ALPHANUMERIC:
        overwrite(text, openers[slot], openers[slot] + length, HIDDEN)
        overwrite(text, start, end, HIDDEN)
        openers[slot] = -1
    elif after != BLANK and not before & ALPHANUMERIC and not is_wildcard:
        openers[slot] = start
    return end


@kernel
def address_end(text: np.ndarray, start: int) -> int:
    """The end of a link's "(address)" at `start`, or `start` if there is none."""
    depth, position, kinds, has_path = 1, start + 1, 0, False
    while at(text, start) == _OPEN and not is_in(_AFTER_ADDRESS, at(text, position)):
        point = text[position]
        if point == SPACE and at(text, position + 1) == _QUOTE:  # a title
            position += 2
            while at(text, position) != _QUOTE and not is_in(_AFTER_ADDRESS, at(text, position)):
                position += 1
        elif point == SPACE:
            break
        depth += int(point == _OPEN) - int(point == _CLOSE)
        if depth == 0:
            return position + 1 if has_path and kinds & LETTER else start
        kinds |= kind_at(text, position)
        has_path |= is_in(_IN_ADDRESS, point)
        position += 1
    return start


@inline
def hide_link(text: np.ndarray, opening: int, closing: int) -> int:
    """Leave only the words of "[words](address)", "![words](address)" or "[words][label]"."""
    if opening < 0:
        return closing + 1
    end = address_end(text, closing + 1)
    if at(text, end) == _OPEN_SQUARE and kind_at(text, opening - 1) == BLANK:
        label_end = skip(text, end + 1, LOWER | DIGIT)
        if at(text, label_end) == _CLOSE_SQUARE and kind_at(text, opening + 1) & LETTER:
            end = label_end + 1
    if end == closing + 1:
        return end
    overwrite(text, opening - int(at(text, opening - 1) == _BANG), opening + 1, HIDDEN)
    return overwrite(text, closing, end, HIDDEN)
