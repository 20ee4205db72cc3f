"""Which line breaks end a sentence: those of headlines, items and rows, but not of wrapped prose.

A line was wrapped if its words plainly run on, or if the next word would not have fitted on it.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation.characters import (
    ALPHANUMERIC,
    BREAK,
    LETTER,
    LOWER,
    NEWLINE,
    SPACE,
    TAB,
    UPPER,
)
from sparkfcm.segmentation.cues import (
    BAR,
    CAPITALISED,
    CLOSER,
    DOTTED,
    ENDING,
    ITEM_NUMBER,
    LINK,
    OPENER,
    PAUSE,
    PERIOD,
    QUOTE,
    STARTER,
    STOP_WORD,
    UNCAPITALISED,
    binds_to_next,
)

# What stands between a token and the one before it.
GLUED, SPACED, TABBED, NEW_LINE, NEW_SENTENCE = range(5)

_CLAUSE_WORDS = 4
_COLUMN_SPACES = 3
_NARROWEST_WRAP = 20
_WIDEST_WRAP = 140
_NARROW = 50  # a wider column may have been set in proportional type, and so be ragged


class Stream(NamedTuple):
    """One value per token."""

    starts: np.ndarray
    ends: np.ndarray
    cues: np.ndarray
    gaps: np.ndarray


@kernel
def measure_gaps(points: np.ndarray, tokens: Stream) -> None:
    """Fill in `gaps`. A blank line starts a new sentence."""
    end = 0
    for token, start in enumerate(tokens.starts):
        gap = int(start > end)
        if start > end and (start > end + 1 or points[end] != SPACE):
            gap = _gap(points[end:start])
        tokens.gaps[token], end = gap, tokens.ends[token]


@inline
def _gap(between: np.ndarray) -> int:
    gap, spaces = GLUED, 0
    for point in between:
        if point == BREAK or (point == NEWLINE and gap == NEW_LINE):
            return NEW_SENTENCE
        spaces += point == SPACE
        is_tab = point == TAB or spaces >= _COLUMN_SPACES
        gap = max(gap, NEW_LINE * (point == NEWLINE), TABBED * is_tab, SPACED * (point >= SPACE))
    return gap


@kernel
def read_lines(tokens: Stream, lines: np.ndarray) -> None:
    """Raise to NEW_SENTENCE each line break that is no wrapping.

    `lines` lists the tokens that start a line, then the number of tokens.
    """
    first = 0
    for line in range(1, len(lines)):
        if line == len(lines) - 1 or tokens.gaps[lines[line]] == NEW_SENTENCE:
            if line - first > 1:
                _read_paragraph(tokens, lines[first : line + 1])
            first = line


@kernel
def _read_paragraph(tokens: Stream, lines: np.ndarray) -> None:
    kinds = 0
    for token in range(lines[0], lines[-1]):
        kinds |= tokens.cues[token]
    has_case = kinds & UPPER != 0 and kinds & LOWER != 0 and not _is_word_list(tokens, lines)
    narrowest, widest = _wrapped_widths(tokens, lines, has_case)
    numbering = _numbering(tokens, lines[0], lines[1])
    for line in range(1, len(lines) - 1):
        start, here, end = lines[line - 1], lines[line], lines[line + 1]
        width = _width(tokens, start, here)
        was_full = width <= widest and width + 1 + _chunk_width(tokens, here, end) > narrowest
        item = _numbering(tokens, here, end)
        if item:
            # Wrapping can put "J. Smith", or the end of "aged 35.", at the start of a line.
            next_item = _numbering(tokens, end, lines[min(line + 2, len(lines) - 1)])
            is_apart = item & (numbering | next_item) != 0 or (
                (not was_full or _is_finished(tokens, start, here))
                and not _breaks_off(tokens, here, has_case)
            )
            numbering |= item if is_apart else 0
        elif _is_row(tokens, start, here, end):
            is_apart = True
        elif _runs_on(tokens, here, has_case):
            is_apart = False
        else:
            is_apart = not was_full or (has_case and _is_headline(tokens, start, here, end))
        if is_apart:
            tokens.gaps[here] = NEW_SENTENCE


@inline
def _is_word_list(tokens: Stream, lines: np.ndarray) -> bool:
    """Whether each line but the first has a word or two. Such items often lack a capital."""
    for line in range(2, len(lines)):
        if _width(tokens, lines[line - 1], lines[line]) >= _NARROWEST_WRAP:
            return False
    return len(lines) > 3 and not _is_finished(tokens, lines[-2], lines[-1])


@inline
def _wrapped_widths(tokens: Stream, lines: np.ndarray, has_case: bool) -> tuple[float, float]:
    """The range of widths in which this paragraph's lines count as full."""
    longest = total = running_on = unfinished = 0
    for line in range(1, len(lines)):
        width = _width(tokens, lines[line - 1], lines[line])
        longest = max(longest, width)
        if line < len(lines) - 1 and _runs_on(tokens, lines[line], has_case):
            total, running_on = total + width, running_on + 1
        unfinished += not _is_finished(tokens, lines[line - 1], lines[line])
    if running_on and running_on * (4 if has_case else 12) >= unfinished:
        usual = total / running_on
        return 0.8 * min(usual, _WIDEST_WRAP), 1.5 * usual + 10
    is_prose = _is_finished(tokens, lines[-2], lines[-1]) or (not has_case and longest > _NARROW)
    # Five wrapped lines would have shown some sign of it.
    if has_case and (len(lines) > 5 or (longest <= _NARROW and _are_clauses(tokens, lines))):
        is_prose = False
    return longest * (0.9 if longest > _NARROW else 1.0), _WIDEST_WRAP if is_prose else 0.0


