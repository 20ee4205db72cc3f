"""One model's weights on one rank, and an epoch of data-parallel SGD on them."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sparkfcm.features.templates.table import SPARSE
from sparkfcm.models.kernels.adagrad import WeightTable
from sparkfcm.models.kernels.conjunction import NEEDS, mirror_images
from sparkfcm.models.kernels.interaction import make_factors
from sparkfcm.models.kernels.losses import make_target
from sparkfcm.models.kernels.word_vectors import make_embeddings
from sparkfcm.models.labels import Classes
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lanes import aligned_zeros, padded, table_zeros
from sparkfcm.training.distributed.collective import Arrays, Collective
from sparkfcm.training.distributed.exchange import Exchange
from sparkfcm.training.examples.encoding import Vocabulary
from sparkfcm.training.examples.shard import Shard
from sparkfcm.training.sgd.bags import Bags
from sparkfcm.training.sgd.steps import (
    MASK_BITS,
    Noise,
    StepState,
    Ties,
    Weights,
    score_examples,
    take_steps,
)
from sparkfcm.vectors.table import Vectors

_RUN, _RUNS_IN_WINDOW = 2**10, 2**8

MIN_ROUNDS, MAX_ROUNDS = 8, 32
"""Exchanges per epoch: two for each rank, within these bounds, and twice that in the first."""

MAX_STEPS_PER_ROUND = 2**17
_FACTOR_SPREAD = 0.02

_TYPED_ACCUMULATOR = 3000.0
"""AdaGrad's starting sum for typed slots. Their low rate lets the untyped slot learn first."""


class Learner:
    """`averaged` is the model: a moving average of the weights at the ends of epochs."""

    def __init__(
        self,
        recipe: Recipe,
        classes: Classes,
        vocabulary: Vocabulary,
        vectors: Vectors,
        shard: Shard,
        collective: Collective,
        scratch: Path,
    ) -> None:
        self._recipe, self._shard, self._collective = recipe, shard, collective
        self._scratch = scratch
        width, dimensions = padded(len(classes)), vectors.codes.shape[1]
        weights = _initial_weights(recipe, len(classes), vocabulary, dimensions)
        self._step = StepState(
            weights=weights,
            embeddings=make_embeddings(vectors, vocabulary.tuned_words, weights.tuning.values),
            factors=make_factors(recipe.factors, len(classes)),
            hinge=recipe.loss == "hinge",
            ties=_ties(recipe.tying, classes, vocabulary),
            rows=np.zeros(_longest(shard.feature_offsets) + 1, np.int32),
            sums=aligned_zeros(_longest(shard.bag_offsets), dimensions),
            bag_gradient=aligned_zeros(1, dimensions),
            scores=aligned_zeros(1, width),
            target=make_target(len(classes)),
            gradient=aligned_zeros(1, width),
            mirrored=aligned_zeros(1, width),
            moving=np.zeros(len(classes), np.int32),
        )
        self._exchange = Exchange(weights, collective, scratch)
        self.averaged = {
            name: table_zeros(*t.values.shape) for name, t in weights._asdict().items()
        }

    def run_epoch(self, epoch: int, examples: np.ndarray) -> float:
        """Pass once over this rank's `examples`. Returns the mean loss over all ranks."""
        recipe, collective = self._recipe, self._collective
        random = np.random.default_rng([recipe.seed, epoch, collective.rank])
        masks = self._masks(random, recipe.vector_dropout)
        noise = Noise(int(random.integers(2**62)), recipe.dropout, recipe.type_dropout, masks)
        sizes, loss = collective.allgather(np.array([len(examples)])), np.zeros(1)
        rounds = min(max(2 * collective.size, MIN_ROUNDS), MAX_ROUNDS) * (2 if epoch == 1 else 1)
        rounds = max(rounds, math.ceil(sizes.max() / MAX_STEPS_PER_ROUND))
        bags = Bags(self._shard, examples, self._step.factors.classes)
        shard = self._shard._replace(weights=bags.weights(self.score))
        for order in shuffled_rounds(examples, rounds, random):
            loss += take_steps(self._step, shard, order, noise)
            self._exchange.merge()
        newest = (1 - recipe.averaging) / (1 - recipe.averaging**epoch)
        for average, table in zip(self.averaged.values(), self._step.weights, strict=True):
            _blend(average.reshape(-1), table.values.reshape(-1), np.float32(newest))
        collective.allreduce(loss)
        return float(loss[0] / sizes.sum())

    def score(self, examples: np.ndarray) -> np.ndarray:
        """Score some of this rank's examples with the averaged weights."""
        step = self._step
        tables = zip(step.weights, self.averaged.values(), strict=True)
        weights = Weights(*(table._replace(values=average) for table, average in tables))
        embeddings = step.embeddings._replace(changes=weights.tuning.values)
        scores = aligned_zeros(len(examples), step.scores.shape[1])
        quiet = Noise(0, 0.0, 0.0, self._masks(np.random.default_rng(0), 0.0))
        averaged = step._replace(weights=weights, embeddings=embeddings)
        score_examples(averaged, self._shard, examples, quiet, scores)
        return scores

    def state(self) -> dict[str, np.ndarray]:
        """All that the next epoch depends on. The arrays are live, not copies."""
        state = {f"{name}.average": average for name, average in self.averaged.items()}
        for name, table in self._step.weights._asdict().items():
            state |= {f"{name}.values": table.values, f"{name}.accumulators": table.accumulators}
        return state

    def restore(self, saved: Arrays) -> None:
        for name, array in self.state().items():
            array[...] = saved[name]
        self._exchange = Exchange(self._step.weights, self._collective, self._scratch)

    def _masks(self, random: np.random.Generator, dropout: float) -> np.ndarray:
        masks = aligned_zeros(2**MASK_BITS, self._step.bag_gradient.shape[1])
        masks[:] = (random.random(masks.shape, np.float32) >= dropout) / np.float32(1 - dropout)
        return masks


