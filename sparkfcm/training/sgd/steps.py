"""The inner loop: one AdaGrad step per example, over whichever terms the model has."""

from typing import NamedTuple

import numpy as np

from sparkfcm.models.kernels import embedding, interaction, linear, losses
from sparkfcm.models.kernels.adagrad import WeightTable
from sparkfcm.models.kernels.conjunction import NEEDS, NEEDS_FIRST, NEEDS_SECOND, VARIANTS
from sparkfcm.models.kernels.embedding import NEGLIGIBLE
from sparkfcm.models.kernels.interaction import Factors
from sparkfcm.models.kernels.losses import Target
from sparkfcm.models.kernels.word_vectors import EmbeddingTable, prefetch_vector, sum_vectors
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
from sparkfcm.training.examples.shard import Shard

MASK_BITS = 10

_CACHED_ROWS = 64
"""Rows are in order of frequency, and the first never leave the processor's cache."""


class Weights(NamedTuple):
    linear: WeightTable
    interaction: WeightTable
    embedding: WeightTable
    tuning: WeightTable


class Noise(NamedTuple):
    """What is hidden from the model in a step, drawn from the seed and the example's number."""

    seed: int
    dropout: float  # of sparse features
    type_dropout: float
    masks: np.ndarray  # (2**MASK_BITS, width): each drops some dimensions and scales the rest


class Ties(NamedTuple):
    """What a feature learns about a label, its mirror image learns about the other direction."""

    strength: float
    classes: np.ndarray  # (classes,): the same label in the other direction
    features: np.ndarray  # (rows,): the same feature with the mentions swapped, or 0
    slots: np.ndarray  # (slots,): likewise


class StepState(NamedTuple):
    """A model in training, with room for the example in hand."""

    weights: Weights
    embeddings: EmbeddingTable
    factors: Factors
    hinge: bool
    ties: Ties
    rows: np.ndarray  # (most features + 1,): the example's features
    sums: np.ndarray  # (most bags, dimensions): each bag's sum of vectors
    bag_gradient: np.ndarray  # (1, dimensions): the gradient of one bag's sum
    scores: np.ndarray  # (1, padded classes), as are the next three
    target: Target
    gradient: np.ndarray
    mirrored: np.ndarray  # the gradient, with each label's directions swapped
    moving: np.ndarray  # (classes,): first, those whose gradient is not negligible


@kernel
def score_examples(
    state: StepState, shard: Shard, chosen: np.ndarray, noise: Noise, scores: np.ndarray
) -> None:
    for at, example in enumerate(chosen):
        _forward(state, shard, example, noise, 0, scores, at)


@kernel
def take_steps(state: StepState, shard: Shard, order: np.ndarray, noise: Noise) -> float:
    """Learn from some examples, in order, and return the sum of their losses."""
    loops_are_short()
    loss = 0.0
    for at, example in enumerate(order):
        for i in range(shard.target_offsets[example], shard.target_offsets[example + 1]):
            state.target.shares[0, shard.target_classes[i]] += shard.target_shares[i]
        hidden = _hidden_types(noise, example) if noise.type_dropout else 0
        used = _forward(state, shard, example, noise, hidden, state.scores, 0)
        own_loss, moves = _differentiate(state, shard.weights[example])
        loss += own_loss
        # Prefetching is free here, while the processor waits for the value of `moves`.
        _prefetch_examples(state, shard, order[at:])
        if moves:
            _update_features(state, state.rows[:used], 1 / (1 - noise.dropout))
            _update_bags(state, shard, example, noise, hidden)
    return loss


@inline
def _hidden_types(noise: Noise, example: int) -> int:
    seed = mix(noise.seed, example)
    first, second = chance(seed, -1) < noise.type_dropout, chance(seed, -2) < noise.type_dropout
    return NEEDS_FIRST * first | NEEDS_SECOND * second


@inline
def _prefetch_examples(state: StepState, shard: Shard, coming: np.ndarray) -> None:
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
        _prefetch_feature(state.weights, shard.features[i] >> 2)
    if len(shard.words):
        first, end = shard.bag_offsets[following], shard.bag_offsets[following + 1]
        for word in shard.words[shard.word_offsets[first] : shard.word_offsets[end]]:
            prefetch_vector(state.embeddings, word)


@inline
def _prefetch_feature(weights: Weights, row: int) -> None:
    if row >= _CACHED_ROWS:
        prefetch(weights.linear.values, row, 0)
        prefetch(weights.linear.accumulators, row, 0)
        for column in (0, LANES):
            prefetch(weights.interaction.values, row, column)
            prefetch(weights.interaction.accumulators, row, column)


