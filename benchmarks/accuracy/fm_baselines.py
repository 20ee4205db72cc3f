"""The FM paper's baselines, in scikit-learn, on the very examples that our trainer gets."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy.sparse import csr_array
from sklearn.base import ClassifierMixin
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import LinearSVC

from benchmarks.accuracy.bench import Outcome, Splits, Summary, recipe_of
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.evaluation.metrics import Score, macro
from sparkfcm.features.columns import as_matrix
from sparkfcm.primitives.lists import ranges
from sparkfcm.training.distributed.collective import Rank, SingleWorker, Supervisor
from sparkfcm.training.examples.entities import EntityData
from sparkfcm.training.examples.split import DEV
from sparkfcm.training.examples.stats import table_stats
from sparkfcm.training.local import task_batches
from sparkfcm.training.request import Request
from sparkfcm.training.task import Task


def fit_baselines(settings: str, splits: Splits) -> Iterator[tuple[str, Outcome]]:
    """Both are one versus all, with the C that does best on dev data."""
    recipe = recipe_of(settings)
    task = Request(recipe).plan(table_stats(splits.train, recipe.kind), has_dev=True)
    train, dev = _examples(task, splits.train, splits.dev)
    parts = [train, dev, _examples(task, splits.train, splits.test)[1]]
    examples = pa.concat_tables(parts)
    matrix, tags = _matrix(examples, task.recipe.template_keys), _tags(examples)
    rows = np.split(np.arange(len(tags)), np.cumsum([len(train), len(dev)]))

    logistic = partial(LogisticRegression, solver="liblinear", random_state=0)
    yield "Log-linear", _tuned(logistic, (0.1, 1, 10, 100), matrix, tags, rows)
    svm = partial(LinearSVC, loss="hinge", tol=0.1, max_iter=10_000, random_state=0)
    yield "SVM, polynomial kernel", _tuned(svm, (0.01, 0.03, 0.1, 0.3), squared(matrix), tags, rows)


def squared(matrix: csr_array) -> csr_array:
    """Rows whose dot products are the squares of those of `matrix`'s.

    With the paper's constant feature that is the kernel (x·y + 1)². A row has only ten features,
    so a linear SVM on their products is far quicker than one that evaluates the kernel.
    """
    matrix = matrix.sorted_indices()
    lengths, entries = np.diff(matrix.indptr), np.arange(matrix.nnz)
    row = np.repeat(np.arange(len(lengths)), lengths)
    partners = matrix.indptr[row + 1] - entries
    left, right = np.repeat(entries, partners), ranges(entries, partners)
    values = matrix.data[left] * matrix.data[right] * np.where(left == right, 1, np.sqrt(2))
    columns = matrix.indices[left].astype(np.int64) * matrix.shape[1] + matrix.indices[right]
    return _compact(values, row[left], columns, len(lengths))


def _examples(task: Task, train: pa.Table, unseen: pa.Table | None) -> tuple[pa.Table, pa.Table]:
    with tempfile.TemporaryDirectory() as scratch:
        rank = Rank(SingleWorker(), Supervisor(), Path(scratch))
        data = EntityData(task_batches(task, train, unseen), task.recipe, rank)
        examples = pa.Table.from_batches(data.examples())
    return examples.filter(~pc.field(DEV)), examples.filter(pc.field(DEV))


def _matrix(examples: pa.Table, keys: Sequence[str]) -> csr_array:
    parts = [as_matrix(examples[key].combine_chunks()).tocoo() for key in keys]
    values, rows, columns = np.hstack([[part.data, part.row, part.col] for part in parts])
    return _compact(values, rows, columns, len(examples))


def _compact(values: np.ndarray, rows: np.ndarray, columns: np.ndarray, height: int) -> csr_array:
    """Keep only the columns in use, with the 32-bit indices that liblinear needs."""
    used, columns = np.unique(columns, return_inverse=True)
    places = rows.astype(np.int32), columns.astype(np.int32)
    return csr_array((values, places), shape=(height, len(used)))


def _tags(examples: pa.Table) -> np.ndarray:
    labels = examples["labels"].to_pylist()
    return np.array([(given and given[0]["label"]) or OUTSIDE for given in labels])


def _tuned(
    make: Callable[..., ClassifierMixin],
    costs: Sequence[float],
    matrix: csr_array,
    tags: np.ndarray,
    rows: Sequence[np.ndarray],
) -> Outcome:
    def score(model: OneVsRestClassifier, chosen: np.ndarray) -> Summary:
        gold, output = tags[chosen], model.predict(matrix[chosen])
        right, said, wanted = map(Counter[str], (gold[gold == output], output, gold))
        scores = {tag: Score(right[tag], said[tag], wanted[tag]) for tag in set(wanted) - {OUTSIDE}}
        labels = {tag: score.describe() for tag, score in scores.items()}
        return {"macro": macro(scores.values()), "labels": labels}

    train, dev, test = rows
    models = (OneVsRestClassifier(make(C=c)).fit(matrix[train], tags[train]) for c in costs)
    best = max(models, key=lambda model: score(model, dev)["macro"]["f1"])
    return Outcome(Counter(), score(best, test))
