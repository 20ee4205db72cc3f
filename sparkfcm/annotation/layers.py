"""Adds the layers that checked drafts lack, and keeps the ones that they have."""

from collections.abc import Sequence

from sparkfcm.annotation.boundaries import sentence_spans, sentence_starts
from sparkfcm.documents.draft import Draft, span_array


def add_missing_layers(drafts: Sequence[Draft], *, annotator: str, ner: bool) -> None:
    """Complete drafts in place. Those with tokens, lemmas, POS and heads never load spaCy."""
    incomplete = []
    for draft in drafts:
        if draft.tokens is None or None in (draft.lemmas, draft.pos, draft.heads):
            incomplete.append(draft)
        else:
            tokens = span_array(draft.tokens)
            draft.sentences = sentence_spans(tokens, sentence_starts(draft, tokens))
    if incomplete:
        from sparkfcm.annotation.parsing import annotate  # importing spaCy takes seconds

        annotate(incomplete, annotator, ner=ner)
