"""The output tables. A column is one line here: its name, its type, and what makes its values.

Spans are half-open, and count code points from the start of the document. Stored, each table is
also partitioned by `batch`.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
import pyarrow as pa

if TYPE_CHECKING:  # `sql` needs the schemas, and should not wait for the kernels to load
    from sparkfcm.documents.batch import DocumentBatch, Mentions
    from sparkfcm.extraction.mentions import Entities
    from sparkfcm.extraction.relations import PairPredictions
    from sparkfcm.models.model import Model

FORMAT_VERSION = 2

Rows = TypeVar("Rows")
Columns = list[tuple[str, pa.DataType, Callable[[Rows], Any]]]
_STRING, _INT, _METADATA = pa.string(), pa.int32(), pa.map_(pa.string(), pa.string())


class _MentionRows:
    """What a column can be made from: each array has one value a row."""

    def __init__(self, docs: DocumentBatch, mentions: Mentions, model: Model | None) -> None:
        self.docs, self.mentions = docs, mentions
        self.document = docs.sentences.document[mentions.sentence]
        self.model_id = pa.scalar(model and model.id, _STRING)

    def of_document(self, column: str) -> pa.Array:
        return self.docs.batch[column].take(self.document)

    def text(self, start: np.ndarray, end: np.ndarray) -> pa.Array:
        return self.docs.texts.cut(self.document, start, end)


class _EntityRows(_MentionRows):
    def __init__(self, docs: DocumentBatch, entities: Entities, model: Model | None) -> None:
        super().__init__(docs, entities.mentions, model)
        self.entities = entities


class _RelationRows(_MentionRows):
    """A row for each chosen pair of a block. `mentions` holds the one that comes first."""

    def __init__(
        self, docs: DocumentBatch, mentions: Mentions, block: PairPredictions, model: Model
    ) -> None:
        self.block, self.classes, chosen = block, model.classes, block.chosen
        self.label = block.scores.top.label[chosen]
        first, second = block.pairs.first_mention[chosen], block.pairs.second_mention[chosen]
        super().__init__(docs, mentions.take(first), model)
        backwards = np.array(self.classes.reversed)[self.label]
        self.subject = mentions.take(np.where(backwards, second, first))
        self.object = mentions.take(np.where(backwards, first, second))
        self.sentence_start = docs.sentences["start"][self.mentions.sentence]
        self.sentence_end = docs.sentences["end"][mentions.sentence[second]]


_RELATIONS: Columns[_RelationRows] = [
    ("doc_id", _STRING, lambda r: r.of_document("doc_id")),
    ("sentence_index", _INT, lambda r: r.docs.sentence_index(r.mentions.sentence)),
    ("relation", _STRING, lambda r: pa.array(r.classes.names).take(r.label)),
    ("probability", pa.float64(), lambda r: r.block.scores.top.probability[r.block.chosen]),
    ("subject_id", _STRING, lambda r: r.subject.ids),
    ("subject_text", _STRING, lambda r: r.text(r.subject.start, r.subject.end)),
    ("subject_type", _STRING, lambda r: r.subject.types),
    ("subject_start", _INT, lambda r: r.subject.start),
    ("subject_end", _INT, lambda r: r.subject.end),
    ("object_id", _STRING, lambda r: r.object.ids),
    ("object_text", _STRING, lambda r: r.text(r.object.start, r.object.end)),
    ("object_type", _STRING, lambda r: r.object.types),
    ("object_start", _INT, lambda r: r.object.start),
    ("object_end", _INT, lambda r: r.object.end),
    ("symmetric", pa.bool_(), lambda r: _is_symmetric(r)[r.label]),
    ("evidence_word", _STRING, lambda r: r.docs.words.values.take(r.block.evidence_tokens())),
    ("sentence_text", _STRING, lambda r: r.text(r.sentence_start, r.sentence_end)),
    ("model_id", _STRING, lambda r: pa.repeat(r.model_id, len(r.document))),
    ("metadata", _METADATA, lambda r: r.of_document("metadata")),
    ("assertion", _STRING, lambda r: r.block.assertions.assertion),
    ("assertion_cue", _STRING, lambda r: r.block.assertions.cue),
    ("subject_entity", _STRING, lambda r: r.subject.identity("entity")),
    ("subject_name", _STRING, lambda r: r.subject.identity("name")),
    ("object_entity", _STRING, lambda r: r.object.identity("entity")),
    ("object_name", _STRING, lambda r: r.object.identity("name")),
]

_ENTITIES: Columns[_EntityRows] = [
    ("doc_id", _STRING, lambda r: r.of_document("doc_id")),
    ("sentence_index", _INT, lambda r: r.docs.sentence_index(r.mentions.sentence)),
    ("mention_id", _STRING, lambda r: r.mentions.ids),
    ("mention_text", _STRING, lambda r: r.text(r.mentions.start, r.mentions.end)),
    ("mention_start", _INT, lambda r: r.mentions.start),
    ("mention_end", _INT, lambda r: r.mentions.end),
    ("given_type", _STRING, lambda r: r.entities.given_types),
    ("entity_class", _STRING, lambda r: r.entities.classes),
    ("probability", pa.float64(), lambda r: r.entities.probabilities),
    ("model_id", _STRING, lambda r: pa.repeat(r.model_id, len(r.document))),
    ("metadata", _METADATA, lambda r: r.of_document("metadata")),
    ("entity", _STRING, lambda r: r.mentions.identity("entity")),
]

RELATIONS = pa.schema([(name, kind) for name, kind, _ in _RELATIONS])
ENTITIES = pa.schema([(name, kind) for name, kind, _ in _ENTITIES])
REJECTED = pa.schema([("doc_id", _STRING), ("source", _STRING), ("reason", _STRING)])
VERSIONS = pa.schema([("doc_id", _STRING)])
"""Every document that a batch read, whatever it yielded. Format 1 lacked this table."""


def entity_rows(docs: DocumentBatch, entities: Entities, model: Model | None) -> pa.RecordBatch:
    rows = _EntityRows(docs, entities, model)
    return pa.record_batch([make(rows) for _, _, make in _ENTITIES], schema=ENTITIES)


def relation_rows(
    docs: DocumentBatch, mentions: Mentions, block: PairPredictions, model: Model
) -> pa.RecordBatch:
    rows = _RelationRows(docs, mentions, block, model)
    return pa.record_batch([make(rows) for _, _, make in _RELATIONS], schema=RELATIONS)


def rejected_rows(documents: pa.RecordBatch, reason: str) -> pa.RecordBatch:
    reasons = pa.repeat(reason, documents.num_rows)
    return pa.record_batch([documents["doc_id"], documents["source"], reasons], schema=REJECTED)


def _is_symmetric(rows: _RelationRows) -> np.ndarray:
    return np.array([name in rows.classes.symmetric for name in rows.classes.names])
