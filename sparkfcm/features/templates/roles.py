"""Word roles beyond the FCM paper's.

What a head's meaning says about a relation depends on the construction that it is in: "a box of
nails" is not "a box from Leeds". So these roles conjoin the paper's with that construction.
"""

from sparkfcm.documents.batch import Tokens
from sparkfcm.features.columns import FIRST, SECOND, Output, emit, emit_for
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.paths import Paths, joins_equals, step
from sparkfcm.features.templates.tools import lower
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import inline, kernel

HEAD_STEP, HEAD_LINK, HEAD_GAP = map(symbol, ("head step", "head link", "head gap"))
PATH_STEP, PATH_LINK = map(symbol, ("path step", "path link"))
ADP, DIRECT, NO_LINK = map(symbol, ("ADP", "direct", "no link"))

MAX_PATH = 8
"""The words of a longer path say little about its ends."""


@inline
def _link(tokens: Tokens, paths: Paths, p: int) -> int:
    """The last adposition on the path."""
    start, last = paths.offsets[p], paths.offsets[p + 1] - 1
    link = DIRECT if last - start <= 1 else NO_LINK
    for i in range(start + 1, last):
        if tokens.pos[paths.tokens[i]] == ADP:
            link = lower(tokens, paths.tokens[i])
    return link


@kernel
def head_steps(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each head, by the step that the path takes from it."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        start, last = paths.offsets[p] + 0, paths.offsets[p + 1] - 1  # + 0: both must be int64
        if last > start:
            for side, at, onward in ((FIRST, start, start + 1), (SECOND, last, last - 1)):
                head = paths.tokens[at]
                emit_for(out, p, side, head, HEAD_STEP, step(tokens, head, paths.tokens[onward]))


@kernel
def head_links(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each head, by the adposition that links the two."""
    for p in range(len(pairs.first_mention)):
        link = _link(tokens, pairs.paths, p)
        emit(out, p, pairs.first.head[p], HEAD_LINK, FIRST, link)
        emit(out, p, pairs.second.head[p], HEAD_LINK, SECOND, link)


@kernel
def head_gaps(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each head, by how far apart the mentions are."""
    for p in range(len(pairs.first_mention)):
        gap = pairs.second.start[p] - pairs.first.end[p]
        distance = int(gap > 0) + int(gap > 2) + int(gap > 5)
        emit_for(out, p, FIRST, pairs.first.head[p], HEAD_GAP, distance)
        emit_for(out, p, SECOND, pairs.second.head[p], HEAD_GAP, distance)


@kernel
def path_steps(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each word on the path, by its step toward each mention."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        if paths.offsets[p + 1] - paths.offsets[p] > MAX_PATH:
            continue
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            token = paths.tokens[i]
            for side, toward in ((FIRST, paths.tokens[i - 1]), (SECOND, paths.tokens[i + 1])):
                if not joins_equals(tokens, token, toward):
                    emit_for(out, p, side, token, PATH_STEP, step(tokens, token, toward))


@kernel
def path_links(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The other words on the path, by the adposition on it."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        if paths.offsets[p + 1] - paths.offsets[p] > MAX_PATH:
            continue
        link = _link(tokens, paths, p)
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            if tokens.pos[paths.tokens[i]] != ADP:
                emit(out, p, paths.tokens[i], PATH_LINK, link)
