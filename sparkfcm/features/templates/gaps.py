"""Features of the gap between two mentions' lists, which every item of a list shares."""

from sparkfcm.documents.batch import Tokens
from sparkfcm.features.columns import FIRST, NO_TOKEN, SECOND, Output, emit
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.baseline import MAX_PATTERN
from sparkfcm.features.templates.tools import bucket, lower, within
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import inline, kernel

PLACE, LENGTH, WORDS, TAGS = map(symbol, ("place in list", "gap length", "gap words", "gap tags"))
EDGE_WORD, BIGRAM, MENTION = map(symbol, ("gap edge", "gap bigram", "a mention"))
SENTENCE = symbol("place in sentence")


@inline
def _gap(pairs: Pairs, p: int) -> tuple[int, int]:
    return pairs.lists.end[pairs.first_mention[p]], pairs.lists.start[pairs.second_mention[p]]


@kernel
def list_places(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Where each mention stands in its list, and the lists in their sentence."""
    lists, first, second = pairs.lists, pairs.first, pairs.second
    for p in range(len(pairs.first_mention)):
        one, other = pairs.first_mention[p], pairs.second_mention[p]
        start, end = _gap(pairs, p)
        places = int(lists.start[one] < first.start[p]) + 2 * int(start > first.end[p])
        places += 4 * int(end < second.start[p]) + 8 * int(lists.end[other] > second.end[p])
        emit(out, p, NO_TOKEN, PLACE, places, int(end < start))
        between = 0
        for m in range(one + 1, other):
            between += lists.start[m] != lists.start[m - 1] and lists.start[m] != end
        opens = one == 0 or not within(first, p, lists.start[one - 1])
        emit(out, p, NO_TOKEN, SENTENCE, int(opens), min(between, 3), int(end < start))


@kernel
def gap_edges(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The first and the last word of the gap."""
    for p in range(len(pairs.first_mention)):
        start, end = _gap(pairs, p)
        if start < end:
            emit(out, p, start, EDGE_WORD, 1, lower(tokens, start))
            emit(out, p, end - 1, EDGE_WORD, 2, lower(tokens, end - 1))


@kernel
def gap_patterns(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """A short gap as a whole, and the ends of any, with other mentions as placeholders."""
    for p in range(len(pairs.first_mention)):
        start, end = _gap(pairs, p)
        if end < start:
            start, end = pairs.first.end[p], pairs.second.start[p]
        words, tags, length, previous, before = 0, 0, 0, 0, 0
        for token in range(start, end):
            is_mention = pairs.lists.in_mention[token]
            word = MENTION if is_mention else tokens.lemma[token]
            if word != MENTION or previous != MENTION:
                words = mix(words, word)
                tags = mix(tags, MENTION if is_mention else tokens.pos[token])
                length, before, previous = length + 1, previous, word
                if length in (2, 3):
                    emit(out, p, NO_TOKEN, BIGRAM, FIRST, words)
        emit(out, p, NO_TOKEN, LENGTH, bucket(length))
        if length >= 2:
            emit(out, p, NO_TOKEN, BIGRAM, SECOND, before, previous)
        if length <= MAX_PATTERN:
            emit(out, p, NO_TOKEN, WORDS, words)
            emit(out, p, NO_TOKEN, TAGS, tags)
