"""Finds the listed phrases in a sentence, and marks each with its roles."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.features.assertion import cues
from sparkfcm.features.assertion.cues import ANY_KIND, BREAK, CLOSE, COMMA, LINK, OPEN, QUOTE, Cues
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.index import ROW, build_index, find_slot
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.vectors.identity import CASE_BITS, LOWER_CASE, identify

_PUNCTUATION = {
    COMMA: ", -- \N{EM DASH} \N{FULLWIDTH COMMA} 、",
    BREAK: "; :",
    OPEN: "( [ -lrb-",
    CLOSE: ") ] -rrb-",
    LINK: "- / \N{EN DASH}",
    LINK | QUOTE: '" “ ” ``',
}
_TOKEN = re.compile(r"\w+?(?=n't)|n't|\w+'(?=\w\w)|'?\w+|\S")
_LONGEST_HEADLINE = 16
_SENTENCE_START = symbol("^") & LOWER_CASE


class PhraseTable(NamedTuple):
    """A row for each phrase and for each start of one, from 1."""

    rows: np.ndarray  # an index, by the chained hash of the words
    roles: np.ndarray  # -1 for the mere start of a phrase
    capitalised: np.ndarray  # the identity of the first word with a capital


class Marks(NamedTuple):
    """One value per token. `end` is zero until the token's sentence is marked."""

    roles: np.ndarray  # of the phrase that starts here
    end: np.ndarray  # of that phrase


def phrase_table(*layers: Cues) -> PhraseTable:
    """A phrase has all the roles that the last layer to list it gives it."""
    roles: dict[tuple[str, ...], int] = {
        (mark,): role for role, marks in _PUNCTUATION.items() for mark in marks.split()
    }
    for layer in layers:
        own: dict[tuple[str, ...], int] = {}
        for heading, phrase in layer:
            for words in _tokenizations(phrase.lower()) if heading in cues.ROLES else ():
                own[words] = own.get(words, 0) | cues.ROLES[heading]
        roles |= own
    roles = {words[:length]: -1 for words in roles for length in range(1, len(words))} | roles
    vocabulary = sorted({word for words in roles for word in words})
    identities = dict(zip(vocabulary, identify(pa.array(vocabulary)) & LOWER_CASE, strict=True))
    keys: dict[tuple[str, ...], int] = {(): 0}
    with np.errstate(over="ignore"):
        for words in sorted(roles, key=len):
            keys[words] = mix(keys[words[:-1]], identities[words[-1]])
    return PhraseTable(
        build_index(np.array([keys[words] for words in roles])),
        np.array([-1, *roles.values()], np.int32),
        identify(pa.array(["", *(words[0].capitalize() for words in roles)])),
    )


def _tokenizations(phrase: str) -> set[tuple[str, ...]]:
    """Tokenizers differ over hyphens and apostrophes, and texts over the apostrophe's shape."""
    curly = "\N{RIGHT SINGLE QUOTATION MARK}"
    phrase = phrase.replace(curly, "'")
    return {
        tuple(word.replace("'", apostrophe) for word in words)
        for words in (phrase.split(), _TOKEN.findall(phrase))
        for apostrophe in ("'", curly)
        if words
    }


@kernel
def mark_sentence(
    table: PhraseTable, words: np.ndarray, start: int, end: int, marks: Marks
) -> None:
    """Take the longest phrase at each word. Outside a headline, a capital shows a name.

    So "May" and "Never Say Never" are no cues, and "Acme CEO Ada" is one noun phrase.
    """
    headline, token = _is_headline(words, start, end), start
    while token < end:
        row, after = _longest_phrase(table, 0, words, token, end)
        if token == start:
            first, first_end = _longest_phrase(table, mix(0, _SENTENCE_START), words, token, end)
            row, after = (first, first_end) if first and first_end >= after else (row, after)
        roles = max(table.roles[row], 0)
        if words[token] & CASE_BITS and not headline and _is_inside(marks, start, token):
            is_name = not roles & ANY_KIND or words[token] == table.capitalised[row]
            roles, after = (LINK, token + 1) if is_name else (roles, after)
        marks.roles[token] = roles
        marks.end[token:after] = after
        token = after


@inline
def _longest_phrase(
    table: PhraseTable, key: int, words: np.ndarray, start: int, end: int
) -> tuple[int, int]:
    """Its row, or 0, and its end. `key` is the hash of what comes before its words."""
    longest, after = 0, start + 1
    for token in range(start, end):
        key = mix(key, words[token] & LOWER_CASE)
        row = table.rows[find_slot(table.rows, key), ROW]
        if row == 0:
            break
        if table.roles[row] >= 0:
            longest, after = row, token + 1
    return longest, after


@inline
def _is_inside(marks: Marks, start: int, token: int) -> bool:
    """Whether a word is past the start: not the first, nor first after a colon or in a quote."""
    if token > start and marks.roles[token - 1] & (QUOTE | OPEN):
        return token - 1 > start and not marks.roles[token - 2] & (BREAK | COMMA)
    return token > start and not marks.roles[token - 1] & BREAK


@inline
def _is_headline(words: np.ndarray, start: int, end: int) -> bool:
    capitals = 0
    for token in range(start, end):
        capitals += words[token] & CASE_BITS != 0
    return capitals >= (0.7 if end - start <= _LONGEST_HEADLINE else 0.8) * (end - start)
