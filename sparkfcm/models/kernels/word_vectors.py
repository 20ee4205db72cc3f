"""Word vectors as the kernels read them: a byte a dimension, plus what fine-tuning added."""

from typing import NamedTuple

import numpy as np

from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, load, prefetch, splat, store, total
from sparkfcm.primitives.lists import gather
from sparkfcm.vectors.table import Vectors

Four = tuple[int, int, int, int]


class EmbeddingTable(NamedTuple):
    """Word `w` has the vector `codes[w] * scales[w] + changes[change_of[w]]`."""

    codes: np.ndarray  # int8 (words, dimensions)
    scales: np.ndarray  # (words,)
    change_of: np.ndarray  # (words,): 0 for a word that is not fine-tuned; empty if none is
    changes: np.ndarray  # (tuned words + 1, dimensions)

    def take(self, words: np.ndarray) -> "EmbeddingTable":
        """A table of just these words, which lie close together in memory."""
        codes = np.empty((len(words), self.codes.shape[1]), np.int8)
        change_of = gather(self.change_of, words) if len(self.change_of) else self.change_of
        taken = EmbeddingTable(codes, np.empty(len(words), np.float32), change_of, self.changes)
        _copy_vectors(self, words, taken)
        return taken


def make_embeddings(
    vectors: Vectors, tuned_words: np.ndarray, changes: np.ndarray
) -> EmbeddingTable:
    """`changes[i + 1]` is what fine-tuning added to the vector of `tuned_words[i]`."""
    change_of = np.zeros(len(vectors.scales) if len(tuned_words) else 0, np.int32)
    change_of[tuned_words] = np.arange(1, len(tuned_words) + 1)
    return EmbeddingTable(vectors.codes, vectors.scales, change_of, changes)


@kernel
def _copy_vectors(embeddings: EmbeddingTable, words: np.ndarray, taken: EmbeddingTable) -> None:
    """Unlike NumPy's `take`, this waits for many rows of a mapped file at once."""
    for i, word in enumerate(words):
        prefetch_vector(embeddings, words[min(i + 12, len(words) - 1)])
        source, target, taken.scales[i] = (
            embeddings.codes[word],
            taken.codes[i],
            embeddings.scales[word],
        )
        for column in range(len(source)):
            target[column] = source[column]


@inline
def _change_of(embeddings: EmbeddingTable, word: int) -> int:
    return embeddings.change_of[word] if len(embeddings.change_of) else 0


@inline
def prefetch_vector(embeddings: EmbeddingTable, word: int) -> None:
    """Start to fetch a word's vector from memory."""
    prefetch(embeddings.scales, word, 0)
    for column in range(0, embeddings.codes.shape[1] + 3 * LANES, 4 * LANES):
        prefetch(embeddings.codes, word, column)


@inline
def sum_vectors(embeddings: EmbeddingTable, words: np.ndarray, sums: np.ndarray, at: int) -> None:
    """Set `sums[at]` to the sum of some words' vectors."""
    for column in range(0, sums.shape[1], LANES):
        store(sums, at, column, splat(0))
    codes, scales, fours = embeddings.codes, embeddings.scales, len(words) // 4 * 4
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
        change = _change_of(embeddings, word)
        for column in range(0, sums.shape[1] if change else 0, LANES):
            store(
                sums, at, column, load(sums, at, column) + load(embeddings.changes, change, column)
            )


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
def add_word_products(
    embeddings: EmbeddingTable,
    words: np.ndarray,
    vector: np.ndarray,
    places: np.ndarray,
    origin: int,
    out: np.ndarray,
) -> None:
    """Add each word's vector times `vector[0]` to `out[origin + place]`."""
    for first in range(0, len(words), 4):
        a, b, c, d = four_from(first, len(words))
        products = dot_four(embeddings.codes, (words[a], words[b], words[c], words[d]), vector, 0)
        for i in range(first, min(first + 4, len(words))):
            out[origin + places[i]] += products[i - first] * embeddings.scales[words[i]]
            change = _change_of(embeddings, words[i])
            if change:
                out[origin + places[i]] += dot_four(
                    embeddings.changes, (change, change, change, change), vector, 0
                )[0]
