"""Table 3 of Hirata and Komachi (2017): the features of a candidate entity."""

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.documents.spelling import CAPITALISED, LOWER, PERIOD, UPPER
from sparkfcm.features.columns import NO_TOKEN, Output, emit
from sparkfcm.features.templates.tools import lower
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel

LEFT, RIGHT, CAP, ALL_LOW = map(symbol, ("left", "right", "cap", "all-low"))
ALL_CAP_1, ALL_CAP_2, NUM_TOKENS, DUMMY = map(symbol, ("all-cap1", "all-cap2", "tokens", "dummy"))

WINDOW = 2
"""Words of context on each side. The paper gives no number."""


@kernel
def context_words(tokens: Tokens, spans: Spans, out: Output) -> None:
    """The left and the right context, each without order."""
    for s in range(len(spans.start)):
        for token in range(max(spans.start[s] - WINDOW, spans.sentence_start[s]), spans.start[s]):
            emit(out, s, token, LEFT, lower(tokens, token))
        for token in range(spans.end[s], min(spans.end[s] + WINDOW, spans.sentence_end[s])):
            emit(out, s, token, RIGHT, lower(tokens, token))


@kernel
def letter_case(tokens: Tokens, spans: Spans, out: Output) -> None:
    """cap, all-low, all-cap1, all-cap2, num-tokens and the dummy."""
    case = tokens.spelling.case
    for s in range(len(spans.start)):
        kinds = 0
        for token in range(spans.start[s], spans.end[s]):
            kinds |= case[token] & ~CAPITALISED
        emit(out, s, NO_TOKEN, CAP, int(case[spans.start[s]] & CAPITALISED != 0))
        emit(out, s, NO_TOKEN, ALL_LOW, int(kinds == LOWER))
        emit(out, s, NO_TOKEN, ALL_CAP_1, int(kinds == UPPER))
        emit(out, s, NO_TOKEN, ALL_CAP_2, int(kinds | PERIOD == UPPER | PERIOD))
        emit(out, s, NO_TOKEN, NUM_TOKENS, min(spans.end[s] - spans.start[s], 3))
        emit(out, s, NO_TOKEN, DUMMY)
