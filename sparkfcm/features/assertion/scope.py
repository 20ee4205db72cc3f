"""Which cues govern a pair of mentions. Function words and punctuation stand in for a parse.

All places are token numbers. `english.txt` has the words of each role.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Spans
from sparkfcm.features.assertion.cues import (
    AND,
    ANY_KIND,
    ARTICLE,
    BREAK,
    CLAUSE,
    CLOSE,
    COMMA,
    HEDGE,
    HEDGED,
    KINDS,
    LINK,
    OPEN,
    OR,
    PHRASE,
    PREDICATE,
    PREPOSITION,
    RELATION_NOUN,
    RELATIVE,
    SENTENCE,
    SUBJECT,
    THAT,
    TIME,
    VERB,
)
from sparkfcm.features.assertion.phrases import Marks, PhraseTable, mark_sentence
from sparkfcm.primitives.kernel import inline, kernel

NO_CUE = -1
_HEDGED = KINDS.index(HEDGED)

_ITEM = 4  # the most words in an item of a list, or before the head of a noun phrase
_LONG_LIST = 24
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
            found[i, _HEDGED] = NO_CUE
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
    if pair.first <= cue < pair.first_end <= after or pair.second <= cue < pair.second_end <= after:
        return False  # the head of a mention, as in "the accused"
    if role & PHRASE and cue <= pair.second and _heads_a_mention(roles, cue, after, pair):
        return True
    # One word, such as "unknown", needs a verb. A longer cue, such as "not found", is one.
    is_verb = role & SUBJECT != 0 and after > cue + 1
    if role & SUBJECT and cue >= pair.first_end and _follows_a_mention(roles, cue, is_verb, pair):
        return True
    is_named = _any(roles, max(pair.first - _ITEM, pair.start), pair.first, RELATION_NOUN)
    if is_named and cue >= pair.second_end and _is_said_of_the_noun(roles, cue, pair):
        return True
    is_outside = not pair.first_end <= cue < pair.second_end
    if is_outside and not is_named and _is_presupposed(roles, pair):
        return False
    if role & SENTENCE:
        return _is_in_same_statement(roles, cue, after, pair)
    looks_ahead = role & (PREDICATE | CLAUSE) != 0 or is_verb
    return looks_ahead and cue <= pair.second and _reaches(marks, cue, pair)


@inline
def _is_presupposed(roles: np.ndarray, pair: _Pair) -> bool:
    """Whether the pair holds whatever is said of it: "Acme's Ada", "Ada, who runs Acme"."""
    if pair.first == pair.first_end:
        return False
    in_aside = False
    for token in range(pair.first_end, pair.second):
        if roles[token] & COMMA:
            in_aside = not in_aside and roles[token + 1] & (RELATIVE | ARTICLE | LINK) != 0
    joins = LINK | COMMA | OPEN | CLOSE | ARTICLE
    return in_aside or _count_others(roles, pair.first_end, pair.second, joins) == 0


@inline
def _heads_a_mention(roles: np.ndarray, cue: int, after: int, pair: _Pair) -> bool:
    """Whether the next mention is in the noun phrase, or the list of them, that a cue opens."""
    mention = pair.first if cue <= pair.first < pair.first_end else pair.second
    length = 0
    for token in range(after, mention):
        role = roles[token]
        if role & ARTICLE and length and not roles[token - 1] & LINK:
            return False  # another noun phrase starts
        length = 0 if role & (COMMA | AND | OR) else length + (not role & (LINK | ARTICLE))
        if length >= _ITEM or role & (BREAK | RELATIVE | THAT | VERB | PREPOSITION | CLOSE):
            return False
        if role & COMMA and not _continues_list(roles, token, pair):
            return False
        if role & AND and token + 1 < mention:
            return False
    return True


@inline
def _follows_a_mention(roles: np.ndarray, cue: int, is_verb: bool, pair: _Pair) -> bool:
    """Whether the last mention before a cue such as "was ruled out" is in its subject."""
    mention_end, others = pair.first_end, BREAK | COMMA | RELATIVE | THAT
    if cue >= pair.second_end:
        mention_end, others = pair.second_end, others | AND | TIME
    if mention_end == pair.start or cue - mention_end > _NEAR:
        return False
    verb_group = max(cue - _VERB_GROUP + 1, mention_end)
    has_verb = is_verb or _any(roles, verb_group, cue, VERB)
    has_other_verb = _any(roles, mention_end, verb_group, VERB)
    return has_verb and not has_other_verb and not _any(roles, mention_end, cue, others)


@inline
def _is_said_of_the_noun(roles: np.ndarray, cue: int, pair: _Pair) -> bool:
    """Whether a cue is in the predicate of a subject such as "the link between X and Y"."""
    others = BREAK | COMMA | RELATIVE | THAT | AND | TIME
    is_subject = not _any(roles, pair.start, pair.first, VERB | COMMA)
    is_near = cue - pair.second_end <= _ITEM
    return is_subject and is_near and not _any(roles, pair.second_end, cue, others)


@inline
def _is_in_same_statement(roles: np.ndarray, cue: int, after: int, pair: _Pair) -> bool:
    """Whether a condition, or a final question mark, applies to the pair's clause."""
    if cue < pair.second_end:
        return not _any(roles, after, pair.first, BREAK)
    if after == pair.end:
        return not _any(roles, pair.second_end, cue, BREAK)
    is_near = cue - pair.second_end <= _NEAR
    return is_near and not _any(roles, pair.second_end, cue, BREAK | RELATIVE | AND)


