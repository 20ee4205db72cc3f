"""Epochs: early stopping on held-out examples, a refit on all, and a checkpoint after each."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from pydantic import BaseModel

from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.calibration import Fit, HeldOut, calibrate
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.manifest import Calibration, TrainingSummary
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.array_file import copy_to_disk, text_array
from sparkfcm.primitives.lists import offsets_of, owners_of, ranges
from sparkfcm.training.distributed.collective import Arrays, Rank
from sparkfcm.training.examples.shard import Shard
from sparkfcm.training.examples.split import Split
from sparkfcm.training.sgd.bags import Bags
from sparkfcm.training.sgd.learner import Learner

_BEST = "best."

_AFTER_REFIT = 0.95
"""Scales the inverse temperature, as cross-validation finds a refit this much overconfident."""


class Progress(BaseModel):
    """Where a run stands."""

    epoch: int = 0
    refit_epoch: int = 0
    best_epoch: int = 0
    merit: float | None = None
    dev_f1: float | None = None
    calibration: Calibration = Calibration()


class Schedule:
    """Runs the same on every rank. After `run`, `best` holds the weights that dev data chose."""

    def __init__(
        self, recipe: Recipe, shard: Shard, split: Split, classes: int, rank: Rank
    ) -> None:
        self._recipe, self._shard, self._split, self._classes = recipe, shard, split, classes
        self._collective, self._supervisor, self._scratch = rank
        counts = np.array([len(split.train), len(split.dev)])
        self._collective.allreduce(counts)
        self._examples, self._dev_examples = counts.tolist()
        self.progress = Progress()
        self.best: Arrays = {}
        self._gather_gold(split.dev)  # to refuse useless dev data before the first epoch

    def run(self, new_learner: Callable[[], Learner]) -> Arrays:
        """Train, from the last checkpoint if there is one, and return the final weights."""
        learner = new_learner()
        if saved := self._supervisor.load_checkpoint():
            self.progress = Progress.model_validate_json(saved["progress"].tobytes())
            learner.restore(saved)
            self.best = {
                name: saved.get(_BEST + name, saved[f"{name}.average"]) for name in learner.averaged
            }
        while not self._should_stop():
            self._search_epoch(learner)
        if not self._split.refit:
            return self.best
        if self.progress.refit_epoch == 0:
            del learner  # before the next one takes as much memory again
            learner = new_learner()
        while self.progress.refit_epoch < self.progress.best_epoch:
            self._refit_epoch(learner)
        return learner.averaged

    @property
    def calibration(self) -> Calibration:
        fitted = self.progress.calibration
        if not self._split.refit:
            return fitted
        scaled = round(fitted.inverse_temperature * _AFTER_REFIT, 3)
        return fitted.replace(inverse_temperature=scaled)

    @property
    def summary(self) -> TrainingSummary:
        return TrainingSummary(
            workers=self._collective.size,
            examples=self._examples + self._dev_examples * self._split.refit,
            dev_examples=self._dev_examples,
            epochs=self.progress.best_epoch,
            refit=self._split.refit,
            dev_f1=self.progress.dev_f1,
        )

    def _should_stop(self) -> bool:
        recipe, progress = self._recipe, self.progress
        return progress.epoch >= min(recipe.epochs, progress.best_epoch + recipe.patience)

    def _search_epoch(self, learner: Learner) -> None:
        progress, started = self.progress, time.perf_counter()
        progress.epoch += 1
        loss = _finite(learner.run_epoch(progress.epoch, self._split.train))
        fit = self._assess(learner)
        # Rank 0 decides, as different processors might round a close call differently.
        merit = float(self._collective.allgather(np.array([_merit(fit)]))[0])
        if progress.merit is None or merit > progress.merit:
            progress.best_epoch, progress.merit = progress.epoch, merit
            progress.dev_f1, progress.calibration = fit.f1, fit.calibration
            self.best = copy_to_disk(self._scratch, learner.averaged)
        self._finish(learner, started, epoch=progress.epoch, loss=loss, dev_f1=fit.f1)

    def _refit_epoch(self, learner: Learner) -> None:
        progress, started = self.progress, time.perf_counter()
        progress.refit_epoch += 1
        epoch, everything = progress.refit_epoch, np.arange(len(self._shard.weights))
        loss = _finite(learner.run_epoch(epoch, everything))
        self._finish(learner, started, epoch=epoch, loss=loss, refit_epochs=progress.best_epoch)

    def _finish(self, learner: Learner, started: float, **report: Any) -> None:
        if self._collective.rank != 0:
            return
        progress = self.progress
        state = {"progress": text_array(progress.model_dump_json()), **learner.state()}
        if progress.refit_epoch or progress.best_epoch < progress.epoch:  # else best == average
            state |= {_BEST + name: array for name, array in self.best.items()}
        self._supervisor.save_checkpoint(state)
        self._supervisor.report({**report, "seconds": time.perf_counter() - started})

    def _assess(self, learner: Learner) -> Fit:
        dev = Bags(self._shard, self._split.dev, self._classes).one_of_each(learner.score)
        scores = self._collective.allgather(learner.score(dev))
        _finite(float(scores.sum()))
        return calibrate(HeldOut(scores, self._classes, *self._gather_gold(dev)))

    def _gather_gold(self, dev: np.ndarray) -> tuple[np.ndarray, ...]:
        """The targets of all ranks' dev examples, as `HeldOut` takes them."""
        shard, gather = self._shard, self._collective.allgather
        counts = shard.target_offsets[dev + 1] - shard.target_offsets[dev]
        targets = ranges(shard.target_offsets[dev], counts)
        classes = gather(shard.target_classes[targets])
        shares = gather(shard.target_shares[targets])
        if not np.any(classes > NOTHING):
            raise SparkfcmError(
                "the dev data has no example of a label that the training data has, so it cannot "
                "tell a good model from a bad one; give dev data that has some, or leave --dev out"
            )
        return owners_of(offsets_of(gather(counts))), classes, shares


def _merit(fit: Fit) -> float:
    """F1 alone is too ragged on a small dev set to say when learning has stopped."""
    return fit.f1 - 2 * fit.loss


def _finite(value: float) -> float:
    if not abs(value) < 1e12:
        raise SparkfcmError(
            "the weights diverged, so no model was written; lower the rates (--rate, "
            "--embedding-rate, --factor-rate), or check the relations' weights"
        )
    return value
