"""Candidates with their labels and feature columns, as the Arrow batches that training reads."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.features.assertion.finder import CueFinder
from sparkfcm.features.columns import SPARSE_COLUMN, WORD_COLUMN, to_arrow
from sparkfcm.features.featurizer import count_candidates, featurize
from sparkfcm.features.gold import LABELS, GoldRelations
from sparkfcm.features.pairs import Pairs, pair_blocks
from sparkfcm.features.templates.table import WORDS, Template
from sparkfcm.primitives.lists import booleans

ARGUMENT = pa.struct(
    [
        ("id", pa.string()),
        ("number", pa.int32()),  # among its document's mentions
        ("type", pa.string()),
        # Of its head, for the other sources of types: hashes.
        ("word", pa.int64()),
        ("lemma", pa.int64()),
        ("ner", pa.int64()),
    ]
)

CUE_KIND = pa.field("cue_kind", pa.string())
"""The kind of English cue that governs a pair."""

_COMMON = [
    ("doc_id", pa.string()),
    ("sentence_index", pa.int32()),
    ("sentence_key", pa.int64()),
    ("labels", LABELS),
]


def pairs_schema(templates: Sequence[Template]) -> pa.Schema:
    """The schema of a pairs table: one row per pair, and one column per template."""
    own = [("domain", pa.string()), ("first", ARGUMENT), ("second", ARGUMENT)]
    return pa.schema([*_COMMON, *own, *_fields(templates), CUE_KIND])


def pairable(mentions: Mentions) -> Mentions:
    """Leave out the mentions that are known not to be entities."""
    outside = booleans(pc.equal(mentions.types, OUTSIDE))
    return mentions.take(np.flatnonzero(~outside)) if outside.any() else mentions


def pair_examples(
    docs: DocumentBatch, mentions: Mentions, templates: Sequence[Template]
) -> Iterator[pa.RecordBatch]:
    """Featurize the pairs of each sentence's `mentions`, labelled by the batch's relations."""
    mentions = pairable(mentions)
    return map(PairExamples(docs, mentions, templates).of, pair_blocks(docs.tokens, mentions))


class PairExamples:
    """Featurizes and labels blocks of pairs of some pairable mentions."""

    def __init__(
        self, docs: DocumentBatch, mentions: Mentions, templates: Sequence[Template]
    ) -> None:
        self._docs, self._sentence, self._templates = docs, mentions.sentence, templates
        self._gold = GoldRelations(docs, mentions)
        self._arguments = describe_arguments(docs, mentions)

    def of(self, pairs: Pairs) -> pa.RecordBatch:
        docs, first, second = self._docs, pairs.first_mention, pairs.second_mention
        arrays = [
            *_places(docs, self._sentence[first]),
            self._gold.labels_of(first, second),
            docs.batch["domain"].take(docs.sentences.document[self._sentence[first]]),
            self._arguments.take(first),
            self._arguments.take(second),
            *_features(docs, self._templates, pairs),
            CueFinder().find(docs, pairs.first, pairs.second).kinds(),
        ]
        return pa.record_batch(arrays, schema=pairs_schema(self._templates))


def span_examples(
    docs: DocumentBatch, spans: Spans, labels: pa.Array, templates: Sequence[Template]
) -> pa.RecordBatch:
    """Featurize a block of candidate entities."""
    places = _places(docs, docs.sentence_of_token[spans.head])
    arrays = [*places, labels, *_features(docs, templates, spans)]
    return pa.record_batch(arrays, schema=pa.schema([*_COMMON, *_fields(templates)]))


def describe_arguments(docs: DocumentBatch, mentions: Mentions) -> pa.StructArray:
    """Make one ARGUMENT per mention."""
    tokens, head, document = docs.tokens, mentions.spans.head, docs.document_of(mentions)
    number = (np.arange(len(mentions)) - np.searchsorted(document, document)).astype(np.int32)
    of_head = (layer[head] for layer in (tokens.word, tokens.lemma, tokens.ner))
    fields = [mentions.ids, number, mentions.types, *of_head]
    return pa.StructArray.from_arrays(fields, fields=list(ARGUMENT))


def _fields(templates: Sequence[Template]) -> list[tuple[str, pa.DataType]]:
    return [(t.key, WORD_COLUMN if t.emits == WORDS else SPARSE_COLUMN) for t in templates]


def _places(docs: DocumentBatch, sentence: np.ndarray) -> list[pa.Array]:
    doc_ids = docs.batch["doc_id"].take(docs.sentences.document[sentence])
    return [doc_ids, docs.sentence_index(sentence), docs.sentence_keys[sentence]]


def _features(
    docs: DocumentBatch, templates: Sequence[Template], candidates: Pairs | Spans
) -> list[pa.Array]:
    tokens, count = docs.tokens, count_candidates(candidates)
    return [
        to_arrow(featurize(t, tokens, candidates), count, tokens.word if t.emits == WORDS else None)
        for t in templates
    ]
