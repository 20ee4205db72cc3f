"""Candidate spans for mentions: the few of all spans that are worth a model's time.

Each token has a cost for starting a mention, for ending one, and for going on with one. A span's
cost is the sum of its tokens', and the cheap spans are the candidates.
"""

from collections.abc import Iterator

import numpy as np

from sparkfcm.documents.batch import DocumentBatch, Spans
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import join

MAX_LENGTH = 32
BLOCK_SPANS = 12_288
BLOCK_WORDS = 4 * BLOCK_SPANS
"""A lone token has few features, and a block projects each of its distinct words only once."""

STARTS, ENDS, GOES_ON = 0, 1, 2
"""The columns of a table of costs, which has a row per token."""


def in_blocks(spans: Spans, size: int = BLOCK_SPANS) -> Iterator[Spans]:
    for start in range(0, len(spans.start), size):
        yield spans.take(slice(start, start + size))


def token_blocks(docs: DocumentBatch) -> Iterator[Spans]:
    """Every token, as a span of its own."""
    tokens = np.arange(len(docs.tokens.word), dtype=np.int32)
    return in_blocks(docs.spans(tokens, tokens + 1, tokens), BLOCK_WORDS)


def candidate_blocks(
    docs: DocumentBatch,
    costs: np.ndarray,
    budget: float,
    searched: np.ndarray,
    also: Spans | None = None,
) -> Iterator[Spans]:
    """Yield the spans within `budget` in the documents marked `searched`, and `also`, in order."""
    bounds = docs.sentence_bounds
    sentences = np.flatnonzero(searched[docs.sentences.document])
    room = BLOCK_SPANS + MAX_LENGTH * int(np.diff(bounds).max(initial=0))
    while len(sentences):
        start, end = np.empty((2, room), np.int32)
        done, count = _cheap_spans(costs, budget, bounds, sentences, start, end)
        block = docs.new_spans(start[:count], end[:count])
        if also is not None:
            first, limit = bounds[sentences[0]], bounds[sentences[done - 1] + 1]
            here = (also.head >= first) & (also.head < limit)
            block = join([block, also.take(here)])
            block = block.take(np.unique(block.keys(), return_index=True)[1])
        yield block
        sentences = sentences[done:]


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
