"""Word roles beyond the FCM paper's."""

from sparkfcm.documents.corpus import Tokens
from sparkfcm.documents.schema import ROOT
from sparkfcm.features.columns import Output, emit
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.paths import step
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel

GOVERNOR, MODIFIER, PATH_END = map(symbol, ("governor", "modifier", "end of path"))
PATH_STEP, PATH_POS, PATH_LENGTH = map(symbol, ("path step", "path POS", "path length"))
OUTSIDE, GAP = map(symbol, ("outside", "gap"))


@kernel
def governor_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The word that each head depends on."""
    for p in range(len(pairs.first_mention)):
        for side, head in ((1, pairs.first.head[p]), (2, pairs.second.head[p])):
            if tokens.head[head] != ROOT:
                emit(out, p, tokens.head[head], GOVERNOR, side)


@kernel
def modifier_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each mention's words other than its head."""
    for p in range(len(pairs.first_mention)):
        for side, spans in ((1, pairs.first), (2, pairs.second)):
            for token in range(spans.start[p], spans.end[p]):
                if token != spans.head[p]:
                    emit(out, p, token, MODIFIER, side)


@kernel
def path_step_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            token = paths.tokens[i]
            emit(out, p, token, PATH_STEP, step(tokens, paths.tokens[i - 1], token))


@kernel
def path_pos_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            emit(out, p, paths.tokens[i], PATH_POS, tokens.pos[paths.tokens[i]])


@kernel
def path_length_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        length = min(paths.offsets[p + 1] - paths.offsets[p] - 2, 4)
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            emit(out, p, paths.tokens[i], PATH_LENGTH, length)


@kernel
def path_end_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        start, end = paths.offsets[p] + 1, paths.offsets[p + 1] - 1
        if end > start:
            emit(out, p, paths.tokens[start], PATH_END, 1)
            emit(out, p, paths.tokens[end - 1], PATH_END, 2)


@kernel
def outside_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    for p in range(len(pairs.first_mention)):
        start, end = pairs.first.start[p], pairs.second.end[p]
        for token in range(max(start - 4, pairs.first.sentence_start[p]), start):
            emit(out, p, token, OUTSIDE, 1)
        for token in range(end, min(end + 4, pairs.first.sentence_end[p])):
            emit(out, p, token, OUTSIDE, 2)


@kernel
def gap_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    for p in range(len(pairs.first_mention)):
        start, end = pairs.first.end[p], pairs.second.start[p]
        for token in range(start, min(start + 3, end)):
            emit(out, p, token, GAP, 1)
        for token in range(max(start, end - 3), end):
            emit(out, p, token, GAP, 2)
