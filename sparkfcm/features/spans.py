"""Candidate spans for mentions: the few of all spans that are worth a model's time.

At each gap between tokens a mention may start, end or go on. How often it did in training, for
tokens that looked alike, gives each span a cost, and the cheap spans are the candidates.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import SPELLING, DocumentBatch, Spans, Tokens
from sparkfcm.documents.spelling import DIGIT, LOWER, UPPER
from sparkfcm.primitives.hashing import mix, symbol, top_bits
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lists import join

LAYERS = frozenset({"pos", "heads", SPELLING})
MAX_LENGTH = 32
BLOCK_SPANS = 12_288

STARTS, ENDS, GOES_ON, SEEN = 0, 1, 2, 3
_BITS = 17
_SMOOTHING = 2.0
_OPEN_CLASSES = tuple(map(symbol, ("NOUN", "PROPN", "VERB", "ADJ", "ADV", "NUM", "X", "")))


class Finder(NamedTuple):
    """What training learnt about where mentions lie."""

    counts: np.ndarray  # (contexts, 4): STARTS, ENDS, GOES_ON and SEEN
    budget: float  # the highest cost of a candidate
    nests: bool  # whether a mention may hold another


def in_blocks(spans: Spans) -> Iterator[Spans]:
    for start in range(0, len(spans.start), BLOCK_SPANS):
        yield spans.take(slice(start, start + BLOCK_SPANS))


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
    costs = _token_costs(docs, counts, 1.0).astype(np.float64)
    going_on = np.cumsum(costs[:, GOES_ON])
    inside = going_on[mentions.end - 1] - going_on[mentions.start]
    return costs[mentions.start, STARTS] + inside + costs[mentions.end - 1, ENDS]


def candidate_blocks(
    docs: DocumentBatch, finder: Finder, searched: np.ndarray, also: Spans | None = None
) -> Iterator[Spans]:
    """Yield the candidates of the documents marked in `searched`, and `also`, in text order."""
    costs, bounds = _token_costs(docs, finder.counts, 0.0), docs.sentence_bounds
    sentences = np.flatnonzero(searched[docs.sentences.document])
    room = BLOCK_SPANS + MAX_LENGTH * int(np.diff(bounds).max(initial=0))
    while len(sentences):
        start, end = np.empty((2, room), np.int32)
        done, count = _cheap_spans(costs, finder.budget, bounds, sentences, start, end)
        block = docs.new_spans(start[:count], end[:count])
        if also is not None:
            first, limit = bounds[sentences[0]], bounds[sentences[done - 1] + 1]
            here = (also.head >= first) & (also.head < limit)
            block = join([block, also.take(here)])
            block = block.take(np.unique(block.keys(), return_index=True)[1])
        yield block
        sentences = sentences[done:]


def _looks(docs: DocumentBatch) -> np.ndarray:
    looks = np.empty(len(docs.tokens.word), np.int64)
    _describe(docs.tokens, looks)
    return looks


def _token_costs(docs: DocumentBatch, counts: np.ndarray, own: float) -> np.ndarray:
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


@kernel
def _cheap_spans(
    costs: np.ndarray,
    budget: float,
    bounds: np.ndarray,
    sentences: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
) -> tuple[int, int]:
    """Returns how many sentences were done and how many spans they gave."""
    done, count = 0, 0
    while done < len(sentences) and count < BLOCK_SPANS:
        limit = bounds[sentences[done] + 1]
        for start in range(bounds[sentences[done]], limit):
            cost = costs[start, STARTS]
            for last in range(start, min(start + MAX_LENGTH, limit)):
                cost += costs[last, GOES_ON] if last > start else np.float32(0)
                if cost > budget:
                    break
                if cost + costs[last, ENDS] <= budget:
                    starts[count], ends[count] = start, last + 1
                    count += 1
        done += 1
    return done, count
