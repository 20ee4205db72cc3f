"""Table 2 of Gormley, Yu and Dredze (2015): the roles that a word can play for a pair."""

from sparkfcm.documents.batch import Tokens
from sparkfcm.features.columns import FIRST, SECOND, Output, emit, emit_for
from sparkfcm.features.pairs import Pairs, share_sentence
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel

HEAD, CONTEXT, BETWEEN, ON_PATH = map(symbol, ("head", "context", "between", "on path"))


@kernel
def heads(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """I[i = h1] and I[i = h2]."""
    for p in range(len(pairs.first_mention)):
        emit_for(out, p, FIRST, pairs.first.head[p], HEAD)
        emit_for(out, p, SECOND, pairs.second.head[p], HEAD)


@kernel
def context(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """I[i = h1 ± 1] and I[i = h2 ± 1]."""
    for p in range(len(pairs.first_mention)):
        for side, spans in ((FIRST, pairs.first), (SECOND, pairs.second)):
            head = spans.head[p]
            if head > spans.sentence_start[p]:
                emit_for(out, p, side, head - 1, CONTEXT, -1)
            if head + 1 < spans.sentence_end[p]:
                emit_for(out, p, side, head + 1, CONTEXT, 1)


@kernel
def in_between(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """I[i > h1] & I[i < h2]."""
    for p in range(len(pairs.first_mention)):
        one, other = pairs.first.head[p], pairs.second.head[p]
        for token in range(min(one, other) + 1, max(one, other) if share_sentence(pairs, p) else 0):
            emit(out, p, token, BETWEEN)


@kernel
def on_path(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """I[w_i ∈ P], where the path P leaves out the two heads."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for position in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            emit(out, p, paths.tokens[position], ON_PATH)
