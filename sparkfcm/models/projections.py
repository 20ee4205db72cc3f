"""FCM's term at extraction time.

A bag of words in a role, between two types, adds one vector of label scores: its projection. A
block's bags are sorted by role and types, so that the role's four conjunctions are folded into one
matrix once, and that matrix stays in the processor's cache. Bags of one word often recur, and are
projected once.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.models.conjunction import VARIANTS, Bags, Types, slot_key
from sparkfcm.models.terms import embedding, linear
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.primitives.hashing import mix, top_bits
from sparkfcm.primitives.index import KEY, ROW, empty_index, find_slot
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, aligned_empty, load, prefetch, splat, store

MEMO_BITS = 16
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
    group: np.ndarray


def add_projections(
    term: Embedding, bags: Bags, words: np.ndarray, types: Types, scores: np.ndarray
) -> None:
    """Add the term to `scores`. `words[start:end]` are a bag's rows in the lexicon."""
    count, width = len(bags.roles), term.weights.shape[1]
    job_of_bag, bag, candidate = np.empty((3, count), np.int32)
    jobs = Jobs(bag, candidate, np.empty(count, np.uint16))
    memo, groups = np.zeros((2**MEMO_BITS, 2), np.int64), empty_index(_MAX_GROUPS)
    count = _list_jobs(term, bags, words, types, memo, groups, jobs, job_of_bag)

    order, projections = (
        np.argsort(jobs.group[:count], kind="stable"),
        aligned_empty(count + 1, scores.shape[1]),
    )
    jobs = Jobs(*(field[order] for field in jobs))
    _project(term, bags, words, types, jobs, aligned_empty(term.classes + 1, width), projections)
    projections[count] = 0
    row_of_job = np.full(count + 1, count, np.int32)
    row_of_job[order] = np.arange(count)
    _add_up(bags.offsets, row_of_job[job_of_bag], projections, scores)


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
    return role + mix(types.first[c], types.second[c]) * (role & 1)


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
            if term.slots[find_slot(term.slots, slot_key(role, 0, 0, 0)), ROW] == 0:
                job_of_bag[bag] = -1  # the last row of the projections, which is zeros
                continue
            kind = _kind(role, types, c)
            if bags.ends[bag] == bags.starts[bag] + 1:
                key = mix(kind, words[bags.starts[bag]], 1)
                place = top_bits(key, 32) & len(memo) - 1
                if memo[place, KEY] == key:
                    job_of_bag[bag] = memo[place, ROW]
                    continue
                memo[place, KEY], memo[place, ROW] = key, count
            slot = find_slot(groups, kind)
            if groups[slot, ROW] == 0 and known_groups < _MAX_GROUPS:
                known_groups += 1
                groups[slot, KEY], groups[slot, ROW] = kind, known_groups
            jobs.bag[count], jobs.candidate[count], jobs.group[count] = bag, c, groups[slot, ROW]
            job_of_bag[bag] = count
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


@kernel
def _project(
    term: Embedding,
    bags: Bags,
    words: np.ndarray,
    types: Types,
    jobs: Jobs,
    work: np.ndarray,
    projections: np.ndarray,
) -> None:
    """`work` holds the folded matrix, and then a bag's vector."""
    folded, matrix = 0, work[: term.classes]
    for job, bag in enumerate(jobs.bag):
        role, c = bags.roles[bag], jobs.candidate[job]
        if job == 0 or _kind(role, types, c) != folded:
            folded = _kind(role, types, c)
            _fold(term, role, types.first[c], types.second[c], matrix)
        soon = jobs.bag[min(job + 2, len(jobs.bag) - 1)]
        for word in words[bags.starts[soon] : bags.ends[soon]]:
            for column in range(0, work.shape[1], 64):
                prefetch(term.lexicon.codes, word, column)
        for column in range(0, projections.shape[1], LANES):
            store(projections, job, column, splat(0))
        embedding.sum_vectors(
            term.lexicon, words[bags.starts[bag] : bags.ends[bag]], work, term.classes
        )
        embedding.forward(matrix, work, term.classes, projections, job)


@kernel
def _add_up(
    offsets: np.ndarray, rows: np.ndarray, projections: np.ndarray, scores: np.ndarray
) -> None:
    for c in range(len(scores)):
        linear.forward(projections, rows[offsets[c] : offsets[c + 1]], 1.0, scores, c)
