"""Training in this process, on Arrow tables of documents, with no JVM."""

import tempfile
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from sparkfcm.models.model import Model
from sparkfcm.models.recipe import label_column
from sparkfcm.training.distributed.collective import Alone, Arrays, Rank
from sparkfcm.training.examples.split import marked
from sparkfcm.training.examples.stats import CorpusStats, table_stats
from sparkfcm.training.plan import Request
from sparkfcm.training.task import Task

_DOCUMENTS_AT_ONCE = 4_096


class Onlooker:
    """A supervisor that keeps no checkpoints."""

    def __init__(self, on_progress: Callable[[Mapping[str, Any]], object] = dict) -> None:
        self._on_progress = on_progress

    def report(self, progress: Mapping[str, Any]) -> None:
        self._on_progress(progress)

    def save_checkpoint(self, state: Arrays) -> None:
        pass

    def load_checkpoint(self) -> Arrays | None:
        return None


def train_locally(
    request: Request,
    documents: pa.Table,
    folder: Path,
    *,
    dev: pa.Table | None = None,
    onlooker: Onlooker | None = None,
) -> Model:
    """Give the model that one Spark worker would, and save it in the new folder `folder`."""
    stats = corpus_stats(documents, request.recipe.kind)
    task = request.plan(stats, has_dev=dev is not None)
    with tempfile.TemporaryDirectory() as scratch:
        rank = Rank(Alone(), onlooker or Onlooker(), Path(scratch))
        model = task.run(task_batches(task, documents, dev), rank)
    folder.mkdir(parents=True)
    return model.save(folder)


def task_batches(task: Task, documents: pa.Table, dev: pa.Table | None) -> Iterator[pa.RecordBatch]:
    """The batches that a rank with these documents would get from Spark."""
    for table, is_dev in ((documents, False), (dev, True)):
        if table is not None:
            labelled = _labelled(table, task.recipe.kind).select(task.columns).sort_by("doc_id")
            for batch in labelled.to_batches(_DOCUMENTS_AT_ONCE):
                yield marked(batch, is_dev)


def corpus_stats(documents: pa.Table, kind: str) -> CorpusStats:
    return table_stats(_labelled(documents, kind))


def _labelled(documents: pa.Table, kind: str) -> pa.Table:
    return documents.filter(documents[label_column(kind)].is_valid())
