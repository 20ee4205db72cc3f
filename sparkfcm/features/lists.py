"""Lists of mentions, such as "Oslo, Bergen and the Hague", found without the parse."""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel

_SEPARATORS = tuple(map(symbol, ("PUNCT", "CCONJ", "DET", "SYM", "NUM")))
_LONGEST_SEPARATION = 6


class Lists(NamedTuple):
    """For each mention, the tokens that its list spans. A lone mention is a list of one."""

    start: np.ndarray
    end: np.ndarray
    in_mention: np.ndarray  # for each token


def find_lists(tokens: Tokens, mentions: Spans) -> Lists:
    lists = Lists(mentions.start.copy(), mentions.end.copy(), np.zeros(len(tokens.word), np.bool_))
    _extend(tokens.pos, mentions, lists)
    return lists


@kernel
def _extend(pos: np.ndarray, mentions: Spans, lists: Lists) -> None:
    """Join each mention to the list before it across separators, then pass each end back."""
    for m in range(len(mentions.start)):
        lists.in_mention[mentions.start[m] : mentions.end[m]] = True
        if m and mentions.sentence_start[m] == mentions.sentence_start[m - 1]:
            token = lists.end[m - 1]
            limit = min(mentions.start[m], token + _LONGEST_SEPARATION)
            while token < limit and pos[token] in _SEPARATORS:
                token += 1
            if token >= mentions.start[m]:
                lists.start[m] = lists.start[m - 1]
                lists.end[m] = max(lists.end[m - 1], lists.end[m])
    for m in range(len(mentions.start) - 1, 0, -1):
        if lists.start[m] == lists.start[m - 1]:
            lists.end[m - 1] = lists.end[m]
