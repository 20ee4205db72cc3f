"""Dependency paths between pairs of tokens."""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Tokens
from sparkfcm.documents.schema import ROOT
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import inline, kernel

UP, DOWN, ACROSS = 1, 2, 3

# Conjuncts and appositions: in Universal Dependencies and spaCy's English; in German TIGER, as
# spaCy and as CoNLL spell it; in the Hamburg treebank; and in Dutch Alpino.
_BETWEEN_EQUALS = tuple(
    map(symbol, ("conj", "appos", "cj", "cd", "app", "CJ", "CD", "APP", "kon", "KON", "cnj"))
)


class Paths(NamedTuple):
    """Path `p` visits `tokens[offsets[p]:offsets[p + 1]]`, both of its ends included."""

    offsets: np.ndarray
    tokens: np.ndarray


def find_paths(tokens: Tokens, sources: np.ndarray, targets: np.ndarray) -> Paths:
    """Go up from each source and down to its target, stepping across if their roots differ."""
    room = int(tokens.depth[sources].sum() + tokens.depth[targets].sum())
    paths = Paths(np.zeros(len(sources) + 1, np.int32), np.empty(room, np.int32))
    _walk(tokens.head, tokens.depth, sources, targets, paths)
    return paths


@inline
def step(tokens: Tokens, source: int, target: int) -> int:
    """Hash the direction and the label of a step between neighbours on a path."""
    if tokens.head[source] == target:
        return mix(UP, tokens.dep[source])
    if tokens.head[target] == source:
        return mix(DOWN, tokens.dep[target])
    return mix(ACROSS)


@inline
def joins_equals(tokens: Tokens, source: int, target: int) -> bool:
    """Whether a step only moves along a list or to an apposition."""
    return tokens.dep_type[source if tokens.head[source] == target else target] in _BETWEEN_EQUALS


@kernel
def _walk(
    heads: np.ndarray, depths: np.ndarray, sources: np.ndarray, targets: np.ndarray, paths: Paths
) -> None:
    """Climb from the deeper end until the two meet, then write the way down from its far end."""
    size = 0
    for p in range(len(sources)):
        rising, falling, descent = sources[p], targets[p], 0
        while rising != falling:
            if falling == ROOT or (rising != ROOT and depths[rising] >= depths[falling]):
                paths.tokens[size] = rising
                rising, size = heads[rising], size + 1
            else:
                falling, descent = heads[falling], descent + 1
        size += descent + (rising != ROOT)
        token = targets[p]
        for back in range(descent + (rising != ROOT)):
            paths.tokens[size - 1 - back] = token
            token = heads[token]
        paths.offsets[p + 1] = size
