"""The training stage: shards by document, ranks in a barrier stage, and a model at the end."""

import hashlib
import json
import logging
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial, reduce
from importlib import metadata
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.installed import has_horovod
from sparkfcm.models.manifest import MANIFEST, TEACHER_FILES, Manifest, parse_manifest
from sparkfcm.models.model import MODEL_CLASSES, StoredModel
from sparkfcm.models.publishing import check_output
from sparkfcm.models.recipe import label_column
from sparkfcm.primitives.array_file import content_name, name_by_content, text_array
from sparkfcm.spark.barrier import slots
from sparkfcm.spark.barrier.checkpoints import checkpoint_folder
from sparkfcm.spark.barrier.driver import run_ranks
from sparkfcm.spark.failures import explained
from sparkfcm.spark.health.doctor import require_executors
from sparkfcm.spark.io.models import Shipped, locate, publish_model, ship
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import PAIRS
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.stages.corpus_stats import corpus_stats
from sparkfcm.spark.stages.featurize import featurize_frame, stored_stats
from sparkfcm.spark.stages.held import Documents
from sparkfcm.spark.stages.teacher_labels import label_frame
from sparkfcm.training.distillation.sample import default_size
from sparkfcm.training.distillation.steps import distil
from sparkfcm.training.distributed.collective import Arrays, Rank
from sparkfcm.training.examples.split import DEV
from sparkfcm.training.examples.stats import CorpusStats
from sparkfcm.training.request import Request
from sparkfcm.training.task import Task
from sparkfcm.training.teacher import TeacherTask

logger = logging.getLogger(__name__)

EXAMPLES_PER_WORKER = 200_000
"""With fewer, starting Horovod and exchanging weights cost more than a worker saves."""

EXAMPLES_PER_TRANSFORMER_WORKER = 5_000
MAX_DEFAULT_WORKERS = 16

_FILE = "file."
"""Starts the names of the arrays that hold the files that a rank made."""


class Data(NamedTuple):
    """A DataFrame of documents or, if it comes with their statistics, of pairs."""

    frame: DataFrame
    stats: CorpusStats | None = None
    version: str | None = None  # names its content, so that a rerun can resume

    @classmethod
    def of(cls, store: Documents, domains: Sequence[str] | None = None) -> "Data":
        """All of a store, or some of its domains."""
        version = json.dumps([domains, [record.content_id for record in store.records.values()]])
        frame = _in_domains(store.read(), domains) if domains else store.read()
        return cls(
            frame,
            stored_stats(store) if isinstance(store, Store) and store.layout == PAIRS else None,
            version,
        )


