"""FCM's term at extraction time.

A bag of words in a role, between two types, adds one vector to the margins: its projection. Equal
bags are projected once, as one job. Jobs with the same role and types form a group, and share a
matrix while it is in the processor's cache.

Where weights depend on types, a candidate's words are added up first, as few others have its
matrix. Elsewhere each word is a bag of its own, since most words recur.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import Bags, Column
from sparkfcm.models.conjunction import Types, conjoin
from sparkfcm.models.folding import FoldedWeights, add_matrices
from sparkfcm.models.margins import add_rows
from sparkfcm.models.terms import embedding
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.primitives.distinct import find_distinct
from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, padded, prefetch
from sparkfcm.primitives.lists import gather, sort_by
from sparkfcm.primitives.products import multiply_four


class Projections(NamedTuple):
    """Bag `b` added `values[jobs[b]]`, which came of the two slots `slots[groups[jobs[b]]]`."""

    bags: Bags
    words: np.ndarray  # one per entry: its row in the lexicon
    jobs: np.ndarray
    groups: np.ndarray
    slots: np.ndarray
    values: np.ndarray


class Queue(NamedTuple):
    """The jobs in order of group. Each has the words `words[start:end]`."""

    offsets: np.ndarray  # each group's jobs
    jobs: np.ndarray
    starts: np.ndarray
    ends: np.ndarray
    words: np.ndarray


class Work(NamedTuple):
    matrix: np.ndarray
    vectors: np.ndarray  # four bags' sums
    tile: np.ndarray


def add_projections(
    weights: FoldedWeights,
    lexicon: Lexicon,
    column: Column,
    words: np.ndarray,
    types: Types | None,
    sums: np.ndarray,
) -> Projections:
    """Add a column's part of the term to `sums`. `words` are its entries' rows in the lexicon."""
    bags = column.bags() if types else _single_words(column)
    kinds, names = np.empty((2, len(bags.roles)), np.int64)
    _name_bags(bags, words, types, kinds, names)
    jobs = find_distinct(names)
    groups = find_distinct(gather(kinds, jobs.samples))
    samples = jobs.samples[groups.samples]
    slots = weights.find(conjoin(bags.roles[samples], bags.owners[samples], types))

    offsets, order = sort_by(groups.numbers, len(slots))
    queued = gather(jobs.samples, order)
    starts, ends = gather(bags.offsets, queued), gather(bags.offsets[1:], queued)
    _, rows, width = weights.matrices.shape
    work = Work(aligned_zeros(rows, width), aligned_zeros(4, width), aligned_zeros(1, LANES))
    values = aligned_zeros(len(order), padded(rows))
    _project(
        weights.matrices, slots, lexicon, Queue(offsets, order, starts, ends, words), work, values
    )
    add_rows(values, jobs.numbers, bags.owners, sums)
    return Projections(bags, words, jobs.numbers, groups.numbers, slots, values)


def _single_words(column: Column) -> Bags:
    return Bags(np.arange(len(column.owners) + 1, dtype=np.int32), column.owners, column.features)


@kernel
def _name_bags(
    bags: Bags, words: np.ndarray, types: Types | None, kinds: np.ndarray, names: np.ndarray
) -> None:
    """Hash each bag's role and types, and then those with its word if it has only one."""
    for bag in range(len(names)):
        if types is None:
            kinds[bag], word = mix(bags.roles[bag]), words[bag]
        else:
            owner, start = bags.owners[bag], bags.offsets[bag]
            kinds[bag] = mix(bags.roles[bag], types.first[owner], types.second[owner])
            word = words[start] if bags.offsets[bag + 1] == start + 1 else -1 - bag
        names[bag] = mix(kinds[bag], word)


@inline
def _expect_words(lexicon: Lexicon, queue: Queue, job: int) -> None:
    """Jobs jump about in the block, so ask early for one's words and a nearer one's vector."""
    last = len(queue.jobs) - 1
    prefetch(queue.words, queue.starts[min(job + 12, last)], 0)
    embedding.expect_vector(lexicon, queue.words[queue.starts[min(job + 4, last)]])


@kernel
def _project(
    matrices: np.ndarray,
    slots: np.ndarray,
    lexicon: Lexicon,
    queue: Queue,
    work: Work,
    values: np.ndarray,
) -> None:
    for group in range(len(slots)):
        matrix, end = matrices[slots[group, 0]], queue.offsets[group + 1]
        if slots[group, 1]:
            add_matrices(matrix, matrices[slots[group, 1]], work.matrix)
            matrix = work.matrix
        elif not slots[group, 0]:
            continue
        for first in range(queue.offsets[group], end, 4):
            last = min(first + 4, end)
            for job in range(first, last):
                _expect_words(lexicon, queue, job)
                bag = queue.words[queue.starts[job] : queue.ends[job]]
                embedding.sum_vectors(lexicon, bag, work.vectors, job - first)
            multiply_four(matrix, work.vectors, work.tile, values, queue.jobs[first:last])
