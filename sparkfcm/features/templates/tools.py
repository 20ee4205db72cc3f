"""Small steps that several templates take."""

import numpy as np

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.documents.spelling import LOWER, UPPER
from sparkfcm.features.columns import NO_TOKEN
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import inline
from sparkfcm.vectors.identity import LOWER_CASE
from sparkfcm.vectors.traits import FUNCTION_WORD

EDGE = symbol("the edge of the sentence")


@inline
def lower(tokens: Tokens, token: int) -> int:
    """The token's word in lower case."""
    return tokens.word[token] & LOWER_CASE


@inline
def is_content_word(tokens: Tokens, token: int) -> bool:
    has_letters = tokens.spelling.case[token] & (LOWER | UPPER) != 0
    return has_letters and tokens.classes.rarity[token] != FUNCTION_WORD


@inline
def within(spans: Spans, s: int, token: int) -> bool:
    """Whether the token is in the sentence of span `s`."""
    return spans.sentence_start[s] <= token < spans.sentence_end[s]


@inline
def value_at(layer: np.ndarray, spans: Spans, s: int, token: int) -> int:
    """`layer[token]`, or EDGE outside the sentence of span `s`."""
    return layer[token] if within(spans, s, token) else EDGE


@inline
def lower_at(tokens: Tokens, spans: Spans, s: int, token: int) -> int:
    """The word in lower case, or EDGE outside the sentence of span `s`."""
    return value_at(tokens.word, spans, s, token) & LOWER_CASE


@inline
def token_at(spans: Spans, s: int, token: int) -> int:
    """The token itself, or no token outside the sentence of span `s`."""
    return token if within(spans, s, token) else NO_TOKEN


@inline
def bucket(count: int) -> int:
    """Exact up to 5, then coarser."""
    if count <= 5:
        return count
    return 6 + int(count > 7) + int(count > 10) + int(count > 15) + int(count > 25)
