"""Candidates with their labels and feature columns, as the Arrow batches that training reads."""

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.corpus import Corpus, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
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

_COMMON = [
    ("doc_id", pa.string()),
    ("sentence_index", pa.int32()),
    ("sentence_key", pa.int64()),
    ("labels", LABELS),
]


def pairs_schema(templates: Sequence[Template]) -> pa.Schema:
    """The schema of a pairs table: one row per pair, and one column per template."""
    own = [("domain", pa.string()), ("first", ARGUMENT), ("second", ARGUMENT)]
    return pa.schema([*_COMMON, *own, *_fields(templates)])


def pairable(mentions: Mentions) -> Mentions:
    """Leave out the mentions that are known not to be entities."""
    outside = booleans(pc.equal(mentions.types, OUTSIDE))
    return mentions.take(np.flatnonzero(~outside)) if outside.any() else mentions


def pair_examples(
    corpus: Corpus, mentions: Mentions, templates: Sequence[Template]
) -> Iterator[pa.RecordBatch]:
    """Featurize every pair of `mentions`, labelled by the corpus's relations."""
    mentions = pairable(mentions)
    gold, arguments = GoldRelations(corpus, mentions), describe_arguments(corpus, mentions)
    for pairs in pair_blocks(corpus.tokens, mentions):
        first, second = pairs.first_mention, pairs.second_mention
        arrays = [
            *_places(corpus, mentions.sentence[first]),
            gold.labels_of(first, second),
            corpus.batch["domain"].take(corpus.sentences.document[mentions.sentence[first]]),
            arguments.take(first),
            arguments.take(second),
            *_features(corpus, templates, pairs),
        ]
        yield pa.record_batch(arrays, schema=pairs_schema(templates))


def span_examples(
    corpus: Corpus, spans: Spans, labels: pa.Array, templates: Sequence[Template]
) -> pa.RecordBatch:
    """Featurize a block of candidate entities."""
    places = _places(corpus, corpus.sentence_of_token[spans.head])
    arrays = [*places, labels, *_features(corpus, templates, spans)]
    return pa.record_batch(arrays, schema=pa.schema([*_COMMON, *_fields(templates)]))


def describe_arguments(corpus: Corpus, mentions: Mentions) -> pa.StructArray:
    """Make one ARGUMENT per mention."""
    tokens, head, document = corpus.tokens, mentions.spans.head, corpus.document_of(mentions)
    number = (np.arange(len(mentions)) - np.searchsorted(document, document)).astype(np.int32)
    of_head = (layer[head] for layer in (tokens.word, tokens.lemma, tokens.ner))
    fields = [mentions.ids, number, mentions.types, *of_head]
    return pa.StructArray.from_arrays(fields, fields=list(ARGUMENT))


def _fields(templates: Sequence[Template]) -> list[tuple[str, pa.DataType]]:
    return [(t.key, WORD_COLUMN if t.emits == WORDS else SPARSE_COLUMN) for t in templates]


def _places(corpus: Corpus, sentence: np.ndarray) -> list[pa.Array]:
    doc_ids = corpus.batch["doc_id"].take(corpus.sentences.document[sentence])
    return [doc_ids, corpus.sentence_index(sentence), corpus.sentence_keys[sentence]]


def _features(
    corpus: Corpus, templates: Sequence[Template], candidates: Pairs | Spans
) -> list[pa.Array]:
    tokens, count = corpus.tokens, count_candidates(candidates)
    return [
        to_arrow(featurize(t, tokens, candidates), count, tokens.word if t.emits == WORDS else None)
        for t in templates
    ]
