"""All pairs of mentions in each sentence, a bounded block at a time, with their paths."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.corpus import Mentions, Spans, Tokens
from sparkfcm.features.lists import Lists, find_lists
from sparkfcm.features.paths import Paths, find_paths
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import gather

BLOCK_PAIRS = 24_576
BLOCK_TOKENS = 48 * BLOCK_PAIRS
"""A pair's features grow with its sentence, so long sentences make smaller blocks."""


class Pairs(NamedTuple):
    """A block of candidates. `first` comes before `second` in the text."""

    first: Spans
    second: Spans
    first_mention: np.ndarray
    second_mention: np.ndarray
    paths: Paths
    lists: Lists  # by mention, not by pair


def pair_blocks(
    tokens: Tokens, mentions: Mentions, max_between: int | None = None
) -> Iterator[Pairs]:
    """Yield each pair once, leaving out those with over `max_between` mentions between them."""
    order = np.argsort(mentions.sentence, kind="stable").astype(np.int32)
    spans = mentions.spans.take(order)
    reach = len(order) if max_between is None else max_between + 1
    cursor, lists = np.array([0, 1]), find_lists(tokens, mentions.spans)
    while True:
        first, second = np.empty((2, BLOCK_PAIRS), np.int32)
        count = _next_pairs(spans, reach, cursor, first, second)
        if count == 0:
            return
        first, second = gather(order, first[:count]), gather(order, second[:count])
        one = Spans(*(gather(field, first) for field in mentions.spans))
        other = Spans(*(gather(field, second) for field in mentions.spans))
        yield Pairs(one, other, first, second, find_paths(tokens, one.head, other.head), lists)


@kernel
def _next_pairs(
    spans: Spans, reach: int, cursor: np.ndarray, first: np.ndarray, second: np.ndarray
) -> int:
    """Fill a block, starting at the pair in `cursor` and leaving the next there. Gives its size."""
    one, other = cursor[0], cursor[1]
    count, work = 0, 0
    while one < len(spans.start) and count < len(first) and work < BLOCK_TOKENS:
        in_reach = other < len(spans.start) and other - one <= reach
        if in_reach and spans.sentence_start[other] == spans.sentence_start[one]:
            first[count], second[count] = one, other
            count, other = count + 1, other + 1
            work += spans.sentence_end[one] - spans.sentence_start[one]
        else:
            one, other = one + 1, one + 2
    cursor[0], cursor[1] = one, other
    return count
