"""The sparse features of the FCM paper's baseline: Zhou et al. (2005) and Sun et al. (2011).

Docstrings give Zhou's names for the features.
"""

from sparkfcm.documents.batch import Tokens
from sparkfcm.documents.schema import ROOT
from sparkfcm.features.columns import FIRST, NO_TOKEN, SECOND, Output, emit, emit_for
from sparkfcm.features.pairs import Pairs, share_sentence
from sparkfcm.features.paths import step
from sparkfcm.features.templates.tools import bucket, lower, lower_at, token_at
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import inline, kernel

WM, HM, HM12, WB, OUTER = map(symbol, ("WM", "HM", "HM12", "WB", "outer"))
ET12, ML12, OVERLAP, MB, WORDS_BETWEEN = map(symbol, ("ET12", "ML12", "overlap", "#MB", "#WB"))
CPHB, CPP, DW, HDW, PATH = map(symbol, ("CPHB", "CPP", "DW", "HDW", "path"))
NOUN, PROPN, PRON, VERB, ADP = map(symbol, ("NOUN", "PROPN", "PRON", "VERB", "ADP"))

OPENING, CLOSING, ONLY, INNER, NONE = 1, 2, 3, 4, 5
MAX_PATTERN = 6
"""Longer patterns are too rare to learn from."""


@inline
def overlap(pairs: Pairs, p: int) -> int:
    """0 apart, 1 crossing, 2 the first holds the second, 3 the second holds the first."""
    first, second = pairs.first, pairs.second
    if first.end[p] <= second.start[p]:
        return 0
    if first.end[p] >= second.end[p]:
        return 2
    return 3 if first.start[p] == second.start[p] else 1


@inline
def place(position: int, start: int, end: int) -> int:
    if position == start:
        return ONLY if end == start + 1 else OPENING
    return CLOSING if position == end - 1 else INNER


@kernel
def mention_words(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """WM1, WM2, HM1, HM2, and HM12 with the overlap."""
    for p in range(len(pairs.first_mention)):
        for side, spans in ((FIRST, pairs.first), (SECOND, pairs.second)):
            for token in range(spans.start[p], spans.end[p]):
                name = HM if token == spans.head[p] else WM
                emit_for(out, p, side, token, name, lower(tokens, token))
        one, other = lower(tokens, pairs.first.head[p]), lower(tokens, pairs.second.head[p])
        emit(out, p, NO_TOKEN, HM12, one, other, overlap(pairs, p))


@kernel
def between_words(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """WBNULL, WBFL, WBF, WBL and WBO."""
    for p in range(len(pairs.first_mention)):
        start, end = pairs.first.end[p], pairs.second.start[p]
        if end <= start:
            emit(out, p, NO_TOKEN, WB, NONE)
        for token in range(start, end if share_sentence(pairs, p) else start):
            emit(out, p, token, WB, place(token, start, end), lower(tokens, token))


@kernel
def outer_words(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """BM1F, BM1L, AM2F and AM2L."""
    first, second = pairs.first, pairs.second
    for p in range(len(pairs.first_mention)):
        for shift in (-2, -1):
            token = first.start[p] + shift
            emit(out, p, token_at(first, p, token), OUTER, shift, lower_at(tokens, first, p, token))
        for shift in (0, 1):
            at = second.end[p] + shift
            emit(out, p, token_at(second, p, at), OUTER, shift, lower_at(tokens, second, p, at))


@kernel
def arrangement(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """ET12, ML12, M1>M2 and M1<M2, #MB and #WB."""
    for p in range(len(pairs.first_mention)):
        emit(out, p, NO_TOKEN, ET12)
        emit(out, p, NO_TOKEN, OVERLAP, overlap(pairs, p))
        if pairs.first.level[p] or pairs.second.level[p]:
            emit(out, p, NO_TOKEN, ML12, pairs.first.level[p], pairs.second.level[p])
        emit(out, p, NO_TOKEN, MB, bucket(pairs.second_mention[p] - pairs.first_mention[p] - 1))
        distance = max(pairs.second.start[p] - pairs.first.end[p], 0)
        emit(out, p, NO_TOKEN, WORDS_BETWEEN, bucket(distance))


@inline
def heads_a_phrase(tokens: Tokens, token: int) -> bool:
    """Stands in for a chunker: a verb, an adposition, or a nominal that no nominal follows."""
    pos, following = tokens.pos[token], tokens.pos[token + 1]
    if pos in (NOUN, PROPN):
        return following not in (NOUN, PROPN)
    return pos in (VERB, ADP, PRON)


@kernel
def phrase_heads(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """CPHBNULL, CPHBFL, CPHBF, CPHBL and CPP."""
    for p in range(len(pairs.first_mention)):
        count, first, last, pattern = 0, 0, 0, 0
        for token in range(pairs.first.end[p], pairs.second.start[p]):
            if heads_a_phrase(tokens, token):
                first, last = first if count else token, token
                count, pattern = count + 1, mix(pattern, tokens.pos[token])
        if count <= MAX_PATTERN:
            emit(out, p, NO_TOKEN, CPP, pattern)
        if count > 0:
            emit(out, p, first, CPHB, OPENING if count > 1 else ONLY, lower(tokens, first))
        if count > 1:
            emit(out, p, last, CPHB, CLOSING, lower(tokens, last))


@kernel
def governors(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """ET1DW1 and ET2DW2, once conjoined with types."""
    for p in range(len(pairs.first_mention)):
        for side, head in ((FIRST, pairs.first.head[p]), (SECOND, pairs.second.head[p])):
            if tokens.head[head] != ROOT:
                emit_for(out, p, side, tokens.head[head], DW, lower(tokens, tokens.head[head]))


@kernel
def dependencies(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """H1DW1 and H2DW2, and the path's labels in place of the parse-tree path."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for side, head in ((FIRST, pairs.first.head[p]), (SECOND, pairs.second.head[p])):
            if tokens.head[head] != ROOT:
                governor = lower(tokens, tokens.head[head])
                emit_for(out, p, side, NO_TOKEN, HDW, lower(tokens, head), governor)
        if paths.offsets[p + 1] - paths.offsets[p] <= MAX_PATTERN + 1:
            pattern = 0
            for i in range(paths.offsets[p] + 1, paths.offsets[p + 1]):
                pattern = mix(pattern, step(tokens, paths.tokens[i - 1], paths.tokens[i]))
            emit(out, p, NO_TOKEN, PATH, pattern)