@inline
def _reaches(marks: Marks, cue: int, pair: _Pair) -> bool:
    """Whether the predicate or the clause that a cue opens goes on to the second mention."""
    roles, after = marks.roles, marks.end[cue]
    is_clause = roles[cue] & CLAUSE != 0
    if cue < pair.first and not is_clause:
        in_relative = _any(roles, max(cue - 2, pair.start), cue, RELATIVE)
        if in_relative or pair.first - after > _NEAR:
            return False
    # Once a clause has its verb, another can start. In "Acme has no", the verb came first.
    has_verb = not is_clause or (cue >= pair.first_end > pair.start and not roles[cue] & HEDGE)
    is_next = cue < pair.first and _count_others(roles, after, pair.first, ARTICLE) == 0
    cleft, token = pair.first_end if is_next else -1, after  # as in "it was not Ada who"
    while token < pair.second:
        role = 0 if pair.first <= token < pair.first_end else roles[token]
        is_close = token - after < _VERB_GROUP
        if (role & THAT and is_close) or (role & (THAT | RELATIVE) and token == cleft):
            is_clause, has_verb = True, False
        elif role & OPEN:
            token = _closing(roles, token, pair.second, CLOSE)
        elif role & COMMA and not _continues_list(roles, token, pair):
            opens_aside = token == pair.first_end or (is_close and roles[token + 1] & ARTICLE != 0)
            if token == after or (is_clause and opens_aside):
                token = _closing(roles, token, pair.second, COMMA)
            else:
                return token + 1 == pair.second and cue >= pair.first_end  # an apposition
        elif role & (BREAK | CLOSE) or (role & VERB and not (is_clause or is_close)):
            return False
        if role & TIME and after < token < pair.first:
            return False
        if has_verb and _starts_another_clause(roles, cue, token, role, pair):
            return False
        has_verb |= role & VERB != 0
        token += 1
    return True


@inline
def _starts_another_clause(roles: np.ndarray, cue: int, token: int, role: int, pair: _Pair) -> bool:
    if token < pair.first:
        return role & (RELATIVE | THAT | AND) != 0
    if role & AND and token != pair.first_end:
        # "And" goes on with a list of mentions, and a hedge also over "and join".
        words = _count_others(roles, token + 1, pair.second, ARTICLE | LINK)
        return words > (1 if roles[cue] & HEDGE else 0) or roles[token + 1] & VERB != 0
    return role & (RELATIVE | THAT) != 0


@inline
def _continues_list(roles: np.ndarray, comma: int, pair: _Pair) -> bool:
    """Whether short items follow a comma, up to a conjunction or for long enough."""
    if roles[comma + 1] & AND:
        return _any(roles, max(comma - _ITEM - 1, pair.start), comma, COMMA)
    length = 0
    for token in range(comma + 1, pair.end):
        if roles[token] & (AND | OR) or token - comma > _LONG_LIST:
            return True
        length = 0 if roles[token] & COMMA else length + (not roles[token] & LINK)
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
def _count_others(roles: np.ndarray, start: int, end: int, role: int) -> int:
    count = 0
    for token in range(start, end):
        count += roles[token] & role == 0
    return count
