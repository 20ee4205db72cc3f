"""FCM's term at extraction time.

A bag of words in a role, between two types, adds one vector of label scores: its projection. A
block's bags are sorted by role and types, so that the role's four conjunctions are folded into one
matrix once, and that matrix stays in the processor's cache. Equal bags, which are common, are
projected once.
"""

from typing import Any, NamedTuple

import numpy as np

from sparkfcm.models.conjunction import VARIANTS, Bags, Types, slot_key
from sparkfcm.models.terms import embedding, linear
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.primitives.hashing import hash_run, mix, top_bits
from sparkfcm.primitives.index import KEY, ROW, empty_index, find_slot
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, prefetch, splat, store, totals
from sparkfcm.primitives.lists import gather

MEMO_BITS = 14
_MAX_GROUPS = 2**14 - 1


class Embedding(NamedTuple):
    """A trained embedding term."""

    slots: np.ndarray  # an index of keys
    weights: np.ndarray
    lexicon: Lexicon
    classes: int


class Jobs(NamedTuple):
    """The bags to project, each with its candidate and its group of like bags."""

    bag: np.ndarray
    candidate: np.ndarray
    kind: np.ndarray
    group: np.ndarray  # a small number for the kind, by which sorting is quick


class Projections(NamedTuple):
    """Bag `b` adds `values[rows[b]]` to its candidate's scores."""

    values: np.ndarray
    rows: np.ndarray


class Work(NamedTuple):
    matrix: np.ndarray  # folded, with rows of zeros up to a multiple of four
    vectors: np.ndarray  # four bags' sums
    tile: np.ndarray  # their products with four rows


