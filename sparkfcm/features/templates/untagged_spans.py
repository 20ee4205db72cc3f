"""Features of a candidate mention that need no tagger: word classes stand in for its tags."""

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.documents.spelling import CAPITALISED, LOWER
from sparkfcm.features.columns import NO_TOKEN, Output, emit
from sparkfcm.features.templates.tools import is_content_word, token_at, value_at, within
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import inline, kernel

CLUSTER, CLUSTER_EDGE, KINDS = map(symbol, ("cluster", "cluster edge", "kinds"))
USUAL_CASE, RARITY, BY_CASE = map(symbol, ("usual case", "rarity", "by case"))
TOPIC, NEAREST, IN_SPAN, WINDOW = map(symbol, ("topic", "nearest", "in span", "window"))
TOKEN = symbol("token")

BEFORE, FIRST, LAST, AFTER, INNER, WHOLE, AROUND = range(7)

REACH = 30
"""How many tokens from a span its wider context may lie."""


@inline
def _edges(spans: Spans, s: int) -> tuple[int, int, int, int]:
    """The tokens on both sides of each edge: BEFORE, FIRST, LAST and AFTER."""
    start, end = spans.start[s] + 0, spans.end[s] + 0  # + 0 widens them to one type
    return start - 1, start, end - 1, end


@inline
def _context(spans: Spans, s: int) -> tuple[int, int]:
    start, end = spans.start[s] - REACH, spans.end[s] + REACH
    return max(start, spans.sentence_start[s]), min(end, spans.sentence_end[s])


@kernel
def edge_clusters(tokens: Tokens, spans: Spans, out: Output) -> None:
    """The word clusters at the span's edges."""
    narrow, broad = tokens.classes.narrow_cluster, tokens.classes.broad_cluster
    for s in range(len(spans.start)):
        before, first, last, after = edges = _edges(spans, s)
        for place, token in enumerate(edges):
            cluster = value_at(narrow, spans, s, token)
            emit(out, s, token_at(spans, s, token), CLUSTER, place, cluster)
        emit(out, s, NO_TOKEN, CLUSTER_EDGE, FIRST, value_at(broad, spans, s, before), broad[first])
        emit(out, s, NO_TOKEN, CLUSTER_EDGE, LAST, broad[last], value_at(broad, spans, s, after))


@kernel
def span_kinds(tokens: Tokens, spans: Spans, out: Output) -> None:
    """The kinds of the span's words, with runs shortened, and of those around it."""
    kind = tokens.classes.kind
    for s in range(len(spans.start)):
        before, first, last, after = _edges(spans, s)
        whole = kind[first]
        for token in range(first + 1, after):
            if kind[token] != kind[token - 1]:
                whole = mix(whole, kind[token])
            if token < last:
                emit(out, s, token, KINDS, INNER, kind[token])
        left, right = value_at(kind, spans, s, before), value_at(kind, spans, s, after)
        emit(out, s, NO_TOKEN, KINDS, WHOLE, whole)
        emit(out, s, NO_TOKEN, KINDS, BEFORE, value_at(kind, spans, s, before - 1), left)
        emit(out, s, NO_TOKEN, KINDS, FIRST, left, kind[first])
        emit(out, s, NO_TOKEN, KINDS, LAST, kind[last], right)
        emit(out, s, NO_TOKEN, KINDS, AFTER, right, value_at(kind, spans, s, after + 1))
        emit(out, s, NO_TOKEN, KINDS, AROUND, left, right)


@kernel
def edge_habits(tokens: Tokens, spans: Spans, out: Output) -> None:
    """How each word at an edge is written here, beside how it usually is and how rare it is."""
    classes, case = tokens.classes, tokens.spelling.case
    for s in range(len(spans.start)):
        is_single = int(spans.end[s] == spans.start[s] + 1)
        for place, token in enumerate(_edges(spans, s)):
            if within(spans, s, token):
                opens = int(token == spans.sentence_start[s])
                written = mix(place, case[token])
                emit(out, s, token, USUAL_CASE, written, classes.usual_case[token], opens)
                written = mix(place, case[token] & CAPITALISED)
                emit(out, s, token, RARITY, written, classes.rarity[token], is_single)


@kernel
def edge_roles(tokens: Tokens, spans: Spans, out: Output) -> None:
    """Word roles: each word at an edge, by its case. "Bush" is not "bush", but has its vector."""
    for s in range(len(spans.start)):
        for place, token in enumerate(_edges(spans, s)):
            if within(spans, s, token):
                emit(out, s, token, BY_CASE, place, tokens.spelling.case[token] & CAPITALISED)


@kernel
def span_bag(tokens: Tokens, spans: Spans, out: Output) -> None:
    """Word roles: all of the span's words alike."""
    for s in range(len(spans.start)):
        for token in range(spans.start[s], spans.end[s]):
            emit(out, s, token, IN_SPAN)


@kernel
def topic(tokens: Tokens, spans: Spans, out: Output) -> None:
    """Word roles: the sentence's other content words, which tell a novel from an album."""
    for s in range(len(spans.start)):
        start, end = _context(spans, s)
        for token in range(start, end):
            if is_content_word(tokens, token) and not spans.start[s] <= token < spans.end[s]:
                emit(out, s, token, TOPIC)


@inline
def _is_common_word(tokens: Tokens, token: int) -> bool:
    is_lower = tokens.spelling.case[token] & (LOWER | CAPITALISED) == LOWER
    return is_lower and is_content_word(tokens, token)


@kernel
def nearest_words(tokens: Tokens, spans: Spans, out: Output) -> None:
    """Word roles: the nearest content words that are no names, as "bands" is to a list of them."""
    for s in range(len(spans.start)):
        (start, end), found = _context(spans, s), 0
        for token in range(spans.start[s] - 1, start - 1, -1):
            if _is_common_word(tokens, token):
                emit(out, s, token, NEAREST, BEFORE, found)
                found += 1
                if found == 2:
                    break
        for token in range(spans.end[s], end):
            if _is_common_word(tokens, token):
                emit(out, s, token, NEAREST, AFTER)
                break


@kernel
def token_window(tokens: Tokens, spans: Spans, out: Output) -> None:
    """Word roles for a span of one token: that word and its two neighbours."""
    for s in range(len(spans.start)):
        for shift in (-1, 0, 1):
            if within(spans, s, spans.start[s] + shift):
                emit(out, s, spans.start[s] + shift, WINDOW, shift)


@kernel
def token_kinds(tokens: Tokens, spans: Spans, out: Output) -> None:
    """For a span of one token: its kind and suffix, and its neighbours' kinds."""
    kind = tokens.classes.kind
    for s, token in enumerate(spans.start):
        left, right = value_at(kind, spans, s, token - 1), value_at(kind, spans, s, token + 1)
        emit(out, s, token, TOKEN, BEFORE, left)
        emit(out, s, token, TOKEN, FIRST, left, kind[token])
        emit(out, s, token, TOKEN, WHOLE, kind[token], tokens.classes.rarity[token])
        emit(out, s, token, TOKEN, INNER, tokens.spelling.suffix[token])
        emit(out, s, token, TOKEN, LAST, kind[token], right)
        emit(out, s, token, TOKEN, AFTER, right)