@dataclass(frozen=True)
class Training:
    request: Request
    data: Data
    dev: Data | None = None
    workers: int | None = None
    on_progress: Callable[[Mapping[str, Any]], None] = lambda progress: None
    unlabelled: Data | None = None

    def publish(self, output: str) -> Manifest:
        """Train, store the model at a URI, and return its manifest."""
        spark = self.data.frame.sparkSession
        with explained():
            check_output(Location.of(spark, output), self.request.recipe.kind)
        with tempfile.TemporaryDirectory(prefix="sparkfcm-") as folder:
            model = self.run(Path(folder))
            publish_model(spark, Path(folder), output)
        return model.manifest

    def run(self, folder: Path) -> StoredModel:
        """Train, and save the model in an empty local folder."""
        spark, kind = self.data.frame.sparkSession, self.request.recipe.kind
        if self.workers:
            slots.require_workers(spark, self.workers)
        if not slots.is_local(spark):
            require_executors(spark, self.workers or 1)
        layers = self.request.recipe.choose_templates().layers
        stats = self.data.stats or corpus_stats(_labelled(self.data.frame, kind), kind, layers)
        from_pairs = any(data and data.stats for data in (self.data, self.dev))
        if from_pairs and self.request.entities:
            raise UsageError("--entities needs documents to find mentions in, not a pairs table")
        task = self.request.plan(stats, from_pairs=from_pairs, has_dev=self.dev is not None)
        workers = self.workers or default_workers(spark, task)
        logger.info("Training on %d worker%s", workers, "s" * (workers > 1))
        if isinstance(task, TeacherTask) and slots.is_local(spark):  # The other cores would idle.
            task = replace(task, threads=max(slots.available_slots(spark) // workers, 1))

        with checkpoint_folder(self._name(task, workers)) as checkpoints:
            train = partial(self._train, workers, checkpoints)
            if self.unlabelled is None:
                return train(task, folder)
            size = self.request.sample or default_size(slots.available_slots(spark))
            label = partial(label_frame, self.unlabelled.frame, size)
            with tempfile.TemporaryDirectory(prefix="sparkfcm-") as scratch:
                return distil(task, train, label, checkpoints or Path(scratch), folder)

    def _train(
        self, workers: int, checkpoints: Path | None, task: Task, folder: Path
    ) -> StoredModel:
        """One barrier stage."""
        spark = self.data.frame.sparkSession
        vectors = ship(spark, task.vectors) if task.vectors else None
        files = {role: ship(spark, file, content_name(file)) for role, file in task.files.items()}
        portable = replace(task, vectors=None, entities=None, files={})
        result = run_ranks(
            self._shards(task, workers),
            partial(_work, portable, vectors, files, Shipped.of(spark, task.entities)),
            workers=workers,
            on_progress=self.on_progress,
            checkpoints=checkpoints and checkpoints / type(task).__name__,
        )
        return _saved(result, task, folder)

    def _shards(self, task: Task, workers: int) -> DataFrame:
        """A document's rank and place depend on its id alone, not on how the input was split."""
        parts = [(self.data, False), *([(self.dev, True)] if self.dev else [])]
        frames = [_inputs(data, task).withColumn(DEV, F.lit(is_dev)) for data, is_dev in parts]
        order = [DEV, "batch", "doc_id", *["first.number", "second.number"] * task.from_pairs]
        return (
            reduce(DataFrame.unionByName, frames)
            .repartition(workers, "doc_id")
            .sortWithinPartitions(*order)
        )

    def _name(self, task: Task, workers: int) -> str | None:
        """A name that only this same training would have."""
        versions = [data.version for data in (self.data, self.dev, self.unlabelled) if data]
        if None in versions:
            return None
        resources: list[Any] = [
            task.vectors and task.vectors.name,
            task.entities and task.entities.id,
        ]
        request = self.request
        teacher = request.encoder and [request.encoder[0], content_name(request.encoder[1])]
        resources += [teacher, request.encoder_epochs, request.sample]
        run = json.dumps(
            [metadata.version("sparkfcm"), versions, dict(task.recipe), resources, workers]
        )
        return hashlib.sha256(run.encode() + task.lexicon.tobytes()).hexdigest()[:24]


def default_workers(spark: SparkSession, task: Task) -> int:
    each = EXAMPLES_PER_WORKER
    # On one machine, threads serve a transformer as well as workers do, in less memory.
    if isinstance(task, TeacherTask) and not slots.is_local(spark):
        each = EXAMPLES_PER_TRANSFORMER_WORKER
    wanted = min(task.stats.examples // each, MAX_DEFAULT_WORKERS)
    if wanted < 2 or not has_horovod() or slots.allocates_dynamically(spark):
        return 1
    return min(wanted, slots.available_slots(spark))


def _in_domains(frame: DataFrame, domains: Sequence[str]) -> DataFrame:
    present = sorted(frame.agg(F.collect_set("domain")).collect()[0][0])
    for domain in sorted(set(domains) - set(present)):
        raise SparkfcmError(
            f"no document has the domain {domain!r}; theirs are: {', '.join(present) or 'none'}"
        )
    return frame.where(F.col("domain").isin(list(domains)))


def _labelled(documents: DataFrame, kind: str) -> DataFrame:
    return documents.where(F.isnotnull(label_column(kind)))


def _inputs(data: Data, task: Task) -> DataFrame:
    frame, recipe = data.frame, task.recipe
    if "batch" not in frame.columns:
        frame = frame.withColumn("batch", F.lit("default"))
    if data.stats is None:
        frame = _labelled(frame, recipe.kind)
        if task.from_pairs:
            frame = featurize_frame(frame, recipe.templates, recipe.layers)
    for column in set(recipe.template_keys) - set(frame.columns) if task.from_pairs else ():
        raise SparkfcmError(
            f"the pairs table lacks the column {column}; "
            f"run `featurize` again with --features {recipe.features}"
        )
    return frame.select("batch", *task.columns)


def _work(
    task: Task,
    vectors: str | None,
    files: Mapping[str, str],
    entities: Shipped,
    batches: Iterator[pa.RecordBatch],
    rank: Rank,
) -> Arrays:
    task = replace(
        task,
        vectors=locate(vectors) if vectors else None,
        files={role: locate(name) for role, name in files.items()},
        entities=entities.open()[0],
    )
    model = task.run(batches, rank)
    # The link to the driver carries only arrays, so that nothing from it is unpickled.
    made = {
        _FILE + role + file.suffix: np.fromfile(file, np.uint8)
        for role, file in model.files.items()
        if file.is_relative_to(rank.scratch)
    }
    return {**model.arrays, **made, MANIFEST: text_array(model.manifest.model_dump_json())}


def _saved(result: Arrays, task: Task, folder: Path) -> StoredModel:
    """Save the model that `_work` sent."""
    arrays = {name: array for name, array in result.items() if not name.startswith(_FILE)}
    manifest = parse_manifest(json.loads(arrays.pop(MANIFEST).tobytes()))
    model = MODEL_CLASSES[task.recipe.kind](manifest, arrays, task.vectors)
    model.files |= {role: file for role, file in task.files.items() if role in TEACHER_FILES}
    with tempfile.TemporaryDirectory(prefix="sparkfcm-") as scratch:
        for name in sorted(result.keys() - arrays.keys() - {MANIFEST}):
            result[name].tofile(file := Path(scratch, name.removeprefix(_FILE)))
            model.files[file.stem] = name_by_content(file)
        return model.save(folder)