@inline
def _are_clauses(tokens: Stream, lines: np.ndarray) -> bool:
    """Whether each line after an unfinished one opens like "Omar Tell founded" or "Shares rose"."""
    for line in range(1, len(lines) - 1):
        start, here, end = lines[line - 1], lines[line], lines[line + 1]
        if _is_finished(tokens, start, here):
            continue
        verb = here
        while verb < end - 1 and tokens.cues[verb] & CAPITALISED:
            verb += 1
        if here - start < _CLAUSE_WORDS or not tokens.cues[verb] & UNCAPITALISED:
            return False
        # Before "in" or "was", only a whole name after another is evidence enough.
        is_second_name = verb - here > 1 and tokens.cues[here - 1] & CAPITALISED != 0
        if tokens.cues[verb] & STOP_WORD and not is_second_name:
            return False
    return True


@inline
def _width(tokens: Stream, start: int, end: int) -> int:
    return tokens.ends[end - 1] - tokens.starts[start]


@inline
def _chunk_width(tokens: Stream, start: int, limit: int) -> int:
    end = start + 1
    while end < limit and tokens.gaps[end] == GLUED:
        end += 1
    return _width(tokens, start, end)


@inline
def _is_finished(tokens: Stream, start: int, end: int) -> bool:
    """Whether a line ends in a full stop, a colon or the like."""
    while end - 1 > start and tokens.cues[end - 1] & (CLOSER | QUOTE):
        end -= 1
    last = tokens.cues[end - 1]
    return last & (ENDING | PAUSE) != 0 and not last & LINK


@inline
def _breaks_off(tokens: Stream, here: int, has_case: bool) -> bool:
    """Whether the line before `here` ends in a word such as "of" or "Dr.", which needs another."""
    last = tokens.cues[here - 1]
    if last & PERIOD and tokens.gaps[here - 1] == GLUED:
        return binds_to_next(tokens.cues[here - 2], tokens.cues[here], has_case)
    if last & DOTTED:
        return binds_to_next(last, tokens.cues[here], has_case)
    return last & LINK != 0 and not (has_case and last & CAPITALISED)


@inline
def _runs_on(tokens: Stream, here: int, has_case: bool) -> bool:
    """Whether the words on either side of the line break before `here` belong together."""
    last, following = tokens.cues[here - 1], tokens.cues[here]
    if _breaks_off(tokens, here, has_case):
        return True
    if following & (PAUSE | PERIOD | CLOSER) and not following & BAR:
        return True
    if following & (OPENER | QUOTE) and here + 1 < len(tokens.cues):
        following = tokens.cues[here + 1] if tokens.gaps[here + 1] == GLUED else following
    is_small = following & UNCAPITALISED != 0 and not following & UPPER  # unlike "iPhone"
    return has_case and is_small and (last & DOTTED != 0 or not last & ENDING)


@inline
def _numbering(tokens: Stream, start: int, end: int) -> int:
    """The kind of character by which a line is numbered, as in "1. ", "b) " or "(iv) "; or 0."""
    start += int(start < end and tokens.cues[start] & OPENER != 0)
    number = tokens.cues[start] if start + 1 < end else 0
    if not number & ITEM_NUMBER:
        return 0
    following = tokens.cues[start + 1]
    if number & DOTTED:
        is_item = not (number & UPPER and following & UNCAPITALISED)  # "E. coli"
    else:
        is_item = start + 2 < end and following & (PERIOD | CLOSER) != 0
    return number & ALPHANUMERIC if is_item else 0


@inline
def _borders(tokens: Stream, start: int, end: int) -> int:
    """How many bars and tabs a line has."""
    count = 0
    for token in range(start, end):
        tabbed = tokens.gaps[token] == TABBED and not tokens.cues[token - 1] & (ENDING | CLOSER)
        count += tabbed or tokens.cues[token] & BAR != 0
    return count


@inline
def _is_row(tokens: Stream, start: int, here: int, end: int) -> bool:
    """Whether either of two lines is a table's row."""
    return _borders(tokens, start, here) + _borders(tokens, here, end) >= 2


@inline
def _is_headline(tokens: Stream, start: int, here: int, end: int) -> bool:
    """Whether capitals set a full line apart from the next."""
    if tokens.cues[here - 1] & (ENDING | PAUSE):
        return False
    following = tokens.cues[here]
    if following & STARTER and following & CAPITALISED and following & LOWER:
        return True
    if tokens.gaps[start] != NEW_SENTENCE:
        return False
    words, small = _count_case(tokens, start, here)
    return words >= _CLAUSE_WORDS and small == 0 and _count_case(tokens, here, end)[1] > 0


@inline
def _count_case(tokens: Stream, start: int, end: int) -> tuple[int, int]:
    """How many of a line's words a title would capitalise, and how many of those are not."""
    words = small = 0
    for token in range(start, end):
        cues = tokens.cues[token]
        if cues & PAUSE:  # a string of names, as in "Ada Byron, President of Acme"
            return 0, small
        if cues & LETTER and not cues & LINK:
            words += 1
            small += cues & UNCAPITALISED != 0
    return words, small
