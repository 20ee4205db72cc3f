"""`--unlabelled` as three steps, on Spark or in one process. A rerun skips the finished ones."""

import shutil
from collections.abc import Callable
from pathlib import Path
from typing import cast

import pyarrow as pa

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.model import EndToEndModel, StoredModel
from sparkfcm.training.distillation.student import StudentTask
from sparkfcm.training.task import Task
from sparkfcm.training.teacher import TeacherTask

Train = Callable[[Task, Path], StoredModel]
"""Runs a task on the labelled documents, and saves its model in an empty folder."""

Label = Callable[[EndToEndModel], pa.Table]
"""Has a model's teacher label a sample of the unlabelled documents."""

_SENTENCES = "sentences.arrow"


def distil(task: Task, train: Train, label: Label, steps: Path, folder: Path) -> StoredModel:
    """Keep each step's result under `steps`, and save the better fast model in `folder`."""
    assert isinstance(task, TeacherTask)
    if task.stats.labelled_pairs == ["listed"]:
        raise SparkfcmError(
            "only listed pairs are labelled, so a teacher cannot learn to label raw text; label "
            "all pairs of some sentences, or give --encoder without --unlabelled"
        )
    first = EndToEndModel.load(_once(steps / "teacher", lambda own: train(task, own)))
    taught = _once(steps / "labels", lambda own: _write(label(first), own / _SENTENCES))
    student_task = StudentTask.after(task, first, taught / _SENTENCES)
    student = cast(EndToEndModel, train(student_task, _emptied(steps / "student")))
    outcome = student.manifest.distillation
    assert outcome is not None
    return (
        (student if outcome.kept == "student" else first).replace(distillation=outcome).save(folder)
    )


def _once(folder: Path, fill: Callable[[Path], object]) -> Path:
    """A folder gets its name once it is whole."""
    if not folder.exists():
        fill(draft := _emptied(folder.with_suffix(".draft")))
        draft.rename(folder)
    return folder


def _emptied(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    return folder


def _write(taught: pa.Table, path: Path) -> None:
    if not len(taught):
        raise SparkfcmError("the unlabelled documents have no sentence to label; give more text")
    with pa.ipc.new_file(path, taught.schema) as file:
        file.write_table(taught.sort_by("doc_id").combine_chunks())
