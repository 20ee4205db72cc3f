"""`train extractor --encoder`: the fast model, then a transformer that holds out the same text."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.documents.validation import accept
from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.comparison import without_labels
from sparkfcm.extraction.screen import Screen
from sparkfcm.features.gold import GoldRelations
from sparkfcm.models.manifest import TeacherManifest
from sparkfcm.models.model import EndToEndModel
from sparkfcm.primitives.lists import booleans
from sparkfcm.training.distributed.collective import Collective, Rank
from sparkfcm.training.end_to_end import calibrate_and_score
from sparkfcm.training.examples.documents import LabelledDocuments
from sparkfcm.training.extractor import ExtractorTask, FastModel
from sparkfcm.training.transformer.pretrained import Pretrained
from sparkfcm.vectors.table import read_vectors

TEACHER, PRETRAINED = "teacher", "pretrained"

HELD_OUT_SHARE = 0.15
"""Less than the fast model spares alone, since the teacher is not refitted with it."""

SCREEN_RECALL = 0.96
"""The share of the held-out relations whose sentences must pass. The teacher finds the easier
ones, so more of its own rows do."""

_STRICTEST_SCREEN = 0.03
"""A few held-out relations that are all easy are no reason to turn away more."""


@dataclass(frozen=True)
class TeacherTask(ExtractorTask):
    """Its `files` hold the encoder's weights, as PRETRAINED."""

    pretrained: Pretrained
    epochs: int | None = None  # by default, from the amount of data
    threads: int | None = None  # of each rank

    def run(self, batches: Iterable[pa.RecordBatch], rank: Rank) -> EndToEndModel:
        # These import torch, which the other tasks do without.
        from sparkfcm.training.transformer.encoder import LocalEncoder
        from sparkfcm.training.transformer.examples import Sentences
        from sparkfcm.training.transformer.fine_tuning import fine_tune

        documents = LabelledDocuments(batches, read_vectors(self.vectors), rank)
        if not documents.has_relations:
            raise SparkfcmError(
                "a transformer learns relations, and the documents have none; label some, or "
                "leave out --encoder and --unlabelled"
            )
        encoder = LocalEncoder(self.pretrained, self.files[PRETRAINED], rank.scratch / PRETRAINED)
        with encoder.enough_memory():
            fast = self.fit_fast_model(documents, rank)
            train, held_out = [], []  # Text that a transformer can train on fits in memory.
            # Where only listed pairs are labelled, their mentions are no guide to finding any.
            finds = fast.relations.labelled_pairs == "all"
            for docs, is_dev in documents if finds else documents.as_given():
                unseen = fast.held_out.sentences(docs, is_dev)
                train.append(Sentences.labelled(docs, ~unseen & (not is_dev)))
                held_out.append(Sentences.labelled(docs, unseen))
            teacher, files = fine_tune(
                encoder,
                train,
                held_out,
                rank.for_part(TEACHER),
                symmetric=self.recipe.symmetric,
                seed=self.recipe.seed,
                epochs=self.epochs,
                threads=self.threads,
            )
        teacher = teacher.replace(held_out_text=tuple(fast.held_out))
        return with_teacher(fast, teacher, files, documents, rank.collective)


def with_teacher(
    fast: FastModel,
    teacher: TeacherManifest,
    files: Mapping[str, Path],
    documents: LabelledDocuments,
    collective: Collective,
) -> EndToEndModel:
    """Join the two, and on held-out text set the screen and calibrate the rows of `--accurate`."""
    teacher = teacher.replace(screen=_screen_threshold(fast, documents, collective))
    if teacher.types:
        both = fast.before_refit.replace(files).replace_relations(teacher=teacher)
        scores, joint, threshold = calibrate_and_score(both, documents, fast.held_out, collective)
        pairs = teacher.pairs.replace(threshold=threshold) if joint else teacher.pairs
        teacher = teacher.replace(held_out=scores, joint=joint, pairs=pairs)
    return fast.model.replace(files).replace_relations(teacher=teacher)


def _screen_threshold(
    fast: FastModel, documents: LabelledDocuments, collective: Collective
) -> float:
    screen, scores = Screen(fast.before_refit), [np.zeros(0)]
    for docs, sentences in fast.held_out.documents(documents):
        finds = fast.relations.labelled_pairs == "all"
        read = accept(without_labels(docs.batch, "mentions"), ()) if finds else docs
        related = _sentences_of_relations(docs)
        scores.append(screen.scores(read)[related[sentences[related]]])
    pooled = collective.allgather(np.concatenate(scores))
    if not len(pooled):
        return 0.0
    return min(float(np.quantile(pooled, 1 - SCREEN_RECALL, method="lower")), _STRICTEST_SCREEN)


def _sentences_of_relations(docs: DocumentBatch) -> np.ndarray:
    """One for each relation that lies within a sentence."""
    gold, sentence = GoldRelations(docs, docs.given_mentions), docs.given_mentions.sentence
    related = booleans(gold.labels.field("label").is_valid())
    return sentence[gold.subject[related & (sentence[gold.subject] == sentence[gold.object])]]
