"""The inner loop: one AdaGrad step per example, over whichever terms the model has."""

from typing import NamedTuple

import numpy as np

from sparkfcm.models import losses
from sparkfcm.models.conjunction import NEEDS, NEEDS_FIRST, NEEDS_SECOND, VARIANTS
from sparkfcm.models.losses import Target
from sparkfcm.models.terms import embedding, interaction, linear
from sparkfcm.models.terms.embedding import NEGLIGIBLE, Lexicon
from sparkfcm.models.terms.interaction import Factors
from sparkfcm.models.terms.table import Table
from sparkfcm.primitives.hashing import chance, mix, top_bits
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lanes import (
    LANES,
    any_less,
    at_least,
    load,
    loops_are_short,
    prefetch,
    splat,
    store,
)
from sparkfcm.training.shard import Shard

MASK_BITS = 10

_CACHED_ROWS = 64
"""Rows are in order of frequency, and the first never leave the processor's cache."""


class Weights(NamedTuple):
    linear: Table
    interaction: Table
    embedding: Table
    tuning: Table


class Noise(NamedTuple):
    """What is hidden from the model in a step, drawn from the seed and the example's number."""

    seed: int
    dropout: float  # of sparse features
    type_dropout: float
    masks: np.ndarray  # (2**MASK_BITS, width): each drops some dimensions and scales the rest


class Ties(NamedTuple):
    """What a feature learns about a label, its mirror image learns about the other direction."""

    strength: float
    classes: np.ndarray
    features: np.ndarray  # each row's mirror image, or 0
    slots: np.ndarray


class Machine(NamedTuple):
    """A model in training, with room for the example in hand."""

    weights: Weights
    lexicon: Lexicon
    factors: Factors
    hinge: bool
    ties: Ties
    rows: np.ndarray  # the example's features
    sums: np.ndarray  # its bags' vectors
    pull: np.ndarray  # a bag's gradient
    scores: np.ndarray
    target: Target
    gradient: np.ndarray
    mirrored: np.ndarray  # the gradient, with each label's directions swapped
    moving: np.ndarray  # the labels whose gradient is not negligible


@kernel
def score_examples(
    machine: Machine, shard: Shard, chosen: np.ndarray, noise: Noise, scores: np.ndarray
) -> None:
    for at, example in enumerate(chosen):
        _forward(machine, shard, example, noise, 0, scores, at)


@kernel
def take_steps(machine: Machine, shard: Shard, order: np.ndarray, noise: Noise) -> float:
    """Learn from some examples, in order, and return the sum of their losses."""
    loops_are_short()
    loss = 0.0
    for step, example in enumerate(order):
        for i in range(shard.target_offsets[example], shard.target_offsets[example + 1]):
            machine.target.shares[0, shard.target_classes[i]] += shard.target_shares[i]
        hidden = _hidden_types(noise, example) if noise.type_dropout else 0
        used = _forward(machine, shard, example, noise, hidden, machine.scores, 0)
        own_loss, moves = _differentiate(machine, shard.weights[example])
        loss += own_loss
        # Here the processor would otherwise idle, waiting to know whether the step is taken.
        _expect_examples(machine, shard, order[step:])
        if moves:
            _update_features(machine, machine.rows[:used], 1 / (1 - noise.dropout))
            _update_bags(machine, shard, example, noise, hidden)
    return loss


@inline
def _hidden_types(noise: Noise, example: int) -> int:
    seed = mix(noise.seed, example)
    first, second = chance(seed, -1) < noise.type_dropout, chance(seed, -2) < noise.type_dropout
    return NEEDS_FIRST * first | NEEDS_SECOND * second


@inline
def _expect_examples(machine: Machine, shard: Shard, coming: np.ndarray) -> None:
    """Examples come in random order, so fetch ahead: offsets, then entries, then their weights."""
    if len(coming) <= 12:
        return
    far, near, soon, following = coming[12], coming[8], coming[4], coming[1]
    for offsets in (shard.feature_offsets, shard.bag_offsets, shard.target_offsets):
        prefetch(offsets, far, 0)
    prefetch(shard.weights, far, 0)
    prefetch(shard.features, shard.feature_offsets[near], 0)
    prefetch(shard.target_classes, shard.target_offsets[near], 0)
    prefetch(shard.target_shares, shard.target_offsets[near], 0)
    prefetch(shard.word_offsets, shard.bag_offsets[near], 0)

    for i in range(shard.feature_offsets[soon], shard.feature_offsets[soon + 1]):
        _expect_feature(machine.weights, shard.features[i] >> 2)
    if len(shard.words):
        first, end = shard.bag_offsets[following], shard.bag_offsets[following + 1]
        for word in shard.words[shard.word_offsets[first] : shard.word_offsets[end]]:
            embedding.expect_vector(machine.lexicon, word)


@inline
def _expect_feature(weights: Weights, row: int) -> None:
    if row >= _CACHED_ROWS:
        prefetch(weights.linear.values, row, 0)
        prefetch(weights.linear.accumulators, row, 0)
        for column in (0, LANES):
            prefetch(weights.interaction.values, row, column)
            prefetch(weights.interaction.accumulators, row, column)


