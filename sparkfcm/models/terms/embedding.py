"""FCM's term, equation 2 of Gormley, Yu and Dredze: score(y) = Σ_i T_y ⊙ (f_i ⊗ e_i).

The outer product is never built. The words that share a role form a bag; their vectors are added
up, and the sum meets one row of T per label for each feature that the role gives. Such a feature
is a slot, and row `slot * classes + y` of the table is T_y's row for it.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.models.terms.table import Table, row_rate
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, load, prefetch, splat, store, total
from sparkfcm.primitives.lists import gather

NEGLIGIBLE = 2e-3
"""A label whose gradient is smaller is not worth the update. Soon that is most labels."""

Four = tuple[int, int, int, int]


class Lexicon(NamedTuple):
    """Word `w` has the vector `codes[w] * scales[w] + changes[change_of[w]]`."""

    codes: np.ndarray
    scales: np.ndarray
    change_of: np.ndarray  # 0 for a word that is not fine-tuned; empty if none is
    changes: np.ndarray

    def take(self, words: np.ndarray) -> "Lexicon":
        """A lexicon of just these words, which lie close together in memory."""
        codes = np.empty((len(words), self.codes.shape[1]), np.int8)
        change_of = gather(self.change_of, words) if len(self.change_of) else self.change_of
        taken = Lexicon(codes, np.empty(len(words), np.float32), change_of, self.changes)
        _copy_vectors(self, words, taken)
        return taken


@kernel
def _copy_vectors(lexicon: Lexicon, words: np.ndarray, taken: Lexicon) -> None:
    """Unlike NumPy's `take`, this waits for many rows of a mapped file at once."""
    for i, word in enumerate(words):
        expect_vector(lexicon, words[min(i + 12, len(words) - 1)])
        source, target, taken.scales[i] = lexicon.codes[word], taken.codes[i], lexicon.scales[word]
        for column in range(len(source)):
            target[column] = source[column]


@inline
def _change_of(lexicon: Lexicon, word: int) -> int:
    return lexicon.change_of[word] if len(lexicon.change_of) else 0


@inline
def expect_vector(lexicon: Lexicon, word: int) -> None:
    """Start to fetch a word's vector from memory."""
    prefetch(lexicon.scales, word, 0)
    for column in range(0, lexicon.codes.shape[1] + 3 * LANES, 4 * LANES):
        prefetch(lexicon.codes, word, column)


@inline
def sum_vectors(lexicon: Lexicon, words: np.ndarray, sums: np.ndarray, at: int) -> None:
    """Set `sums[at]` to the sum of some words' vectors."""
    for column in range(0, sums.shape[1], LANES):
        store(sums, at, column, splat(0))
    codes, scales, fours = lexicon.codes, lexicon.scales, len(words) // 4 * 4
    for i in range(0, fours, 4):
        a, b, c, d = words[i], words[i + 1], words[i + 2], words[i + 3]
        wa, wb, wc, wd = splat(scales[a]), splat(scales[b]), splat(scales[c]), splat(scales[d])
        for column in range(0, sums.shape[1], LANES):
            summed = load(sums, at, column) + wa * load(codes, a, column)
            summed += wb * load(codes, b, column)
            summed += wc * load(codes, c, column)
            store(sums, at, column, summed + wd * load(codes, d, column))
    for word in words[fours:]:
        scale = splat(scales[word])
        for column in range(0, sums.shape[1], LANES):
            store(sums, at, column, load(sums, at, column) + scale * load(codes, word, column))
    for word in words:
        change = _change_of(lexicon, word)
        for column in range(0, sums.shape[1] if change else 0, LANES):
            store(sums, at, column, load(sums, at, column) + load(lexicon.changes, change, column))


@inline
def dot_four(matrix: np.ndarray, rows: Four, vectors: np.ndarray, at: int) -> tuple[float, ...]:
    """The products of four rows with `vectors[at]`, which is loaded once for them all."""
    a = b = c = d = splat(0)
    for column in range(0, vectors.shape[1], LANES):
        vector = load(vectors, at, column)
        a += vector * load(matrix, rows[0], column)
        b += vector * load(matrix, rows[1], column)
        c += vector * load(matrix, rows[2], column)
        d += vector * load(matrix, rows[3], column)
    return total(a), total(b), total(c), total(d)


@inline
def four_from(first: int, end: int) -> Four:
    """Four numbers from `first` on, repeating the last one before `end` if need be."""
    return first, min(first + 1, end - 1), min(first + 2, end - 1), min(first + 3, end - 1)


@inline
def forward(matrix: np.ndarray, sums: np.ndarray, bag: int, scores: np.ndarray, at: int) -> None:
    """Add `matrix @ sums[bag]` to `scores[at]`, where `matrix` is one slot's (classes, width)."""
    for first in range(0, len(matrix), 4):
        products = dot_four(matrix, four_from(first, len(matrix)), sums, bag)
        for i in range(4):
            scores[at, first + i] += products[i]


@inline
def add_word_products(
    lexicon: Lexicon,
    words: np.ndarray,
    vector: np.ndarray,
    places: np.ndarray,
    origin: int,
    out: np.ndarray,
) -> None:
    """Add each word's vector times `vector[0]` to `out[origin + place]`."""
    for first in range(0, len(words), 4):
        a, b, c, d = four_from(first, len(words))
        products = dot_four(lexicon.codes, (words[a], words[b], words[c], words[d]), vector, 0)
        for i in range(first, min(first + 4, len(words))):
            out[origin + places[i]] += products[i - first] * lexicon.scales[words[i]]
            change = _change_of(lexicon, words[i])
            if change:
                out[origin + places[i]] += dot_four(
                    lexicon.changes, (change, change, change, change), vector, 0
                )[0]


@inline
def squared_length(vectors: np.ndarray, row: int) -> float:
    squares = splat(0)
    for column in range(0, vectors.shape[1], LANES):
        squares += load(vectors, row, column) * load(vectors, row, column)
    return total(squares)


@inline
def step_row(
    table: Table, row: int, slope: float, along: np.ndarray, at: int, length: float
) -> None:
    """Descend the gradient `slope * along[at]`. `length` is the squared length of `along[at]`."""
    rate = row_rate(table, row, slope * slope * length)
    keep, step = splat(1 - rate * table.l2), splat(rate * slope)
    for column in range(0, along.shape[1], LANES):
        moved = keep * load(table.values, row, column) - step * load(along, at, column)
        store(table.values, row, column, moved)


@inline
def add_pull(
    matrix: np.ndarray, labels: np.ndarray, gradient: np.ndarray, pull: np.ndarray
) -> None:
    """Add one slot's part of ∂loss/∂e = Σ_y ∂loss/∂s_y T_y · f to `pull[0]` (section 4)."""
    for column in range(0, pull.shape[1], LANES):
        summed = load(pull, 0, column)
        for label in labels:
            summed += splat(gradient[0, label]) * load(matrix, label, column)
        store(pull, 0, column, summed)