def add_projections(
    term: Embedding, bags: Bags, words: np.ndarray, types: Types, scores: np.ndarray
) -> Projections:
    """Add the term to `scores`. `words[start:end]` are a bag's rows in the lexicon."""
    count, width = len(bags.roles), term.weights.shape[1]
    job_of_bag, bag, candidate = np.empty((3, count), np.int32)
    jobs = Jobs(bag, candidate, np.empty(count, np.int64), np.empty(count, np.uint16))
    memo, groups = np.zeros((2**MEMO_BITS, 2), np.int64), empty_index(_MAX_GROUPS)
    count = _list_jobs(term, bags, words, types, memo, groups, jobs, job_of_bag)

    order, projections = (
        np.argsort(jobs.group[:count], kind="stable"),
        aligned_zeros(count + 1, scores.shape[1]),
    )
    jobs = Jobs(*(field[order] for field in jobs))
    work = Work(
        aligned_zeros(-(-term.classes // 4) * 4, width),
        aligned_zeros(4, width),
        aligned_zeros(1, LANES),
    )
    _project(term, bags, words, types, jobs, work, projections)
    row_of_job = np.full(count + 1, count, np.int32)
    row_of_job[order] = np.arange(count)
    row_of_bag = gather(row_of_job, job_of_bag)
    _add_up(bags.offsets, row_of_bag, projections, scores)
    return Projections(projections, row_of_bag)


@inline
def find_slots(term: Embedding, role: int, first: int, second: int, rows: np.ndarray) -> int:
    """Write the first row of each of a role's conjunctions that has weights. Returns how many."""
    count = 0
    for variant in range(VARIANTS if role & 1 else 1):
        slot = term.slots[find_slot(term.slots, slot_key(role, variant, first, second)), ROW]
        rows[count] = slot * term.classes
        count += slot != 0
    return count


@inline
def _kind(role: int, types: Types, c: int) -> int:
    """Bags of one kind meet the same matrix."""
    return role ^ mix(types.first[c], types.second[c]) * (role & 1)


@kernel
def _list_jobs(
    term: Embedding,
    bags: Bags,
    words: np.ndarray,
    types: Types,
    memo: np.ndarray,
    groups: np.ndarray,
    jobs: Jobs,
    job_of_bag: np.ndarray,
) -> int:
    """`memo` forgets a job when another takes its place, which only costs the work again."""
    count, known_groups = 0, 0
    for c in range(len(bags.offsets) - 1):
        for bag in range(bags.offsets[c], bags.offsets[c + 1]):
            role = bags.roles[bag]
            kind = _kind(role, types, c)
            key = mix(kind, hash_run(words, bags.starts[bag], bags.ends[bag]))
            place = top_bits(key, 32) & len(memo) - 1
            if memo[place, KEY] == key:
                job_of_bag[bag] = memo[place, ROW]
                continue
            memo[place, KEY] = key
            if term.slots[find_slot(term.slots, slot_key(role, 0, 0, 0)), ROW] == 0:
                job_of_bag[bag] = memo[place, ROW] = -1  # the last projection, which is zeros
                continue
            slot = find_slot(groups, kind)
            if groups[slot, ROW] == 0 and known_groups < _MAX_GROUPS:
                known_groups += 1
                groups[slot, KEY], groups[slot, ROW] = kind, known_groups
            jobs.bag[count], jobs.candidate[count], jobs.group[count] = bag, c, groups[slot, ROW]
            jobs.kind[count] = kind
            job_of_bag[bag] = memo[place, ROW] = count
            count += 1
    return count


@inline
def _fold(term: Embedding, role: int, first: int, second: int, matrix: np.ndarray) -> None:
    """Add up the matrices of a role's conjunctions with two types. Slot 0 is all zeros."""
    slots = term.slots
    a = slots[find_slot(slots, slot_key(role, 0, first, second)), ROW] * term.classes
    b = slots[find_slot(slots, slot_key(role, 1, first, second)), ROW] * term.classes
    c = slots[find_slot(slots, slot_key(role, 2, first, second)), ROW] * term.classes
    d = slots[find_slot(slots, slot_key(role, 3, first, second)), ROW] * term.classes
    for y in range(term.classes):
        for column in range(0, matrix.shape[1], LANES):
            folded = load(term.weights, a + y, column) + load(term.weights, b + y, column)
            folded += load(term.weights, c + y, column) + load(term.weights, d + y, column)
            store(matrix, y, column, folded)


@inline
def _add_products(sums: Any, weights: Any, vectors: Any) -> Any:
    a, b, c, d = sums
    return (
        a + vectors * weights[0],
        b + vectors * weights[1],
        c + vectors * weights[2],
        d + vectors * weights[3],
    )


@inline
def _multiply(work: Work, projections: np.ndarray, first_job: int, count: int) -> None:
    """Project `count` vectors, four labels by four vectors at a time: all sixteen in registers."""
    matrix, vectors, zeros = work.matrix, work.vectors, (splat(0), splat(0), splat(0), splat(0))
    for y in range(0, len(matrix), 4):
        a = b = c = d = zeros
        for column in range(0, matrix.shape[1], LANES):
            weights = (
                load(matrix, y, column),
                load(matrix, y + 1, column),
                load(matrix, y + 2, column),
                load(matrix, y + 3, column),
            )
            a = _add_products(a, weights, load(vectors, 0, column))
            b = _add_products(b, weights, load(vectors, 1, column))
            c = _add_products(c, weights, load(vectors, 2, column))
            d = _add_products(d, weights, load(vectors, 3, column))
        store(work.tile, 0, 0, totals((a, b, c, d)))
        for job in range(count):
            for label in range(4):
                projections[first_job + job, y + label] = work.tile[0, 4 * job + label]


@kernel
def _project(
    term: Embedding,
    bags: Bags,
    words: np.ndarray,
    types: Types,
    jobs: Jobs,
    work: Work,
    projections: np.ndarray,
) -> None:
    start = 0
    while start < len(jobs.bag):
        role, c = bags.roles[jobs.bag[start]], jobs.candidate[start]
        if start == 0 or jobs.kind[start] != jobs.kind[start - 1]:
            _fold(term, role, types.first[c], types.second[c], work.matrix)
        end = start
        while end < min(start + 4, len(jobs.bag)) and jobs.kind[end] == jobs.kind[start]:
            bag = jobs.bag[end]
            embedding.sum_vectors(
                term.lexicon, words[bags.starts[bag] : bags.ends[bag]], work.vectors, end - start
            )
            end += 1
        for bag in jobs.bag[end : end + 4]:
            for word in words[bags.starts[bag] : bags.ends[bag]]:
                for column in range(0, work.matrix.shape[1], 64):
                    prefetch(term.lexicon.codes, word, column)
        _multiply(work, projections, start, end - start)
        start = end


@kernel
def _add_up(
    offsets: np.ndarray, rows: np.ndarray, projections: np.ndarray, scores: np.ndarray
) -> None:
    for c in range(len(scores)):
        linear.forward(projections, rows[offsets[c] : offsets[c + 1]], 1.0, scores, c)
