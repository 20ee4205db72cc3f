"""FCM's term, equation 2 of Gormley, Yu and Dredze: score(y) = Σ_i T_y ⊙ (f_i ⊗ e_i).

The outer product is never built. The words that share a role form a bag; their vectors are added
up, and the sum meets one row of T per label for each feature that the role gives. Such a feature
is a slot, and row `slot * classes + y` of the table is T_y's row for it.

Training runs `forward`, `step_row` and `add_vector_gradient` on one example. Scoring runs
`add_projections` on a block of candidates.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from sparkfcm.features.columns import Bags, Column
from sparkfcm.models.kernels.adagrad import WeightTable, row_rate
from sparkfcm.models.kernels.conjunction import Types, all_variants, conjoin
from sparkfcm.models.kernels.margins import add_rows
from sparkfcm.models.kernels.word_vectors import (
    EmbeddingTable,
    dot_four,
    four_from,
    prefetch_vector,
    sum_vectors,
)
from sparkfcm.models.labels import NOTHING
from sparkfcm.primitives.distinct import find_distinct
from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import (
    LANES,
    aligned_zeros,
    load,
    padded,
    prefetch,
    splat,
    store,
    total,
)
from sparkfcm.primitives.lists import gather, sort_by
from sparkfcm.primitives.products import multiply_four

NEGLIGIBLE = 2e-3
"""A label whose gradient is smaller is not worth the update. Soon that is most labels."""


@inline
def forward(matrix: np.ndarray, sums: np.ndarray, bag: int, scores: np.ndarray, at: int) -> None:
    """Add `matrix @ sums[bag]` to `scores[at]`, where `matrix` is one slot's (classes, width)."""
    for first in range(0, len(matrix), 4):
        products = dot_four(matrix, four_from(first, len(matrix)), sums, bag)
        for i in range(4):
            scores[at, first + i] += products[i]


@inline
def squared_length(vectors: np.ndarray, row: int) -> float:
    squares = splat(0)
    for column in range(0, vectors.shape[1], LANES):
        squares += load(vectors, row, column) * load(vectors, row, column)
    return total(squares)


@inline
def step_row(
    table: WeightTable, row: int, slope: float, along: np.ndarray, at: int, length: float
) -> None:
    """Descend the gradient `slope * along[at]`. `length` is the squared length of `along[at]`."""
    rate = row_rate(table, row, slope * slope * length)
    keep, step = splat(1 - rate * table.l2), splat(rate * slope)
    for column in range(0, along.shape[1], LANES):
        moved = keep * load(table.values, row, column) - step * load(along, at, column)
        store(table.values, row, column, moved)


@inline
def add_vector_gradient(
    matrix: np.ndarray, labels: np.ndarray, gradient: np.ndarray, bag_gradient: np.ndarray
) -> None:
    """Add one slot's part of ∂loss/∂e = Σ_y ∂loss/∂s_y T_y · f to `bag_gradient[0]` (section 4)."""
    for column in range(0, bag_gradient.shape[1], LANES):
        summed = load(bag_gradient, 0, column)
        for label in labels:
            summed += splat(gradient[0, label]) * load(matrix, label, column)
        store(bag_gradient, 0, column, summed)


