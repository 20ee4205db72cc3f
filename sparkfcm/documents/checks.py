"""Brings a reader's document into the schema's conventions, or says why it cannot be."""

from collections import Counter
from collections.abc import Callable
from unicodedata import normalize

import numpy as np

from sparkfcm.documents.alignment import OFFSET_RULE, count_alignment
from sparkfcm.documents.raw_document import (
    Fact,
    RawDocument,
    Relation,
    Span,
    span_array,
    token_ranges,
)
from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.documents.token_checks import check_token_layers
from sparkfcm.errors import DocumentError

_LARGEST_WEIGHT = float(np.finfo(np.float32).max)


def check_document(raw: RawDocument) -> None:
    """Check a document in place, trimming whitespace from the edges of its spans and labels."""
    if not raw.doc_id.strip():
        raise DocumentError("doc_id is empty")
    if len(raw.text) > MAX_CHARACTERS:
        raise DocumentError(
            f"the text has {len(raw.text):,} characters and the limit is {MAX_CHARACTERS:,}; "
            "split it into several documents"
        )
    if raw.tokens is not None:
        raw.tokens = _ordered_spans(raw.text, raw.tokens, "token")
    if raw.sentences is not None:
        sentences = _ordered_spans(raw.text, raw.sentences, "sentence")
        raw.sentences = [(start, end) for start, end in sentences if start < end]
    check_token_layers(raw)
    _check_mentions(raw)
    _check_relations(raw)
    _check_facts(raw)
    _drop_empty_mentions(raw, "blank spans")  # as a slip of the mouse leaves
    _drop_self_relations(raw)


def snap_mentions(raw: RawDocument) -> None:
    """Trim from a checked document's mentions the markup at their edges, which has no tokens."""
    if not raw.mentions:
        return
    tokens = raw.tokens or []
    ranges = token_ranges(span_array(tokens), [(m.start, m.end) for m in raw.mentions])
    for mention, (first, last) in zip(raw.mentions, ranges.tolist(), strict=True):
        if first < last:
            mention.start = max(mention.start, tokens[first][0])
            mention.end = min(mention.end, tokens[last - 1][1])
            if mention.head_offset is not None:
                mention.head_offset = min(max(mention.head_offset, mention.start), mention.end - 1)
        else:
            mention.end = mention.start
    raw.mentions.sort(key=lambda mention: (mention.start, mention.end))
    _drop_empty_mentions(raw, "spans inside markup")
    _drop_self_relations(raw)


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


def _check_mentions(raw: RawDocument) -> None:
    if not raw.mentions:
        return
    spans = [_trimmed(raw.text, m.start, m.end, f"mention {m.id!r}") for m in raw.mentions]
    count_alignment(raw)  # before trimming, which hides how far a span has moved
    for mention, span in zip(raw.mentions, spans, strict=True):
        mention.start, mention.end = span
        mention.type = normalize("NFC", mention.type or "").strip() or None
        mention.entity_id = normalize("NFC", mention.entity_id or "").strip() or None
    [(commonest, count)] = Counter(mention.id for mention in raw.mentions).most_common(1)
    if count > 1:
        raise DocumentError(f"{count} mentions have the id {commonest!r}; give each its own")
    raw.mentions.sort(key=lambda mention: (mention.start, mention.end))


def _check_relations(raw: RawDocument) -> None:
    if not raw.relations:
        return
    ids = {mention.id for mention in raw.mentions or ()}
    distinct = {}
    for relation in raw.relations:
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
    raw.skipped["repeated relations"] += len(raw.relations) - len(distinct)
    raw.relations = list(distinct.values())


def _check_facts(raw: RawDocument) -> None:
    if not raw.facts:
        return
    raw.relations = raw.relations or None  # some pairs are related, and nobody marked which
    facts = [Fact(*(normalize("NFC", part).strip() for part in fact)) for fact in raw.facts]
    for fact in facts:
        if "" in fact:
            raise DocumentError(
                f"the fact {tuple(fact)} has an empty {Fact._fields[fact.index('')]}"
            )
    raw.facts = list(dict.fromkeys(facts))
    raw.skipped["repeated facts"] += len(facts) - len(raw.facts)


def _drop_empty_mentions(raw: RawDocument, counted_as: str) -> None:
    blank = {mention.id for mention in raw.mentions or () if mention.start == mention.end}
    if not blank:
        return
    raw.skipped[counted_as] += len(blank)
    raw.mentions = [mention for mention in raw.mentions or () if mention.id not in blank]
    what = f"relations of {counted_as}"
    _drop_relations(raw, what, lambda r: r.subject in blank or r.object in blank)
    if not raw.mentions:
        raw.unlabel_if_empty()


def _drop_self_relations(raw: RawDocument) -> None:
    spans = {mention.id: (mention.start, mention.end) for mention in raw.mentions or ()}
    what = "relations of a mention to itself"
    _drop_relations(raw, what, lambda r: spans[r.subject] == spans[r.object])


def _drop_relations(raw: RawDocument, what: str, unusable: Callable[[Relation], bool]) -> None:
    given = raw.relations or []
    kept = [relation for relation in given if not unusable(relation)]
    if len(kept) < len(given):
        raw.skipped[what] += len(given) - len(kept)
        raw.relations = kept
        raw.unlabel_if_empty()
