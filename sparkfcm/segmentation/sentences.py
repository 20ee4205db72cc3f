"""Which full stops, and marks like them, end a sentence."""

import numpy as np

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation.characters import ALPHANUMERIC, DIGIT, LETTER, LOWER, UPPER
from sparkfcm.segmentation.cues import (
    ABBREVIATION,
    AFTER_COMPANY,
    CAPITALISED,
    CLOSER,
    COMPANY_SUFFIX,
    DOTTED,
    ELLIPSIS,
    ENDING,
    EXCEPTION,
    EXCLAMATION,
    FINAL_ABBREVIATION,
    FULL_STOP,
    INITIALS,
    ITEM_NUMBER,
    LETTERED,
    LONG,
    NUMBER,
    OPENER,
    PAUSE,
    PERIOD,
    QUOTE,
    REPORTING_VERB,
    STARTER,
    STOP_WORD,
    UNCAPITALISED,
    binds_to_next,
    is_acronym,
)
from sparkfcm.segmentation.lines import GLUED, NEW_SENTENCE

_MARKS = ENDING & ~DOTTED
_LOOK_AHEAD = 4


@kernel
def read_punctuation(cues: np.ndarray, gaps: np.ndarray, paragraphs: np.ndarray) -> None:
    """Raise to NEW_SENTENCE the gaps after sentences.

    `paragraphs` lists the tokens that are known to start one, then the number of tokens.
    """
    for number in range(len(paragraphs) - 1):
        start, end = paragraphs[number], paragraphs[number + 1]
        _read_paragraph(cues[start:end], gaps[start:end])


@inline
def _read_paragraph(cues: np.ndarray, gaps: np.ndarray) -> None:
    token = words = seen = 0  # `words` and `seen` are of the sentence so far
    quoting = False
    while token < len(cues):
        cue = cues[token]
        seen |= cue
        words += cue & ALPHANUMERIC != 0
        quoting ^= cue & QUOTE != 0
        if not cue & ENDING:
            token += 1
            continue
        following, marks = token + 1, cue
        while following < len(cues) and _trails(cues, gaps, following, quoting, marks):
            marks |= cues[following]
            quoting ^= cues[following] & QUOTE != 0
            following += 1
        if (
            following < len(cues)
            and (not _is_label(cues, token, words) or (words and marks & EXCLAMATION))
            and _ends_sentence(cues, gaps, token, following, marks, seen)
        ):
            gaps[following] = NEW_SENTENCE
            words = seen = 0
        token = following


@inline
def _is_label(cues: np.ndarray, token: int, words: int) -> bool:
    """Whether a sentence's first `words`, up to the mark at `token`, are "2." or "Table 2."."""
    last = token if cues[token] & DOTTED else token - 1
    if words == 2 and _cue(cues, last - 1) & LETTERED:
        words = 1
    return words == 0 or (words == 1 and _cue(cues, last) & ITEM_NUMBER != 0)


@inline
def _trails(cues: np.ndarray, gaps: np.ndarray, token: int, quoting: bool, marks: int) -> bool:
    """Whether a token after a sentence's last mark still belongs to that sentence."""
    cue = cues[token]
    if cue & (_MARKS | CLOSER):
        return True
    if cue & QUOTE and not cue & OPENER:
        touches_next = token + 1 < len(cues) and gaps[token + 1] == GLUED
        if touches_next == (gaps[token] == GLUED):  # tokenised text, or a script without spaces
            return quoting and not marks & FULL_STOP
        return not touches_next
    return gaps[token] == GLUED and not cue & (ALPHANUMERIC | PAUSE | OPENER)


@inline
def _cue(cues: np.ndarray, token: int) -> int:
    return cues[token] if 0 <= token < len(cues) else 0


@inline
def _ends_sentence(
    cues: np.ndarray, gaps: np.ndarray, token: int, following: int, marks: int, seen: int
) -> bool:
    """`marks` has the cues from `token` up to `following`, and `seen` those of the sentence."""
    if cues[following] & PAUSE:
        return False
    if marks & FULL_STOP:
        return True
    first = following
    while first < following + _LOOK_AHEAD and not _cue(cues, first) & ALPHANUMERIC:
        first += 1
    after = _cue(cues, first)
    if cues[following] & OPENER and after & NUMBER and _cue(cues, first + 1) & CLOSER:
        return after & ITEM_NUMBER != 0  # "(2)" starts an item, but "(1965)" is an aside
    # Capitals tell nothing where the text has no others, or has none.
    has_case = (seen | after) & UPPER != 0 and (seen | after) & LOWER != 0
    is_small = has_case and seen & UPPER != 0 and after & UNCAPITALISED != 0 and not after & UPPER
    if has_case:
        is_opening = after & CAPITALISED != 0 and after & STOP_WORD != 0 and not after & DOTTED
        is_opening &= after & (LOWER | INITIALS) != 0  # unlike "US" and "IT"
    else:
        is_opening = after & STARTER != 0 and not after & DOTTED

    if gaps[following] == GLUED:  # "ended.Then"
        return has_case and is_opening and not cues[token] & DOTTED
    if marks & EXCLAMATION:
        if marks & (QUOTE | CLOSER):
            return not (is_small or _names_speaker(cues, following)) and (has_case or is_opening)
        return not is_small or after & STARTER != 0
    if marks & ELLIPSIS or (cues[token] & PERIOD and cues[token + 1] & PERIOD):
        return has_case and after & CAPITALISED != 0

    if cues[token] & DOTTED and marks & PERIOD:  # "Inc.)." has a full stop of its own
        return not is_small
    word = token if cues[token] & DOTTED else token - 1
    before = _cue(cues, word)
    if binds_to_next(before, after, has_case):
        return False
    if _is_abbreviation(before, has_case):
        is_letter = before & INITIALS and _cue(cues, word - 1) & LETTERED
        if (is_letter or before & FINAL_ABBREVIATION) and has_case and after & CAPITALISED:
            return True
        if before & COMPANY_SUFFIX and first == following and _may_be_name(after):
            return True
        is_initial = before & ITEM_NUMBER and before & LETTER and not is_letter
        return is_opening and (has_case or not is_initial)
    if is_small:  # after a short word this is more likely an abbreviation that we do not know
        is_whole = before & (LONG | STOP_WORD | NUMBER) != 0 and not marks & (QUOTE | CLOSER)
        return is_whole or after & (STARTER | DIGIT) != 0
    return True


@inline
def _may_be_name(cue: int) -> bool:
    return cue & CAPITALISED != 0 and cue & LOWER != 0 and not cue & (AFTER_COMPANY | ABBREVIATION)


@inline
def _is_abbreviation(cue: int, has_case: bool) -> bool:
    if cue & (INITIALS | FINAL_ABBREVIATION):
        return True
    if cue & DOTTED:  # the tokenizer keeps the full stops of German ordinals too
        return not cue & DIGIT or cue & (ITEM_NUMBER | EXCEPTION) != 0
    if has_case:
        return cue & ABBREVIATION != 0 and not is_acronym(cue)
    return cue & (ABBREVIATION | EXCEPTION) != 0


@inline
def _names_speaker(cues: np.ndarray, start: int) -> bool:
    """Whether the words are like the end of '"Why?" Ada asked.'"""
    for token in range(start, min(start + 3, len(cues))):
        if cues[token] & REPORTING_VERB:
            return token == start or _cue(cues, token + 1) & (PERIOD | PAUSE) != 0
    return False
