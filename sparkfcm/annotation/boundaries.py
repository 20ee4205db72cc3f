"""Where tokens and sentences must, may and must not begin.

Mentions and relations have no say, so a text is cut alike with its labels and without them.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sparkfcm.documents.arcs import arc_ranges
from sparkfcm.documents.raw_document import RawDocument, Span, span_array, token_ranges

# The values of spaCy's SENT_START attribute.
MUST_START, MAY_START, NO_START = 1, 0, -1

PIECE_TOKENS = 2_000

_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]|[\f\u2029]")
_FULL_STOPS = frozenset(".!?\u3002\u0964")


def cut_at_edges(tokens: NDArray[np.int64], spans: Sequence[Span]) -> NDArray[np.int64]:
    """Split the tokens in which one of the spans begins or ends."""
    edges = np.unique(span_array(spans))
    begun = tokens[:, 0].searchsorted(edges)
    cuts = edges[begun > tokens[:, 1].searchsorted(edges, side="right")]
    return np.sort(np.concatenate([tokens, np.column_stack([cuts, cuts])]), axis=0)


def sentence_starts(raw: RawDocument, tokens: NDArray[np.int64]) -> NDArray[np.int64]:
    """For each token, whether a sentence must, may or must not start there."""
    count = len(tokens)
    starts = np.full(count + 1, MAY_START)
    if raw.heads is not None:
        starts[:] = MUST_START
        starts[inside(arc_ranges(np.array(raw.heads, dtype=np.int64)), count)] = NO_START
    else:
        breaks = [match.start() for match in _BLANK_LINE.finditer(raw.text)]
        starts[tokens[:, 0].searchsorted(breaks)] = MUST_START
    if raw.sentences is not None:
        given = token_ranges(tokens, raw.sentences)
        starts[inside(given, count)] = NO_START
        starts[given.ravel()] = MUST_START
    starts[0] = MUST_START
    return starts[:count]


def sentence_spans(tokens: NDArray[np.int64], starts: NDArray[np.int64]) -> list[Span]:
    edges = [*np.flatnonzero(starts == MUST_START).tolist(), len(tokens)]
    return [(int(tokens[first, 0]), int(tokens[last - 1, 1])) for first, last in pairwise(edges)]


def pieces(words: list[str], starts: NDArray[np.int64]) -> Iterator[slice]:
    """Stretches of about PIECE_TOKENS tokens, cut where a sentence is likeliest to start."""
    first = 0
    while first < len(words):
        last = _next_cut(words, starts, first)
        yield slice(first, last)
        first = last


def _next_cut(words: list[str], starts: NDArray[np.int64], first: int) -> int:
    limit = first + PIECE_TOKENS
    if limit >= len(words):
        return len(words)

    def likelihood(token: int) -> tuple[int, bool, bool]:
        after_stop = words[token - 1] in _FULL_STOPS
        return starts[token], after_stop and words[token][0].isupper(), after_stop

    cut = max(range(limit, first, -1), key=likelihood)
    while cut < len(words) and starts[cut] == NO_START:
        cut += 1
    return cut


def inside(ranges: NDArray[np.int64], count: int) -> NDArray[np.bool_]:
    """Which of the count + 1 gaps around the tokens lie strictly within a range."""
    firsts, lasts = ranges[ranges[:, 0] < ranges[:, 1]].T
    opened = np.bincount(firsts + 1, minlength=count + 1)
    return np.cumsum(opened - np.bincount(lasts, minlength=count + 1)) > 0
