"""All pairs of mentions in each sentence or window, a bounded block at a time, with paths."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Mentions, Spans, Tokens
from sparkfcm.features.context import NO_CONTEXT, DocumentContext, come_nearest
from sparkfcm.features.list_items import ListItems, in_different_items
from sparkfcm.features.lists import Lists, find_lists
from sparkfcm.features.paths import Paths, find_paths
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lists import gather, pack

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
    context: DocumentContext = NO_CONTEXT  # likewise

    def keys(self, chosen: np.ndarray | slice = slice(None)) -> np.ndarray:
        """One number per pair, which `unpack` turns back into its mentions' numbers."""
        return pack(self.first_mention[chosen], self.second_mention[chosen])


@inline
def share_sentence(pairs: Pairs, p: int) -> bool:
    return bool(pairs.first.sentence_start[p] == pairs.second.sentence_start[p])


def pair_blocks(
    tokens: Tokens,
    mentions: Mentions,
    max_between: int | None = None,
    items: ListItems | None = None,
    involving: np.ndarray | None = None,
    context: DocumentContext = NO_CONTEXT,
) -> Iterator[Pairs]:
    """Yield each pair once: those of each sentence or, with a `context`, of its window.

    Left out are those with over `max_between` mentions between them, those whose mentions are in
    different `items` of a list, and those with no mention that is marked in `involving`.
    """
    items = items or ListItems.none(len(mentions))
    involving = np.ones(len(mentions), np.bool_) if involving is None else involving
    order = np.argsort(mentions.sentence, kind="stable").astype(np.int32)
    reach = len(order) if max_between is None else max_between + 1
    cursor, lists = np.array([0, 1]), find_lists(tokens, mentions)
    while True:
        first, second = np.empty((2, BLOCK_PAIRS), np.int32)
        count = _next_pairs(
            mentions.spans, context, order, reach, items, involving, cursor, first, second
        )
        if count == 0:
            return
        first, second = first[:count], second[:count]
        one = Spans(*(gather(field, first) for field in mentions.spans))
        other = Spans(*(gather(field, second) for field in mentions.spans))
        paths = find_paths(tokens, one.head, other.head)
        yield Pairs(one, other, first, second, paths, lists, context)


@kernel
def _next_pairs(
    spans: Spans,
    context: DocumentContext,
    order: np.ndarray,
    reach: int,
    items: ListItems,
    involving: np.ndarray,
    cursor: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> int:
    """Fill a block and give its size. `cursor` holds the next pair, as two places in `order`."""
    left, right = cursor[0], cursor[1]
    count, work = 0, 0
    limits = context.reach if len(context.reach) else spans.sentence_end
    while left < len(order) and count < len(first) and work < BLOCK_TOKENS:
        one, other = order[left], order[min(right, len(order) - 1)]
        in_reach = right < len(order) and right - left <= reach
        if in_reach and spans.sentence_start[other] < limits[one]:
            right += 1
            across = spans.sentence_start[other] != spans.sentence_start[one]
            if across and context.nearest_only and not come_nearest(context, one, other):
                continue
            if (involving[one] or involving[other]) and not in_different_items(items, one, other):
                first[count], second[count] = one, other
                count += 1
                work += spans.sentence_end[other] - spans.sentence_start[one]
        else:
            left, right = left + 1, left + 2
    cursor[0], cursor[1] = left, right
    return count