@inline
def _forward(
    machine: Machine,
    shard: Shard,
    example: int,
    noise: Noise,
    hidden: int,
    scores: np.ndarray,
    at: int,
) -> int:
    """Add to `scores[at]`, without the types in `hidden`. Returns how many features it used."""
    weights, classes, seed = machine.weights, machine.factors.classes, mix(noise.seed, example)
    count, x = 0, 1 / (1 - noise.dropout)
    features = shard.features[shard.feature_offsets[example] : shard.feature_offsets[example + 1]]
    for draw, feature in enumerate(features):
        machine.rows[count] = feature >> 2
        kept = noise.dropout == 0 or chance(seed, draw) >= noise.dropout
        count += kept & (feature & NEEDS & hidden == 0)
    rows = machine.rows[:count]
    if count:
        linear.forward(weights.linear.values, rows, x, scores, at)
        interaction.forward(weights.interaction.values, rows, x, machine.factors, scores, at)

    for b, bag in enumerate(range(shard.bag_offsets[example], shard.bag_offsets[example + 1])):
        words = shard.words[shard.word_offsets[bag] : shard.word_offsets[bag + 1]]
        embedding.sum_vectors(machine.lexicon, words, machine.sums, b)
        _mask(machine.sums, b, noise.masks, mix(seed, b))
        for variant in range(VARIANTS):
            first = shard.slots[bag, variant] * classes
            if first and not variant & hidden:
                embedding.forward(
                    weights.embedding.values[first : first + classes], machine.sums, b, scores, at
                )
    return count


@inline
def _differentiate(machine: Machine, weight: float) -> tuple[float, bool]:
    """Turn the scores and the target into `machine.gradient`, and clear them for the next step.

    Returns the loss, and whether any label moves. Loss and gradient are times `weight`.
    """
    scores, target, gradient, ties = machine.scores, machine.target, machine.gradient, machine.ties
    if machine.hinge:
        loss = losses.hinge(scores, target, gradient)
    else:
        loss = losses.softmax(scores, target, gradient)
    zero = steepest = splat(0)
    for column in range(0, gradient.shape[1], LANES):
        slope = splat(weight) * load(gradient, 0, column)
        steepest = at_least(steepest, at_least(slope, zero - slope))
        store(gradient, 0, column, slope)
        store(scores, 0, column, zero)
        store(target.shares, 0, column, zero)
    for label in range(machine.factors.classes if ties.strength else 0):
        machine.mirrored[0, ties.classes[label]] = ties.strength * gradient[0, label]
    return loss * weight, any_less(splat(NEGLIGIBLE), steepest)


@inline
def _list_moving_labels(machine: Machine) -> int:
    count = 0
    for label in range(machine.factors.classes):
        machine.moving[count] = label
        count += abs(machine.gradient[0, label]) > NEGLIGIBLE
    return count


@inline
def _update_features(machine: Machine, rows: np.ndarray, x: float) -> None:
    linear.update(machine.weights.linear, rows, x, machine.gradient)
    interaction.update(machine.weights.interaction, rows, x, machine.factors, machine.gradient)
    if machine.ties.strength:
        count = 0
        for row in rows:
            rows[count] = machine.ties.features[row]
            count += rows[count] != 0
        linear.update(machine.weights.linear, rows[:count], x, machine.mirrored)


@inline
def _update_bags(machine: Machine, shard: Shard, example: int, noise: Noise, hidden: int) -> None:
    table, classes = machine.weights.embedding, machine.factors.classes
    tunes = len(machine.lexicon.change_of) > 0
    bags = range(shard.bag_offsets[example], shard.bag_offsets[example + 1])
    moving = machine.moving[: _list_moving_labels(machine) if len(bags) else 0]
    for b, bag in enumerate(bags):
        length = embedding.squared_length(machine.sums, b)
        for variant in range(VARIANTS):
            first = shard.slots[bag, variant] * classes
            if first and not variant & hidden:
                if tunes:
                    embedding.add_pull(table.values[first:], moving, machine.gradient, machine.pull)
                mirror = machine.ties.slots[shard.slots[bag, variant]] * classes
                for label in moving:
                    slope, opposite = machine.gradient[0, label], machine.ties.classes[label]
                    embedding.step_row(table, first + label, slope, machine.sums, b, length)
                    if mirror:
                        slope = machine.mirrored[0, opposite]
                        embedding.step_row(table, mirror + opposite, slope, machine.sums, b, length)
        if tunes:
            _mask(machine.pull, 0, noise.masks, mix(mix(noise.seed, example), b))
            _tune_words(machine, shard.words[shard.word_offsets[bag] : shard.word_offsets[bag + 1]])


@inline
def _tune_words(machine: Machine, words: np.ndarray) -> None:
    length = embedding.squared_length(machine.pull, 0)
    for word in words:
        row = machine.lexicon.change_of[word]
        if row:
            embedding.step_row(machine.weights.tuning, row, 1.0, machine.pull, 0, length)
    for column in range(0, machine.pull.shape[1], LANES):
        store(machine.pull, 0, column, splat(0))


@inline
def _mask(vectors: np.ndarray, row: int, masks: np.ndarray, draw: int) -> None:
    mask = top_bits(draw, MASK_BITS)
    for column in range(0, vectors.shape[1], LANES):
        store(vectors, row, column, load(vectors, row, column) * load(masks, mask, column))
