"""FCM's term at extraction time.

A bag of words in a role, between two types, adds one vector of label scores: its projection. A
block's bags are sorted by role and types, so that the role's four conjunctions are folded into one
matrix once, and that matrix stays in the processor's cache. Bags of one word often recur, and are
projected once.
"""

from typing import Any, NamedTuple

import numpy as np

from sparkfcm.models.conjunction import Bags, Types, slot_key
from sparkfcm.models.terms import embedding, linear
from sparkfcm.models.terms.embedding import Lexicon
from sparkfcm.primitives.hashing import mix, top_bits
from sparkfcm.primitives.index import KEY, ROW, empty_index, find_slot
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import LANES, aligned_zeros, load, prefetch, store
from sparkfcm.primitives.products import multiply_four

MEMO_BITS = 14
_USUAL_GROUPS = 4096

# A job is a row of these: a bag to project. A group is a row of the next three.
START, END, GROUP, PLACE = range(4)
ROLE, FIRST_TYPE, SECOND_TYPE = range(3)


class Embedding(NamedTuple):
    """A trained embedding term."""

    slots: np.ndarray  # an index of keys
    weights: np.ndarray
    lexicon: Lexicon
    classes: int


class Plan(NamedTuple):
    """What a block needs projected. Job 0 and group 0 stand for roles that have no weights."""

    jobs: np.ndarray
    groups: np.ndarray
    job_of_bag: np.ndarray


class Projections(NamedTuple):
    """Bag `b` adds `values[rows[b]]` to its candidate's scores."""

    values: np.ndarray
    rows: np.ndarray


class Work(NamedTuple):
    matrix: np.ndarray  # folded, with rows of zeros up to a multiple of four
    vectors: np.ndarray  # four bags' sums
    tile: np.ndarray


