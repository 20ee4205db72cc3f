"""Training with the examples encoded beforehand, so that epochs can be timed alone."""

from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import pyarrow as pa

from benchmarks.speed.measuring import DRIVER, seconds_of, watching_memory
from sparkfcm.documents.validation import accept
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.lists import runs_by
from sparkfcm.settings import ENTITIES
from sparkfcm.training.distributed.collective import Rank, SingleWorker, Supervisor
from sparkfcm.training.examples.entities import EntityData
from sparkfcm.training.examples.relations import relation_examples
from sparkfcm.training.examples.split import DEV
from sparkfcm.training.examples.stats import table_stats
from sparkfcm.training.local import task_batches
from sparkfcm.training.request import Request
from sparkfcm.training.sgd.learner import Learner
from sparkfcm.training.task import Task, prepare
from sparkfcm.vectors.table import read_vectors


class Encoded:
    """One rank's examples. `train` and `dev` number them."""

    def __init__(self, task: Task, documents: Iterable[pa.RecordBatch], rank: Rank) -> None:
        recipe, self.vectors = task.recipe, read_vectors(task.vectors)
        if recipe.kind == ENTITIES:
            runs = [(accept(run, recipe.layers), is_dev) for run, is_dev in runs_by(documents, DEV)]
            examples = EntityData(lambda: runs, recipe, rank.collective).examples()
        else:
            examples = relation_examples(documents, recipe, None, rank.collective)
        types = MentionTypes(recipe.types, task.lexicon)
        self.classes, vocabulary, self.shard, _ = prepare(
            examples, recipe, types, self.vectors, rank
        )
        self.features = len(vocabulary.feature_keys) + 1
        is_dev = self.shard.split_keys < 0
        self.train, self.dev = np.flatnonzero(~is_dev), np.flatnonzero(is_dev)
        self.new_learner = partial(
            Learner,
            recipe,
            self.classes,
            vocabulary,
            self.vectors,
            self.shard,
            rank.collective,
            rank.scratch,
        )

    @classmethod
    def alone(
        cls, recipe: Recipe, documents: pa.Table, scratch: Path, dev: pa.Table | None = None
    ) -> Self:
        task = Request(recipe).plan(table_stats(documents, recipe.kind))
        scratch.mkdir(exist_ok=True)
        return cls(
            task, task_batches(task, documents, dev), Rank(SingleWorker(), Supervisor(), scratch)
        )

    def class_of(self, examples: np.ndarray) -> np.ndarray:
        return self.shard.target_classes[self.shard.target_offsets[examples]]

    def features_of(self, example: int) -> np.ndarray:
        """The distinct rows of an example's sparse features."""
        start, end = self.shard.feature_offsets[example : example + 2]
        return np.unique(self.shard.features[start:end] >> 2)

    def time_epochs(self, epochs: int, repeats: int) -> tuple[np.ndarray, float]:
        """Seconds, shape (repeats, epochs), each repeat from new weights; and the MB they took."""
        self.new_learner().run_epoch(1, self.train[:1])  # loads the kernels
        seconds = np.zeros((repeats, epochs))
        with watching_memory(own_growth=True) as peaks:
            for repeat in range(repeats):
                run_epoch = self.new_learner().run_epoch
                for epoch in range(epochs):
                    seconds[repeat, epoch] = seconds_of(partial(run_epoch, epoch + 1, self.train))
        return seconds, peaks[DRIVER]
