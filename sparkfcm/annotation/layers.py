"""Adds the layers that checked documents lack, and keeps the ones that they have."""

from collections.abc import Sequence

from sparkfcm.annotation.boundaries import sentence_spans, sentence_starts
from sparkfcm.documents.raw_document import RawDocument, span_array


def add_missing_layers(raw_documents: Sequence[RawDocument], *, annotator: str, ner: bool) -> None:
    """Complete documents in place. Those with tokens, lemmas, POS and heads never load spaCy."""
    incomplete = []
    for raw in raw_documents:
        if raw.tokens is None or None in (raw.lemmas, raw.pos, raw.heads):
            incomplete.append(raw)
        else:
            tokens = span_array(raw.tokens)
            raw.sentences = sentence_spans(tokens, sentence_starts(raw, tokens))
    if incomplete:
        from sparkfcm.annotation.parsing import annotate  # importing spaCy takes seconds

        annotate(incomplete, annotator, ner=ner)