@inline
def _forward(
    state: StepState,
    shard: Shard,
    example: int,
    noise: Noise,
    hidden: int,
    scores: np.ndarray,
    at: int,
) -> int:
    """Add to `scores[at]`, without the types in `hidden`. Returns how many features it used."""
    weights, classes, seed = state.weights, state.factors.classes, mix(noise.seed, example)
    count, x = 0, 1 / (1 - noise.dropout)
    features = shard.features[shard.feature_offsets[example] : shard.feature_offsets[example + 1]]
    for draw, feature in enumerate(features):
        state.rows[count] = feature >> 2
        kept = noise.dropout == 0 or chance(seed, draw) >= noise.dropout
        count += kept & (feature & NEEDS & hidden == 0)
    rows = state.rows[:count]
    if count:
        linear.forward(weights.linear.values, rows, x, scores, at)
        interaction.forward(weights.interaction.values, rows, x, state.factors, scores, at)

    for b, bag in enumerate(range(shard.bag_offsets[example], shard.bag_offsets[example + 1])):
        words = shard.words[shard.word_offsets[bag] : shard.word_offsets[bag + 1]]
        sum_vectors(state.embeddings, words, state.sums, b)
        _mask(state.sums, b, noise.masks, mix(seed, b))
        for variant in range(VARIANTS):
            first = shard.slots[bag, variant] * classes
            if first and not variant & hidden:
                embedding.forward(
                    weights.embedding.values[first : first + classes], state.sums, b, scores, at
                )
    return count


@inline
def _differentiate(state: StepState, weight: float) -> tuple[float, bool]:
    """Turn the scores and the target into `state.gradient`, and clear them for the next step.

    Returns the loss, and whether any label moves. Loss and gradient are times `weight`.
    """
    scores, target, gradient, ties = state.scores, state.target, state.gradient, state.ties
    if state.hinge:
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
    for label in range(state.factors.classes if ties.strength else 0):
        state.mirrored[0, ties.classes[label]] = ties.strength * gradient[0, label]
    return loss * weight, any_less(splat(NEGLIGIBLE), steepest)


@inline
def _list_moving_labels(state: StepState) -> int:
    count = 0
    for label in range(state.factors.classes):
        state.moving[count] = label
        count += abs(state.gradient[0, label]) > NEGLIGIBLE
    return count


@inline
def _update_features(state: StepState, rows: np.ndarray, x: float) -> None:
    linear.update(state.weights.linear, rows, x, state.gradient)
    interaction.update(state.weights.interaction, rows, x, state.factors, state.gradient)
    if state.ties.strength:
        count = 0
        for row in rows:
            rows[count] = state.ties.features[row]
            count += rows[count] != 0
        linear.update(state.weights.linear, rows[:count], x, state.mirrored)


@inline
def _update_bags(state: StepState, shard: Shard, example: int, noise: Noise, hidden: int) -> None:
    table, classes = state.weights.embedding, state.factors.classes
    tunes = len(state.embeddings.change_of) > 0
    bags = range(shard.bag_offsets[example], shard.bag_offsets[example + 1])
    moving = state.moving[: _list_moving_labels(state) if len(bags) else 0]
    for b, bag in enumerate(bags):
        length = embedding.squared_length(state.sums, b)
        for variant in range(VARIANTS):
            first = shard.slots[bag, variant] * classes
            if first and not variant & hidden:
                if tunes:
                    embedding.add_vector_gradient(
                        table.values[first:], moving, state.gradient, state.bag_gradient
                    )
                mirror = state.ties.slots[shard.slots[bag, variant]] * classes
                for label in moving:
                    slope, opposite = state.gradient[0, label], state.ties.classes[label]
                    embedding.step_row(table, first + label, slope, state.sums, b, length)
                    if mirror:
                        slope = state.mirrored[0, opposite]
                        embedding.step_row(table, mirror + opposite, slope, state.sums, b, length)
        if tunes:
            _mask(state.bag_gradient, 0, noise.masks, mix(mix(noise.seed, example), b))
            _tune_words(state, shard.words[shard.word_offsets[bag] : shard.word_offsets[bag + 1]])


@inline
def _tune_words(state: StepState, words: np.ndarray) -> None:
    length = embedding.squared_length(state.bag_gradient, 0)
    for word in words:
        row = state.embeddings.change_of[word]
        if row:
            embedding.step_row(state.weights.tuning, row, 1.0, state.bag_gradient, 0, length)
    for column in range(0, state.bag_gradient.shape[1], LANES):
        store(state.bag_gradient, 0, column, splat(0))


@inline
def _mask(vectors: np.ndarray, row: int, masks: np.ndarray, draw: int) -> None:
    mask = top_bits(draw, MASK_BITS)
    for column in range(0, vectors.shape[1], LANES):
        store(vectors, row, column, load(vectors, row, column) * load(masks, mask, column))
