"""What a file of word vectors tells about each word beside its meaning.

A model without a tagger leans on these in place of parts of speech. They come from the vectors
and from the order of their words alone, so any language that has vectors has them.
"""

from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.lists import booleans
from sparkfcm.vectors.identity import identify_in_any_case

FUNCTION_WORD = 1
"""The rarity of the commonest words: articles, prepositions, pronouns and the like."""

# The usual cases. Those from 1 to 6 run from "nearly always lower" to "nearly always capitalised".
MOSTLY_CAPITALISED, ACRONYM = 4, 7

_RARITY_RANKS = (150, 600, 3_000, 15_000, 60_000, 250_000)
_CASE_RATIOS = (1 / 8, 1 / 2.5, 1, 2.5, 8)
_BROAD_CLUSTERS, _NARROW_CLUSTERS = 64, 512
_CLUSTERED_WORDS, _ROUNDS, _ROWS_AT_ONCE = 40_000, 8, 20_000


class WordTraits(NamedTuple):
    """Small numbers, one per word. A word without a vector has 0 in each."""

    broad_cluster: np.ndarray
    narrow_cluster: np.ndarray
    rarity: np.ndarray  # from FUNCTION_WORD up
    usual_case: np.ndarray


def find_traits(words: pa.Array, rows: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """The `WordTraits` of each row of `vectors`, shape (4, rows).

    `words[i]` has row `rows[i]`, and frequent words come first. Row 0 belongs to no word.
    """
    traits = np.zeros((len(WordTraits._fields), len(vectors)), np.int16)
    used, first_word = np.unique(rows, return_index=True)
    commonest = vectors[used[np.argsort(first_word)[:_CLUSTERED_WORDS]]].astype(np.float32)
    for field, count in enumerate((_BROAD_CLUSTERS, _NARROW_CLUSTERS)):
        traits[field, 1:] = 1 + _nearest(vectors[1:], _centroids(commonest, count))

    # A word's rank is that of its commonest spelling, whatever the case.
    _, ranks, group = np.unique(identify_in_any_case(words), return_index=True, return_inverse=True)
    traits[2, used] = FUNCTION_WORD + np.searchsorted(_RARITY_RANKS, ranks[group[first_word]] + 1)
    traits[3, used] = _usual_cases(words, group)[group[first_word]]
    return traits


def _usual_cases(words: pa.Array, group: np.ndarray) -> np.ndarray:
    """Compare the ranks of each word's spellings. `group` numbers the words, ignoring case."""

    def best_rank(spelled_so: pa.Array) -> np.ndarray:
        ranks, listed = np.full(group.max() + 1, 3.0 * len(words)), booleans(spelled_so)
        np.minimum.at(ranks, group[listed], np.flatnonzero(listed) + 1)
        return ranks

    lower, title = best_rank(pc.utf8_is_lower(words)), best_rank(pc.utf8_is_title(words))
    upper = best_rank(pc.and_(pc.utf8_is_upper(words), pc.greater(pc.utf8_length(words), 1)))
    cases = 1 + np.searchsorted(_CASE_RATIOS, lower / np.minimum(title, upper))
    return np.where((upper < title) & (upper < lower), ACRONYM, cases)


def _centroids(sample: np.ndarray, count: int) -> np.ndarray:
    """Spherical k-means."""
    from scipy.sparse import csr_array

    sample = _directions(sample)
    centroids = sample[np.random.default_rng(0).permutation(len(sample))[:count]]
    for _ in range(_ROUNDS):
        members = _nearest(sample, centroids), np.arange(len(sample))
        ones = np.ones(len(sample), np.float32)
        centroids = _directions(csr_array((ones, members), (len(centroids), len(sample))) @ sample)
    return centroids


def _nearest(vectors: np.ndarray, centroids: np.ndarray) -> np.ndarray:
    blocks = np.split(vectors, range(_ROWS_AT_ONCE, len(vectors), _ROWS_AT_ONCE))
    return np.concatenate([(block @ centroids.T).argmax(axis=1) for block in blocks])


def _directions(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