def add_projections(
    term: Embedding, bags: Bags, words: np.ndarray, types: Types, scores: np.ndarray
) -> Projections:
    """Add the term to `scores`. `words[start:end]` are a bag's rows in the lexicon."""
    plan = _plan(term, bags, words, types)
    ordered = np.empty_like(plan.jobs)
    _sort_by_group(plan, np.zeros(len(plan.groups) + 1, np.int32), ordered)

    width = term.weights.shape[1]
    matrix = aligned_zeros(-(-term.classes // 4) * 4, width)
    work = Work(matrix, aligned_zeros(4, width), aligned_zeros(1, LANES))
    projections = Projections(aligned_zeros(len(ordered), scores.shape[1]), plan.job_of_bag)
    _project(term, ordered, plan.groups, words, work, projections.values)
    _add_up(bags.offsets, projections, scores)
    return projections


@inline
def find_slots(term: Embedding, role: int, first: int, second: int) -> tuple[int, int, int, int]:
    """The first row of each of a role's four conjunctions. Row 0 starts a slot of zeros."""
    slots = term.slots
    return (
        slots[find_slot(slots, slot_key(role, 0, first, second)), ROW] * term.classes,
        slots[find_slot(slots, slot_key(role, 1, first, second)), ROW] * term.classes,
        slots[find_slot(slots, slot_key(role, 2, first, second)), ROW] * term.classes,
        slots[find_slot(slots, slot_key(role, 3, first, second)), ROW] * term.classes,
    )


@inline
def load_folded(term: Embedding, slots: tuple[int, ...], label: int, column: int) -> Any:
    """Some lanes of the sum of a role's conjunctions."""
    weights = term.weights
    folded = load(weights, slots[0] + label, column)
    if slots[1] | slots[2]:
        folded += load(weights, slots[1] + label, column) + load(weights, slots[2] + label, column)
        folded += load(weights, slots[3] + label, column)
    return folded


def _plan(term: Embedding, bags: Bags, words: np.ndarray, types: Types) -> Plan:
    count, room = len(bags.roles), _USUAL_GROUPS
    while True:
        groups = np.empty((room, 3), np.int64)
        plan = Plan(np.empty((count + 1, 4), np.int32), groups, np.empty(count, np.int32))
        memo = np.zeros((2**MEMO_BITS, 2), np.int64)
        jobs, used = _list_jobs(term, bags, words, types, memo, empty_index(room), plan)
        if used < room:
            return Plan(plan.jobs[:jobs], groups[:used], plan.job_of_bag)
        room *= 8


@kernel
def _list_jobs(
    term: Embedding,
    bags: Bags,
    words: np.ndarray,
    types: Types,
    memo: np.ndarray,
    index: np.ndarray,
    plan: Plan,
) -> tuple[int, int]:
    """Returns the numbers of jobs and of groups. It gives up when `plan.groups` is full.

    `memo` forgets a job when another takes its place, which only costs the work again.
    """
    jobs, groups = 1, 1
    for c in range(len(bags.offsets) - 1):
        first, second = types.first[c], types.second[c]
        both = mix(first, second)
        for bag in range(bags.offsets[c], bags.offsets[c + 1]):
            role, start, end = bags.roles[bag], bags.starts[bag], bags.ends[bag]
            kind = role ^ both * (role & 1)
            key = mix(kind, words[start] if end == start + 1 else -1 - bag)
            place = top_bits(key, 32) & len(memo) - 1
            if memo[place, KEY] != key:
                memo[place, KEY], memo[place, ROW] = key, 0
                slot = find_slot(index, kind)
                if (
                    index[slot, ROW] == 0
                    and term.slots[find_slot(term.slots, slot_key(role, 0, 0, 0)), ROW]
                ):
                    if groups == len(plan.groups):
                        return jobs, groups
                    index[slot, KEY], index[slot, ROW] = kind, groups
                    group = plan.groups[groups]
                    group[ROLE], group[FIRST_TYPE], group[SECOND_TYPE] = role, first, second
                    groups += 1
                if index[slot, ROW]:
                    job = plan.jobs[jobs]
                    job[START], job[END], job[GROUP] = start, end, index[slot, ROW]
                    memo[place, ROW] = jobs
                    jobs += 1
            plan.job_of_bag[bag] = memo[place, ROW]
    return jobs, groups


@kernel
def _sort_by_group(plan: Plan, starts: np.ndarray, ordered: np.ndarray) -> None:
    """A counting sort, after which `plan.job_of_bag` refers to the ordered jobs."""
    jobs = plan.jobs
    jobs[0, :] = 0
    for job in range(len(jobs)):
        starts[jobs[job, GROUP] + 1] += 1
    for group in range(1, len(starts)):
        starts[group] += starts[group - 1]
    for job in range(len(jobs)):
        place = jobs[job, PLACE] = starts[jobs[job, GROUP]]
        starts[jobs[job, GROUP]] += 1
        for field in range(4):
            ordered[place, field] = jobs[job, field]
    for bag, job in enumerate(plan.job_of_bag):
        plan.job_of_bag[bag] = jobs[job, PLACE]


@inline
def _fold(term: Embedding, group: np.ndarray, matrix: np.ndarray) -> None:
    slots = find_slots(term, group[ROLE], group[FIRST_TYPE], group[SECOND_TYPE])
    for label in range(term.classes):
        for column in range(0, matrix.shape[1], LANES):
            store(matrix, label, column, load_folded(term, slots, label, column))


@inline
def _expect_words(lexicon: Lexicon, jobs: np.ndarray, job: int, words: np.ndarray) -> None:
    """Jobs jump about in the block, so ask early for one's words and for a nearer one's vectors."""
    prefetch(words, jobs[min(job + 12, len(jobs) - 1), START], 0)
    soon = min(job + 4, len(jobs) - 1)
    embedding.expect_vectors(lexicon, words[jobs[soon, START] : jobs[soon, END]])


@kernel
def _project(
    term: Embedding,
    jobs: np.ndarray,
    groups: np.ndarray,
    words: np.ndarray,
    work: Work,
    projections: np.ndarray,
) -> None:
    first = 1
    while first < len(jobs):
        group, job = jobs[first, GROUP], first
        if group != jobs[first - 1, GROUP]:
            _fold(term, groups[group], work.matrix)
        while job < min(first + 4, len(jobs)) and jobs[job, GROUP] == group:
            _expect_words(term.lexicon, jobs, job, words)
            bag = words[jobs[job, START] : jobs[job, END]]
            embedding.sum_vectors(term.lexicon, bag, work.vectors, job - first)
            job += 1
        multiply_four(work.matrix, work.vectors, work.tile, projections[first:job])
        first = job


@kernel
def _add_up(offsets: np.ndarray, projections: Projections, scores: np.ndarray) -> None:
    for c in range(len(scores)):
        soon = min(c + 4, len(scores) - 1)
        for row in projections.rows[offsets[soon] : offsets[soon + 1]]:
            for column in range(0, scores.shape[1], LANES):
                prefetch(projections.values, row, column)
        rows = projections.rows[offsets[c] : offsets[c + 1]]
        linear.forward(projections.values, rows, 1.0, scores, c)
