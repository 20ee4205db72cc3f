"""Where tokens and sentences must, may and must not begin.

Mentions and relations have no say, so a text is cut alike with its labels and without them.
"""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from sparkfcm.documents.arcs import arc_ranges
from sparkfcm.documents.raw_document import RawDocument, Span, token_ranges

# The values of spaCy's SENT_START attribute.
MUST_START, MAY_START, NO_START = 1, 0, -1

PIECE_TOKENS = 2_000

_FULL_STOPS = frozenset(".!?\u3002\u0964")


def sentence_starts(
    raw: RawDocument, tokens: NDArray[np.int64], found: NDArray[np.int64] | None = None
) -> NDArray[np.int64]:
    """For each token, whether a sentence must, may or must not start there.

    The tokens in `found` start one, unless a given sentence or tree holds them.
    """
    count = len(tokens)
    starts = np.full(count + 1, MAY_START)
    if raw.heads is not None:
        starts[:] = MUST_START
        starts[inside(arc_ranges(np.array(raw.heads, dtype=np.int64)), count)] = NO_START
    elif found is not None:
        starts[found] = MUST_START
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
