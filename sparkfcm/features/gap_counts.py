"""Token costs for a model that reads tags: how often mentions started, ended or went on in
training, at tokens that looked alike."""

import numpy as np

from sparkfcm.documents.batch import SPELLING, DocumentBatch, Spans, Tokens
from sparkfcm.documents.spelling import DIGIT, LOWER, UPPER
from sparkfcm.features.spans import ENDS, GOES_ON, STARTS
from sparkfcm.primitives.hashing import mix, symbol, top_bits
from sparkfcm.primitives.kernel import inline, kernel

LAYERS = frozenset({"pos", "heads", SPELLING})

SEEN = 3
"""The last column of the counts, after STARTS, ENDS and GOES_ON."""

_BITS = 17
_SMOOTHING = 2.0
_OPEN_CLASSES = tuple(map(symbol, ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "X", "")))


def no_gaps() -> np.ndarray:
    return np.zeros((2**_BITS, 4), np.int64)


def count_gaps(docs: DocumentBatch, mentions: Spans) -> np.ndarray:
    """Count, for each context, how often a mention starts, ends or goes on there."""
    events = np.zeros((len(docs.tokens.word) + 1, 4), np.int8)
    events[mentions.start, STARTS] = events[mentions.end - 1, ENDS] = 1
    opened = np.bincount(mentions.start + 1, minlength=len(events))
    closed = np.bincount(mentions.end, minlength=len(events))
    events[:, GOES_ON] = np.cumsum(opened - closed) > 0
    events[:, SEEN] = 1
    counts = no_gaps()
    _count(_looks(docs), docs.sentence_bounds, events, counts)
    return counts


def span_costs(docs: DocumentBatch, counts: np.ndarray, mentions: Spans) -> np.ndarray:
    """What each of the training mentions would cost, had it not been counted itself."""
    costs = token_costs(docs, counts, 1.0).astype(np.float64)
    going_on = np.cumsum(costs[:, GOES_ON])
    inside = going_on[mentions.end - 1] - going_on[mentions.start]
    return costs[mentions.start, STARTS] + inside + costs[mentions.end - 1, ENDS]


def _looks(docs: DocumentBatch) -> np.ndarray:
    looks = np.empty(len(docs.tokens.word), np.int64)
    _describe(docs.tokens, looks)
    return looks


def token_costs(docs: DocumentBatch, counts: np.ndarray, own: float = 0.0) -> np.ndarray:
    """-log P(event), shape (tokens, 3). `own` is taken off the counts, to leave a token out."""
    rates = np.empty((len(docs.tokens.word), 3), np.float32)
    _rates(_looks(docs), docs.sentence_bounds, counts, own, rates)
    return -np.log(rates)


@kernel
def _describe(tokens: Tokens, looks: np.ndarray) -> None:
    """A token looks like its part of speech and case or, in a closed class, like itself."""
    for token in range(len(looks)):
        pos, case = tokens.pos[token], tokens.spelling.case[token]
        is_open = pos in _OPEN_CLASSES and case & (LOWER | UPPER | DIGIT) != 0
        looks[token] = mix(pos, case) if is_open else tokens.word[token]


@inline
def _contexts(looks: np.ndarray, token: int, start: int, end: int) -> tuple[int, int, int]:
    """The rows of a token alone, with the one before it, and with the one after it."""
    before = looks[token - 1] if token > start else 0
    after = looks[token + 1] if token + 1 < end else 0
    own = looks[token]
    return _row(mix(1, own)), _row(mix(2, before, own)), _row(mix(3, own, after))


@inline
def _row(context: int) -> int:
    """Never row 0, which counts all tokens."""
    return max(top_bits(context, _BITS), 1)


@kernel
def _count(looks: np.ndarray, bounds: np.ndarray, events: np.ndarray, counts: np.ndarray) -> None:
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            alone, left, right = _contexts(looks, token, bounds[sentence], bounds[sentence + 1])
            for row in (0, alone, left, right):
                for event in range(4):
                    counts[row, event] += events[token, event]


@kernel
def _rates(
    looks: np.ndarray, bounds: np.ndarray, counts: np.ndarray, own: float, rates: np.ndarray
) -> None:
    """Each rate backs off from the pair of tokens to the token, then to row 0: all tokens."""
    for sentence in range(len(bounds) - 1):
        for token in range(bounds[sentence], bounds[sentence + 1]):
            alone, left, right = _contexts(looks, token, bounds[sentence], bounds[sentence + 1])
            for event in range(3):
                rate = (counts[0, event] + 1) / (counts[0, SEEN] + 2)
                for row in (alone, right if event == ENDS else left):
                    hits, seen = max(counts[row, event] - own, 0), max(counts[row, SEEN] - own, 0)
                    rate = (hits + _SMOOTHING * rate) / (seen + _SMOOTHING)
                rates[token, event] = rate
