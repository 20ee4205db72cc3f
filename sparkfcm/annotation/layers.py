"""Adds the layers that checked documents lack, and keeps the ones that they have."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from sparkfcm.annotation.boundaries import sentence_spans, sentence_starts
from sparkfcm.documents.checks import snap_mentions
from sparkfcm.documents.raw_document import RawDocument, Span, span_array
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.segmentation.rules import TokenizerRules, load_rules
from sparkfcm.segmentation.segmenter import Segmenter, segmenter_for

_SPANS = pa.list_(pa.struct([("start", pa.int32()), ("end", pa.int32())]))


def add_missing_layers(
    raw_documents: Sequence[RawDocument],
    *,
    annotator: str,
    rules: TokenizerRules | None = None,
    parse: bool = True,
    ner: bool = True,
) -> None:
    """Complete documents in place. Those with tokens, lemmas, POS and heads never load spaCy.

    Tokens and sentences follow `rules`, which are by default the annotator's.
    """
    untokenized = [raw for raw in raw_documents if raw.tokens is None]
    unsplit = [raw for raw in raw_documents if raw.tokens is not None and raw.heads is None]
    for raw in raw_documents:
        if raw.heads is not None:
            _close_sentences(raw)
    if untokenized or unsplit:
        rules = rules or load_rules(annotator)
        segmenter = segmenter_for(rules)
        _tokenize(untokenized, segmenter)
        _split_sentences(unsplit, segmenter)
        for raw in untokenized + unsplit:
            raw.annotator = rules.annotator  # unless a pipeline goes on to parse it
    incomplete = [raw for raw in raw_documents if None in (raw.lemmas, raw.pos, raw.heads)]
    if parse and incomplete:
        from sparkfcm.annotation.parsing import annotate  # importing spaCy takes seconds

        annotate(incomplete, annotator, ner=ner)


def segment_texts(texts: pa.RecordBatch, rules: TokenizerRules) -> dict[str, pa.Array]:
    """The columns of `texts`, with those of their tokens and sentences. No token meets Python."""
    columns = dict(zip(texts.schema.names, texts.columns, strict=True))
    columns["annotator"] = pa.repeat(rules.annotator, len(texts))
    return columns | segmenter_for(rules).segment(texts["text"]).columns()


def _tokenize(raw_documents: list[RawDocument], segmenter: Segmenter) -> None:
    if not raw_documents:
        return
    given = pa.array([raw.sentences for raw in raw_documents], _SPANS)
    found = segmenter.segment(_texts(raw_documents), given)
    rows = zip(*(column.to_pylist() for column in found.columns().values()), strict=True)
    for raw, (starts, ends, words, sentences) in zip(raw_documents, rows, strict=True):
        raw.tokens, raw.words = list(zip(starts, ends, strict=True)), words
        raw.sentences = _spans(sentences)
        snap_mentions(raw)


def _split_sentences(raw_documents: list[RawDocument], segmenter: Segmenter) -> None:
    """Given sentences stay whole, and the tokens outside them are split as usual."""
    if not raw_documents:
        return
    tokens, integers = [span_array(d.tokens or []) for d in raw_documents], pa.list_(pa.int32())
    starts, ends = (pa.array([t[:, side].tolist() for t in tokens], integers) for side in (0, 1))
    words = pa.array([raw.spell_words() for raw in raw_documents], DOCUMENTS.field("words").type)
    found = segmenter.split_sentences(_texts(raw_documents), starts, ends, words)
    for raw, sentences in zip(raw_documents, found.to_pylist(), strict=True):
        _close_sentences(raw, [sentence["token_start"] for sentence in sentences])


def _close_sentences(raw: RawDocument, found: Sequence[int] = ()) -> None:
    """Make the sentences cover every token. `found` are tokens that seem to start one."""
    tokens = span_array(raw.tokens or [])
    starts = sentence_starts(raw, tokens, np.array(found, np.int64))
    raw.sentences = sentence_spans(tokens, starts)


def _texts(raw_documents: list[RawDocument]) -> pa.Array:
    return pa.array([raw.text for raw in raw_documents], pa.string())


def _spans(sentences: list[dict[str, int]]) -> list[Span]:
    return [(sentence["start"], sentence["end"]) for sentence in sentences]
