"""Lists of mentions, such as "Oslo, Bergen and the Hague", found without the parse."""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Mentions, Spans, Tokens
from sparkfcm.primitives.hashing import hash_strings, symbol
from sparkfcm.primitives.kernel import kernel

_SEPARATORS = tuple(map(symbol, ("PUNCT", "CCONJ", "DET", "SYM", "NUM")))
_LONGEST_SEPARATION = 6


class Lists(NamedTuple):
    """For each mention, the tokens that its list spans. A lone mention is a list of one."""

    start: np.ndarray
    end: np.ndarray
    types: np.ndarray  # the hash of the mention's own type
    in_mention: np.ndarray  # for each token


def find_lists(tokens: Tokens, mentions: Mentions) -> Lists:
    spans, in_mention = mentions.spans, np.zeros(len(tokens.word), np.bool_)
    lists = Lists(spans.start.copy(), spans.end.copy(), hash_strings(mentions.types), in_mention)
    _extend(tokens.pos, spans, lists)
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