class FoldedWeights:
    """`matrices[slot]` has a row of margins per label, and zeros up to a multiple of four.

    A typed role has four slots, whose matrices add up: untyped, with the first mention's type,
    with the second's, and with both. To save scoring from adding all four, the first use of a
    first-type slot adds the untyped matrix to it in place, and the first use of a both-types slot
    adds the other three. Then at most two are left to add.
    """

    def __init__(self, arrays: Mapping[str, np.ndarray], classes: int) -> None:
        keys, width = arrays["slot_keys"], arrays["embedding"].shape[1]
        stored, rows = arrays["embedding"].reshape(-1, classes, width), -(-(classes - 1) // 4) * 4
        self.matrices = aligned_zeros(len(stored) * rows, width).reshape(-1, rows, width)
        np.subtract(stored[:, 1:], stored[:, NOTHING, None], out=self.matrices[:, : classes - 1])
        self._slots, self._folded = build_index(keys), np.zeros(len(stored), np.bool_)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """For each role's row of keys, the two slots whose matrices add up to its weights."""
        slots = look_up(self._slots, all_variants(keys))
        pairs = np.empty((len(slots), 2), np.int32)
        _fold(self.matrices, self._folded, slots, pairs)
        return pairs


@inline
def _add_matrices(one: np.ndarray, other: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(out)):
        for column in range(0, out.shape[1], LANES):
            store(out, row, column, load(one, row, column) + load(other, row, column))


@kernel
def _fold(matrices: np.ndarray, folded: np.ndarray, slots: np.ndarray, pairs: np.ndarray) -> None:
    for i in range(len(slots)):
        role, first, second, both = slots[i, 0], slots[i, 1], slots[i, 2], slots[i, 3]
        if first and not folded[first]:
            _add_matrices(matrices[first], matrices[role], matrices[first])
        base = first or role
        if both and not folded[both]:
            _add_matrices(matrices[both], matrices[base], matrices[both])
            _add_matrices(matrices[both], matrices[second], matrices[both])
        folded[first] = folded[both] = True
        pairs[i, 0], pairs[i, 1] = both or base, 0 if both else second


class Projections(NamedTuple):
    """Bag `b` added `values[jobs[b]]`, which came of the two slots `slots[groups[jobs[b]]]`."""

    bags: Bags
    words: np.ndarray  # (entries,): rows of the embeddings
    jobs: np.ndarray  # (bags,)
    groups: np.ndarray  # (jobs,)
    slots: np.ndarray  # (groups, 2)
    values: np.ndarray  # (jobs, padded labels)


class JobQueue(NamedTuple):
    """The jobs in order of group. Each has the words `words[start:end]`."""

    offsets: np.ndarray  # (groups + 1,)
    jobs: np.ndarray  # (jobs,)
    starts: np.ndarray  # (jobs,)
    ends: np.ndarray  # (jobs,)
    words: np.ndarray  # (entries,)


class Buffers(NamedTuple):
    matrix: np.ndarray  # (labels, dimensions): two slots' matrices, added up
    vectors: np.ndarray  # (4, dimensions): four bags' sums
    tile: np.ndarray  # (1, LANES): for `multiply_four`


def add_projections(
    weights: FoldedWeights,
    embeddings: EmbeddingTable,
    column: Column,
    words: np.ndarray,
    types: Types | None,
    sums: np.ndarray,
) -> Projections:
    """Add a column's part of the term to `sums`. `words` are its entries' rows in `embeddings`.

    A bag's projection is its slot's matrix times the sum of its words' vectors. Equal bags are
    projected once, as one job. Jobs with the same role and types form a group, and share a matrix
    while it is in the processor's cache. In an untyped column each word is a bag of its own, since
    most words recur; in a typed one few bags share a matrix, so their words are added up first.
    """
    bags = column.bags() if types else _single_words(column)
    group_keys, job_keys = np.empty((2, len(bags.roles)), np.int64)
    _hash_bags(bags, words, types, group_keys, job_keys)
    jobs = find_distinct(job_keys)
    groups = find_distinct(gather(group_keys, jobs.samples))
    samples = jobs.samples[groups.samples]
    slots = weights.find(conjoin(bags.roles[samples], bags.owners[samples], types))

    offsets, order = sort_by(groups.numbers, len(slots))
    queued = gather(jobs.samples, order)
    starts, ends = gather(bags.offsets, queued), gather(bags.offsets[1:], queued)
    _, rows, width = weights.matrices.shape
    buffers = Buffers(aligned_zeros(rows, width), aligned_zeros(4, width), aligned_zeros(1, LANES))
    values = aligned_zeros(len(order), padded(rows))
    _project(
        weights.matrices,
        slots,
        embeddings,
        JobQueue(offsets, order, starts, ends, words),
        buffers,
        values,
    )
    add_rows(values, jobs.numbers, bags.owners, sums)
    return Projections(bags, words, jobs.numbers, groups.numbers, slots, values)


def _single_words(column: Column) -> Bags:
    return Bags(np.arange(len(column.owners) + 1, dtype=np.int32), column.owners, column.features)


@kernel
def _hash_bags(
    bags: Bags, words: np.ndarray, types: Types | None, group_keys: np.ndarray, job_keys: np.ndarray
) -> None:
    """Hash each bag's role and types, and then those with its word if it has only one."""
    for bag in range(len(job_keys)):
        if types is None:
            group_keys[bag], word = mix(bags.roles[bag]), words[bag]
        else:
            owner, start = bags.owners[bag], bags.offsets[bag]
            group_keys[bag] = mix(bags.roles[bag], types.first[owner], types.second[owner])
            word = words[start] if bags.offsets[bag + 1] == start + 1 else -1 - bag
        job_keys[bag] = mix(group_keys[bag], word)


@inline
def _prefetch_words(embeddings: EmbeddingTable, queue: JobQueue, job: int) -> None:
    """Jobs read memory out of order, so fetch the words 12 jobs ahead, and a vector 4 ahead."""
    last = len(queue.jobs) - 1
    prefetch(queue.words, queue.starts[min(job + 12, last)], 0)
    prefetch_vector(embeddings, queue.words[queue.starts[min(job + 4, last)]])


@kernel
def _project(
    matrices: np.ndarray,
    slots: np.ndarray,
    embeddings: EmbeddingTable,
    queue: JobQueue,
    buffers: Buffers,
    values: np.ndarray,
) -> None:
    for group in range(len(slots)):
        matrix, end = matrices[slots[group, 0]], queue.offsets[group + 1]
        if slots[group, 1]:
            _add_matrices(matrix, matrices[slots[group, 1]], buffers.matrix)
            matrix = buffers.matrix
        elif not slots[group, 0]:
            continue
        for first in range(queue.offsets[group], end, 4):
            last = min(first + 4, end)
            for job in range(first, last):
                _prefetch_words(embeddings, queue, job)
                bag = queue.words[queue.starts[job] : queue.ends[job]]
                sum_vectors(embeddings, bag, buffers.vectors, job - first)
            multiply_four(matrix, buffers.vectors, buffers.tile, values, queue.jobs[first:last])
