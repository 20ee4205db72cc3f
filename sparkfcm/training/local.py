"""Training in this process, on Arrow tables of documents, with no JVM."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.models.model import EndToEndModel, StoredModel
from sparkfcm.training.distillation import sample
from sparkfcm.training.distillation.labelling import TAUGHT, label
from sparkfcm.training.distillation.steps import distil
from sparkfcm.training.distributed.collective import Rank, SingleWorker, Supervisor
from sparkfcm.training.examples.split import marked
from sparkfcm.training.examples.stats import labelled, table_stats
from sparkfcm.training.request import Request
from sparkfcm.training.task import Task

_DOCUMENTS_AT_ONCE = 4_096


def train_locally(
    request: Request,
    documents: pa.Table,
    folder: Path,
    *,
    dev: pa.Table | None = None,
    unlabelled: pa.Table | None = None,
    supervisor: Supervisor | None = None,
) -> StoredModel:
    """Give the model that one Spark worker would, and save it in the new folder `folder`."""
    stats = table_stats(documents, request.recipe.kind)
    task = request.plan(stats, has_dev=dev is not None)

    def train(task: Task, folder: Path) -> StoredModel:
        with tempfile.TemporaryDirectory() as scratch:
            rank = Rank(SingleWorker(), supervisor or Supervisor(), Path(scratch))
            model = task.run(task_batches(task, documents, dev), rank)
            folder.mkdir(parents=True, exist_ok=True)
            return model.save(folder)

    if unlabelled is None:
        return train(task, folder)
    folder.mkdir(parents=True)
    size = request.sample or sample.default_size(cores=1)
    with tempfile.TemporaryDirectory() as steps:
        return distil(task, train, partial(label_locally, unlabelled, size), Path(steps), folder)


def label_locally(unlabelled: pa.Table, size: int, model: EndToEndModel) -> pa.Table:
    sentences = pc.sum(pc.list_value_length(unlabelled["sentences"])).as_py() or 1
    batches = unlabelled.select(sample.COLUMNS).to_batches(_DOCUMENTS_AT_ONCE)
    chosen = sample.choose(sample.candidates(model, sample.POOL * size / sentences, batches), size)
    return pa.Table.from_batches(label(model, chosen.to_batches()), TAUGHT)


def task_batches(task: Task, documents: pa.Table, dev: pa.Table | None) -> Iterator[pa.RecordBatch]:
    """The batches that a rank with these documents would get from Spark."""
    for table, is_dev in ((documents, False), (dev, True)):
        if table is not None:
            rows = labelled(table, task.recipe.kind).select(task.columns).sort_by("doc_id")
            for batch in rows.to_batches(_DOCUMENTS_AT_ONCE):
                yield marked(batch, is_dev)
