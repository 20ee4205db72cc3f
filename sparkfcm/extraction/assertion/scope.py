"""Which cues govern a pair of mentions. Function words and punctuation stand in for a parse.

All places are token numbers. `english.txt` has examples of each role.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Spans
from sparkfcm.extraction.assertion.cues import (
    AND,
    ANY_KIND,
    ARTICLE,
    BREAK,
    CLAUSE,
    CLOSE,
    COMMA,
    LINK,
    OPEN,
    OR,
    PHRASE,
    PREDICATE,
    PREPOSITION,
    RELATIVE,
    SENTENCE,
    SUBJECT,
    THAT,
    VERB,
)
from sparkfcm.extraction.assertion.phrases import Marks, PhraseTable, mark_sentence
from sparkfcm.primitives.kernel import inline, kernel

NO_CUE = -1

_ITEM = 4  # the most words in an item of a list, or before the head of a noun phrase
_VERB_GROUP = 3  # the words after a cue that may still belong to it: "not have been said that"
_NEAR = 8  # how far a cue of a predicate or a subject is from a pair that it lies outside


class _Pair(NamedTuple):
    """Two mentions of a sentence. If the first is in another, it is empty and at `start`."""

    start: int
    first: int
    first_end: int
    second: int
    second_end: int
    end: int


@kernel
def find_cues(
    table: PhraseTable,
    words: np.ndarray,
    first: Spans,
    second: Spans,
    marks: Marks,
    found: np.ndarray,
) -> None:
    """Set `found[pair, kind]` to the first cue of each kind that governs each pair."""
    for i in range(len(found)):
        start, end = second.sentence_start[i], second.sentence_end[i]
        one, one_end = first.start[i], first.end[i]
        if first.sentence_start[i] != start:
            own = first.sentence_start[i]
            alone = _Pair(own, own, own, one, one_end, first.sentence_end[i])
            _judge(table, words, alone, marks, found[i])
            # Only a negation carries over: a later sentence often settles an earlier one's doubt.
            found[i, 0] = NO_CUE
            one = one_end = start
        pair = _Pair(start, one, one_end, second.start[i], second.end[i], end)
        _judge(table, words, pair, marks, found[i])


@kernel
def _judge(
    table: PhraseTable, words: np.ndarray, pair: _Pair, marks: Marks, found: np.ndarray
) -> None:
    if marks.end[pair.start] == 0:
        mark_sentence(table, words, pair.start, pair.end, marks)
    for cue in range(pair.start, pair.end):
        if marks.roles[cue] & ANY_KIND and _governs(marks, cue, pair):
            for kind in range(len(found)):
                if marks.roles[cue] >> kind & 1 and found[kind] == NO_CUE:
                    found[kind] = cue


@kernel
def _governs(marks: Marks, cue: int, pair: _Pair) -> bool:
    roles, role, after = marks.roles, marks.roles[cue], marks.end[cue]
    if role & PHRASE and cue <= pair.second:
        mention = pair.first if cue <= pair.first < pair.first_end else pair.second
        if _in_noun_phrase(roles, after, mention, pair.end):
            return True
    if role & SUBJECT and cue >= pair.first_end:
        mention_end = pair.second_end if cue >= pair.second_end else pair.first_end
        if mention_end > pair.start and _is_subject(roles, mention_end, cue):
            return True
    if not pair.first_end <= cue < pair.second_end and _is_presupposed(roles, pair):
        return False
    if role & SENTENCE:
        return not _any(roles, min(after, pair.second), max(cue, pair.first), BREAK)
    return role & (PREDICATE | CLAUSE) != 0 and cue <= pair.second and _reaches(marks, cue, pair)


@inline
def _is_presupposed(roles: np.ndarray, pair: _Pair) -> bool:
    """Whether the pair holds whatever is said of it: "Acme's Ada", "Ada, who runs Acme"."""
    if pair.first == pair.first_end:
        return False
    one_phrase, in_aside = True, False
    for token in range(pair.first_end, pair.second):
        one_phrase &= roles[token] & (LINK | COMMA | OPEN | CLOSE | ARTICLE) != 0
        if roles[token] & COMMA:
            in_aside = not in_aside and roles[token + 1] & (RELATIVE | ARTICLE | LINK) != 0
    return one_phrase or in_aside


@inline
def _in_noun_phrase(roles: np.ndarray, start: int, mention: int, end: int) -> bool:
    """Whether a mention is in the noun phrase, or the list of them, that begins at `start`."""
    length = 0
    for token in range(start, mention):
        role = roles[token]
        length = 0 if role & (COMMA | AND | OR) else length + (not role & (LINK | ARTICLE))
        if length >= _ITEM or role & (BREAK | RELATIVE | THAT | VERB | PREPOSITION | CLOSE):
            return False
        if role & COMMA and not _continues_list(roles, token, end):
            return False
        if role & AND and token + 1 < mention:
            return False
    return True


@inline
def _is_subject(roles: np.ndarray, mention_end: int, cue: int) -> bool:
    """Whether a mention is in the subject of a cue such as "was ruled out"."""
    others = BREAK | COMMA | RELATIVE | THAT | VERB | AND
    return cue - mention_end <= _NEAR and not _any(roles, mention_end, cue - 1, others)


@inline
def _reaches(marks: Marks, cue: int, pair: _Pair) -> bool:
    """Whether the predicate or the clause that a cue opens goes on to the second mention."""
    roles, after = marks.roles, marks.end[cue]
    is_clause = roles[cue] & CLAUSE != 0
    if cue < pair.first and not is_clause:
        in_relative = _any(roles, max(cue - 2, pair.start), cue, RELATIVE)
        if in_relative or pair.first - after > _NEAR:
            return False
    has_verb, token = not is_clause, after
    while token < pair.second:
        role, is_close = roles[token], token - after < _VERB_GROUP
        if pair.first <= token < pair.first_end:
            role = 0
        elif role & OPEN:
            token = _closing(roles, token, pair.second, CLOSE)
        elif role & COMMA and not _continues_list(roles, token, pair.end):
            closing = _closing(roles, token, pair.second, COMMA)
            interrupts = token == after or (token == pair.first_end and is_clause)
            is_apposition = token + 1 == pair.second and cue >= pair.first_end
            if not (is_apposition or (interrupts and closing > token)):
                return False
            token = closing
        if role & (BREAK | CLOSE) or (role & RELATIVE and has_verb):
            return False
        if role & THAT and not is_close:
            if has_verb:
                return False
        elif role & THAT:
            is_clause, has_verb = True, False
        if role & VERB and not (is_clause or is_close):
            return False
        if role & AND and has_verb and not _joins_nouns(roles, token, pair):
            return False
        has_verb |= role & VERB != 0
        token += 1
    return True


@inline
def _joins_nouns(roles: np.ndarray, conjunction: int, pair: _Pair) -> bool:
    """Whether "and" adds a mention to a list, and starts no new predicate."""
    if conjunction < pair.first:
        return False
    return conjunction == pair.first_end or _all(
        roles, conjunction + 1, pair.second, ARTICLE | LINK
    )


@inline
def _continues_list(roles: np.ndarray, comma: int, end: int) -> bool:
    """Whether only short items lie between a comma and a conjunction."""
    length = 0
    for token in range(comma + 1, end):
        if roles[token] & (AND | OR):
            return True
        length = 0 if roles[token] & COMMA else length + 1
        if length > _ITEM or roles[token] & (BREAK | RELATIVE | VERB | PREPOSITION | ANY_KIND):
            break
    return False


@inline
def _closing(roles: np.ndarray, opening: int, limit: int, role: int) -> int:
    """The next token before `limit` that has the role, or else `opening`."""
    for token in range(opening + 1, limit):
        if roles[token] & role:
            return token
    return opening


@inline
def _any(roles: np.ndarray, start: int, end: int, role: int) -> bool:
    return _closing(roles, start - 1, end, role) >= start


@inline
def _all(roles: np.ndarray, start: int, end: int, role: int) -> bool:
    while start < end and roles[start] & role:
        start += 1
    return start >= end
