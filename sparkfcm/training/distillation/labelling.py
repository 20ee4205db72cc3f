"""The teacher's labels on the sample: documents with soft mentions and weighted relations."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.documents.schema import DOCUMENTS, MENTION, RELATION
from sparkfcm.documents.validation import accept
from sparkfcm.extraction.transformer import ScoredSpans, find_mentions, score_pairs, score_spans
from sparkfcm.features.gold import LABEL_COLUMNS
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.model import EndToEndModel
from sparkfcm.models.transformer.model import Transformer
from sparkfcm.models.transformer.reading import Reading
from sparkfcm.primitives.arrow_columns import as_lists, struct_of
from sparkfcm.training.distillation.sample import COLUMNS
from sparkfcm.training.examples.soft_labels import SOFT_MENTION, SOFT_MENTIONS

TAUGHT = pa.schema(
    [*map(DOCUMENTS.field, [*COLUMNS, *LABEL_COLUMNS]), (SOFT_MENTIONS, pa.list_(SOFT_MENTION))]
)

_LEAST_PROBABILITY = 0.02
_SENTENCES_AT_ONCE = 256


def label(model: EndToEndModel, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """`batches` are of the sample, in which a document is one sentence."""
    assert model.relations is not None
    assert model.relations.manifest.teacher is not None
    teacher = Transformer.load(model.relations.manifest.teacher, model.files)
    for batch in batches:
        for start in range(0, len(batch), _SENTENCES_AT_ONCE):
            docs = accept(batch.slice(start, _SENTENCES_AT_ONCE), ())
            for reading in teacher.read(docs, np.arange(len(docs))):
                yield _labelled(teacher, reading).take(reading.sentences)


def _labelled(teacher: Transformer, reading: Reading) -> pa.RecordBatch:
    docs, scored = reading.corpus, score_spans(teacher, reading)
    mentions, _ = find_mentions(teacher, reading, scored, teacher.calibrations.mentions.threshold)
    columns = {name: pa.nulls(len(docs), DOCUMENTS.field(name).type) for name in LABEL_COLUMNS}
    columns |= {name: docs.batch[name] for name in COLUMNS}
    columns |= {
        "mentions": _mentions(docs, mentions),
        "relations": _relations(teacher, reading, mentions),
        "labelled_pairs": pa.repeat("all", len(docs)),
        SOFT_MENTIONS: _soft_mentions(teacher, docs, scored),
    }
    return pa.record_batch(columns, schema=TAUGHT)


def _mentions(docs: DocumentBatch, mentions: Mentions) -> pa.Array:
    spans, base = mentions.spans, mentions.spans.sentence_start
    listed = struct_of(
        MENTION,
        id=mentions.ids,
        start=mentions.start,
        end=mentions.end,
        token_start=spans.start - base,
        token_end=spans.end - base,
        head=spans.head - base,
        type=mentions.types,
    )
    return as_lists(listed, mentions.sentence, len(docs))


def _soft_mentions(teacher: Transformer, docs: DocumentBatch, scored: ScoredSpans) -> pa.Array:
    rows, types = np.nonzero(scored.probabilities >= _LEAST_PROBABILITY)
    rows, types = rows[types != NOTHING], types[types != NOTHING]
    spans = scored.spans.take(rows)
    listed = struct_of(
        SOFT_MENTION,
        token_start=spans.start - spans.sentence_start,
        token_end=spans.end - spans.sentence_start,
        type=pa.array(teacher.labels.types.names, pa.string()).take(types),
        probability=scored.probabilities[rows, types],
    )
    return as_lists(listed, docs.sentence_of_token[spans.start], len(docs))


def _relations(teacher: Transformer, reading: Reading, mentions: Mentions) -> pa.Array:
    """A pair is listed once for each class that it may well have, unless that is only NOTHING."""
    first, second, probabilities = score_pairs(teacher, reading, mentions)
    likely = probabilities >= _LEAST_PROBABILITY
    rows, numbers = np.nonzero(likely & likely[:, NOTHING + 1 :].any(axis=1, keepdims=True))
    classes = teacher.labels.relations
    backwards = np.array(classes.reversed)[numbers]
    listed = struct_of(
        RELATION,
        subject=mentions.ids.take(np.where(backwards, second[rows], first[rows])),
        object=mentions.ids.take(np.where(backwards, first[rows], second[rows])),
        label=pa.array(classes.names, pa.string()).take(numbers),
        weight=probabilities[rows, numbers],
    )
    return as_lists(listed, mentions.sentence[first[rows]], len(reading.corpus))
