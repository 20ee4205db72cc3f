"""Brings a reader's draft into the schema's conventions, or says why it cannot be."""

from collections import Counter
from collections.abc import Callable
from unicodedata import normalize

import numpy as np

from sparkfcm.documents.alignment import OFFSET_RULE, count_alignment
from sparkfcm.documents.draft import Draft, Relation, Span
from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.documents.token_checks import check_token_layers
from sparkfcm.errors import DocumentError

_LARGEST_WEIGHT = float(np.finfo(np.float32).max)


def check_draft(draft: Draft) -> None:
    """Check a draft in place, trimming whitespace from the edges of its spans and labels."""
    if not draft.doc_id.strip():
        raise DocumentError("doc_id is empty")
    if len(draft.text) > MAX_CHARACTERS:
        raise DocumentError(
            f"the text has {len(draft.text):,} characters and the limit is {MAX_CHARACTERS:,}; "
            "split it into several documents"
        )
    if draft.tokens is not None:
        draft.tokens = _ordered_spans(draft.text, draft.tokens, "token")
    if draft.sentences is not None:
        sentences = _ordered_spans(draft.text, draft.sentences, "sentence")
        draft.sentences = [(start, end) for start, end in sentences if start < end]
    check_token_layers(draft)
    _check_mentions(draft)
    _check_relations(draft)
    _drop_blank_mentions(draft)
    _drop_self_relations(draft)


def _trimmed(text: str, start: int, end: int, what: str) -> Span:
    if not 0 <= start <= end <= len(text):
        raise DocumentError(
            f"{what} spans [{start}, {end}), which is not within the text's {len(text)} "
            f"characters; {OFFSET_RULE}"
        )
    covered = text[start:end].lstrip()
    start = end - len(covered)
    return start, start + len(covered.rstrip())


def _ordered_spans(text: str, spans: list[Span], what: str) -> list[Span]:
    previous_end = 0
    trimmed = []
    for index, span in enumerate(spans):
        start, end = _trimmed(text, *span, f"{what} {index}")
        if start < previous_end:
            raise DocumentError(
                f"{what} {index} starts at {start}, before the previous one ends at "
                f"{previous_end}; {what}s must be in order and must not overlap"
            )
        trimmed.append((start, end))
        previous_end = end
    return trimmed


def _check_mentions(draft: Draft) -> None:
    if not draft.mentions:
        return
    spans = [_trimmed(draft.text, m.start, m.end, f"mention {m.id!r}") for m in draft.mentions]
    count_alignment(draft)  # before trimming, which hides how far a span has moved
    for mention, span in zip(draft.mentions, spans, strict=True):
        mention.start, mention.end = span
        mention.type = normalize("NFC", mention.type or "").strip() or None
    [(commonest, count)] = Counter(mention.id for mention in draft.mentions).most_common(1)
    if count > 1:
        raise DocumentError(f"{count} mentions have the id {commonest!r}; give each its own")
    draft.mentions.sort(key=lambda mention: (mention.start, mention.end))


def _check_relations(draft: Draft) -> None:
    if not draft.relations:
        return
    ids = {mention.id for mention in draft.mentions or ()}
    distinct = {}
    for relation in draft.relations:
        what = f"the relation from {relation.subject!r} to {relation.object!r}"
        for end in (relation.subject, relation.object):
            if end not in ids:
                raise DocumentError(f"{what} names {end!r}, which is not the id of a mention")
        relation.label = relation.label and normalize("NFC", relation.label).strip()
        if relation.label == "":
            raise DocumentError(f"{what} has an empty label; use null for no relation")
        if not 0 <= relation.weight <= _LARGEST_WEIGHT:
            raise DocumentError(f"{what} has weight {relation.weight}; use a finite one, 0 or more")
        distinct[relation.subject, relation.object, relation.label, relation.weight] = relation
    draft.skipped["repeated relations"] += len(draft.relations) - len(distinct)
    draft.relations = list(distinct.values())


def _drop_blank_mentions(draft: Draft) -> None:
    """A slip of the mouse leaves a span that holds only whitespace, or nothing."""
    blank = {mention.id for mention in draft.mentions or () if mention.start == mention.end}
    if not blank:
        return
    draft.skipped["blank spans"] += len(blank)
    draft.mentions = [mention for mention in draft.mentions or () if mention.id not in blank]
    what = "relations of blank spans"
    _drop_relations(draft, what, lambda r: r.subject in blank or r.object in blank)
    if not draft.mentions:
        draft.unlabel_if_empty()


def _drop_self_relations(draft: Draft) -> None:
    spans = {mention.id: (mention.start, mention.end) for mention in draft.mentions or ()}
    what = "relations of a mention to itself"
    _drop_relations(draft, what, lambda r: spans[r.subject] == spans[r.object])


def _drop_relations(draft: Draft, what: str, unusable: Callable[[Relation], bool]) -> None:
    given = draft.relations or []
    kept = [relation for relation in given if not unusable(relation)]
    if len(kept) < len(given):
        draft.skipped[what] += len(given) - len(kept)
        draft.relations = kept
        draft.unlabel_if_empty()