def _initial_weights(
    recipe: Recipe, classes: int, vocabulary: Vocabulary, dimensions: int
) -> Weights:
    def table(rows: int, width: int, accumulators: int, rate: float) -> WeightTable:
        squares = table_zeros(rows, accumulators)
        squares += 1
        touched = np.zeros(rows, np.uint8)
        return WeightTable(table_zeros(rows, width), squares, touched, rate, recipe.l2)

    sparse = any(template.emits == SPARSE for template in recipe.templates)
    features = (len(vocabulary.feature_keys) + 1) * sparse
    slots = (len(vocabulary.slot_keys) + 1) * recipe.needs_vectors
    width, factors = padded(classes), padded(classes * recipe.factors)
    weights = Weights(
        linear=table(features, width, width, recipe.rate),
        interaction=table(features * (factors > 0), factors, factors, recipe.factor_rate),
        embedding=table(slots * classes, dimensions, 1, recipe.embedding_rate),
        tuning=table(
            (len(vocabulary.tuned_words) + 1) * recipe.fine_tune, dimensions, 1, recipe.tuning_rate
        ),
    )
    typed = np.repeat(vocabulary.slot_keys & NEEDS != 0, classes)
    weights.embedding.accumulators[classes:][typed] = _TYPED_ACCUMULATOR
    random, initial = np.random.default_rng(recipe.seed), weights.interaction.values[1:]
    initial[:] = (random.random(initial.shape, np.float32) - 0.5) * (2 * _FACTOR_SPREAD)
    return weights


def _ties(strength: float, classes: Classes, vocabulary: Vocabulary) -> Ties:
    features, slots = (
        np.append(np.int32(0), look_up(build_index(keys), mirror_images(keys))) * (strength > 0)
        for keys in (vocabulary.feature_keys, vocabulary.slot_keys)
    )
    return Ties(strength, classes.opposites(), features, slots)


@kernel
def _longest(offsets: np.ndarray) -> int:
    longest = 0
    for i in range(len(offsets) - 1):
        longest = max(longest, offsets[i + 1] - offsets[i])
    return longest


@kernel
def _blend(average: np.ndarray, values: np.ndarray, share: np.float32) -> None:
    for i in range(len(average)):
        average[i] += share * (values[i] - average[i])


def shuffled_rounds(
    examples: np.ndarray, rounds: int, random: np.random.Generator
) -> Iterator[np.ndarray]:
    """Yield each example once, in exactly `rounds` parts of nearly equal size.

    The order is made as it is needed, so that its memory does not grow with the shard.
    """
    windows, waiting = _windows(examples, random), np.zeros(0, np.int64)
    for number in range(rounds):
        size = len(examples) // rounds + (number < len(examples) % rounds)
        while len(waiting) < size:
            waiting = np.append(waiting, next(windows))
        yield waiting[:size]
        waiting = waiting[size:]


def _windows(examples: np.ndarray, random: np.random.Generator) -> Iterator[np.ndarray]:
    """Shuffle runs, then shuffle within windows, so that a shard on disk is read in long pieces."""
    starts = random.permutation(np.arange(0, len(examples), _RUN))
    for first in range(0, len(starts), _RUNS_IN_WINDOW):
        runs = starts[first : first + _RUNS_IN_WINDOW]
        window = np.concatenate([examples[start : start + _RUN] for start in runs])
        random.shuffle(window)
        yield window
