"""Turns complete documents into rows of the documents table, and back."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparkfcm.documents import schema
from sparkfcm.documents.arcs import depths
from sparkfcm.documents.heads import find_heads
from sparkfcm.documents.raw_document import (
    STRING_LAYERS,
    Fact,
    Mention,
    RawDocument,
    Relation,
    span_array,
    token_ranges,
)
from sparkfcm.errors import DocumentError
from sparkfcm.primitives.hashing import hash_strings

_DOCUMENT_FIELDS = ("doc_id", "text", "domain", "metadata", "source", "annotator", "parse_scheme")
_COPIED = (*_DOCUMENT_FIELDS, *STRING_LAYERS, "heads", "tags")


def to_row(raw: RawDocument) -> dict[str, Any]:
    """The row of a checked document that has tokens, and sentences that cover them."""
    tokens = span_array(raw.tokens or [])
    sentences = token_ranges(tokens, raw.sentences or [])
    _check_limit(sentences[:, 1] - sentences[:, 0], schema.MAX_TOKENS_PER_SENTENCE, "tokens")
    row = {name: getattr(raw, name) for name in _COPIED}
    row["token_starts"], row["token_ends"] = tokens.T.astype(np.int32, order="C")
    row["sentences"] = [
        (*span, *covered)
        for span, covered in zip(raw.sentences or [], sentences.tolist(), strict=True)
    ]
    if raw.mentions is not None:
        row["mentions"] = _mention_rows(raw, raw.mentions, tokens, sentences)
    if raw.relations is not None:
        row["relations"] = [(r.subject, r.object, r.label, r.weight) for r in raw.relations]
    if raw.facts is not None:
        row["facts"] = [tuple(fact) for fact in raw.facts]
    if raw.relations is not None or raw.facts is not None:
        row["labelled_pairs"] = raw.labelled_pairs
    row["format_version"] = schema.FORMAT_VERSION
    return row


def from_row(row: dict[str, Any]) -> RawDocument:
    """The document of a row, as Arrow's `to_pylist` gives it."""
    raw = RawDocument(**{name: row[name] for name in _COPIED if name in row})
    raw.tags, raw.metadata = dict(raw.tags or ()), dict(raw.metadata or ())
    raw.tokens = list(zip(row["token_starts"], row["token_ends"], strict=True))
    raw.sentences = [(sentence["start"], sentence["end"]) for sentence in row["sentences"]]
    if (mentions := row["mentions"]) is not None:
        ranges = span_array([(m["token_start"], m["token_end"]) for m in mentions])
        raw.mentions = []
        for m, default in zip(mentions, _default_heads(raw, ranges), strict=True):
            head = None if m["head"] == default else max(m["start"], row["token_starts"][m["head"]])
            names = m["type"], m["subtype"], m["level"]
            mention = Mention(m["id"], m["start"], m["end"], *names, head, entity_id=m["entity_id"])
            raw.mentions.append(mention)
    if row["relations"] is not None:
        raw.relations = [Relation(**relation) for relation in row["relations"]]
    if row.get("facts") is not None:
        raw.facts = [Fact(**fact) for fact in row["facts"]]
    raw.labelled_pairs = row["labelled_pairs"] or raw.labelled_pairs
    return raw


def _mention_rows(
    raw: RawDocument,
    mentions: list[Mention],
    tokens: NDArray[np.int64],
    sentences: NDArray[np.int64],
) -> list[tuple[Any, ...]]:
    ranges = token_ranges(tokens, [(mention.start, mention.end) for mention in mentions])
    for empty in np.flatnonzero(ranges[:, 0] >= ranges[:, 1]):
        raise DocumentError(f"mention {mentions[empty].id!r} covers none of the given tokens")
    heads, rows = [], []
    for mention, (first, last), head in zip(
        mentions, ranges.tolist(), _default_heads(raw, ranges), strict=True
    ):
        if mention.head_offset is not None:
            head = int(tokens[:, 1].searchsorted(mention.head_offset, side="right"))
            if not first <= head < last:
                raise DocumentError(f"the head of mention {mention.id!r} lies outside it")
        heads.append(head)
        span = (mention.start, mention.end, first, last)
        names = mention.type, mention.subtype, mention.level, mention.entity_id
        rows.append((mention.id, *span, head, *names))
    per_sentence = np.bincount(sentences[:, 1].searchsorted(heads, side="right"))
    _check_limit(per_sentence, schema.MAX_MENTIONS_PER_SENTENCE, "mentions")
    return rows


def _default_heads(raw: RawDocument, ranges: NDArray[np.int64]) -> list[int]:
    """The head of each range of tokens, shape (ranges, 2), where the input names none."""
    count = len(raw.tokens or ())
    pos = hash_strings(pa.array(raw.pos or [""] * count, pa.string()))
    starts, ends = ranges.T.astype(np.int32, order="C")
    heads = find_heads(depths(raw.heads or [schema.ROOT] * count), pos, starts, ends)
    return list(heads.tolist())


def _check_limit(per_sentence: NDArray[np.int64], limit: int, what: str) -> None:
    if per_sentence.max(initial=0) > limit:
        raise DocumentError(
            f"sentence {per_sentence.argmax()} has {per_sentence.max():,} {what} and the limit is "
            f"{limit:,}; split it"
        )
