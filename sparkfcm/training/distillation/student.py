"""The fast model once more, with the teacher's labels beside the human ones."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparkfcm.models.manifest import TEACHER_FILES, Distillation, ExtractorManifest, HeldOutScores
from sparkfcm.models.model import EndToEndModel
from sparkfcm.training.distributed.collective import Rank
from sparkfcm.training.examples.documents import LabelledDocuments
from sparkfcm.training.examples.split import HeldOutText
from sparkfcm.training.extractor import ExtractorTask
from sparkfcm.training.teacher import with_teacher
from sparkfcm.vectors.table import read_vectors

_TAUGHT = "taught"


@dataclass(frozen=True)
class StudentTask(ExtractorTask):
    """Its `files` are the teacher's, and an Arrow file of the sentences that it labelled."""

    undistilled: ExtractorManifest

    @classmethod
    def after(cls, task: ExtractorTask, undistilled: EndToEndModel, taught: Path) -> "StudentTask":
        shared = {field.name: getattr(task, field.name) for field in fields(ExtractorTask)}
        files = {role: undistilled.files[role] for role in TEACHER_FILES} | {_TAUGHT: taught}
        assert undistilled.relations is not None
        # The teacher's documents are single sentences, which must have no say in the window.
        recipe = task.recipe.replace(window=undistilled.relations.recipe.window or 0)
        shared.update(files=files, recipe=recipe)
        return cls(**shared, undistilled=undistilled.manifest)

    def run(self, batches: Iterable[pa.RecordBatch], rank: Rank) -> EndToEndModel:
        """The result's `distillation` says whether it is the one to keep."""
        relations, before = self.undistilled.relations, self.undistilled.held_out
        assert relations is not None
        assert relations.teacher is not None
        assert before is not None
        collective = rank.collective
        documents = LabelledDocuments(batches, read_vectors(self.vectors), rank)
        taught = pa.ipc.open_file(pa.memory_map(str(self.files[_TAUGHT]))).read_all()
        own = taught.take(np.arange(collective.rank, len(taught), collective.size))
        sentences = documents.add_taught(own, collective)

        student = self.fit_fast_model(
            documents, rank, HeldOutText(*relations.teacher.held_out_text)
        )
        after = student.model.manifest.held_out
        assert after is not None
        model, is_better = student.model, _f1(after) >= _f1(before)
        if is_better:
            files = {role: self.files[role] for role in TEACHER_FILES}
            model = with_teacher(student, relations.teacher, files, documents, collective)
        return model.replace(
            distillation=Distillation(
                sentences=sentences,
                undistilled=before,
                student=after,
                kept="student" if is_better else "undistilled",
            )
        )


def _f1(scores: HeldOutScores) -> float:
    return (scores.relations or scores.mentions).describe()["f1"]
