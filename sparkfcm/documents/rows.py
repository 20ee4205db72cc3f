"""Turns complete drafts into rows of the documents table, and back."""

from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from sparkfcm.documents import schema
from sparkfcm.documents.arcs import depths
from sparkfcm.documents.draft import (
    STRING_LAYERS,
    Draft,
    Mention,
    Relation,
    span_array,
    token_ranges,
)
from sparkfcm.documents.heads import find_heads
from sparkfcm.errors import DocumentError
from sparkfcm.primitives.hashing import hash_strings

_DOCUMENT_FIELDS = ("doc_id", "text", "domain", "metadata", "source", "annotator", "parse_scheme")
_COPIED = (*_DOCUMENT_FIELDS, *STRING_LAYERS, "heads", "tags")


def to_row(draft: Draft) -> dict[str, Any]:
    """The row of a checked draft that has tokens, and sentences that cover them."""
    tokens = span_array(draft.tokens or [])
    sentences = token_ranges(tokens, draft.sentences or [])
    _check_limit(sentences[:, 1] - sentences[:, 0], schema.MAX_TOKENS_PER_SENTENCE, "tokens")
    row = {name: getattr(draft, name) for name in _COPIED}
    row["token_starts"], row["token_ends"] = tokens.T.astype(np.int32, order="C")
    row["sentences"] = [
        (*span, *covered)
        for span, covered in zip(draft.sentences or [], sentences.tolist(), strict=True)
    ]
    if draft.mentions is not None:
        row["mentions"] = _mention_rows(draft, draft.mentions, tokens, sentences)
    if draft.relations is not None:
        row["relations"] = [(r.subject, r.object, r.label, r.weight) for r in draft.relations]
        row["labelled_pairs"] = draft.labelled_pairs
    row["format_version"] = schema.FORMAT_VERSION
    return row


def from_row(row: dict[str, Any]) -> Draft:
    """The draft of a row, as Arrow's `to_pylist` gives it."""
    draft = Draft(**{name: row[name] for name in _COPIED if name in row})
    draft.tags, draft.metadata = dict(draft.tags or ()), dict(draft.metadata or ())
    draft.tokens = list(zip(row["token_starts"], row["token_ends"], strict=True))
    draft.sentences = [(sentence["start"], sentence["end"]) for sentence in row["sentences"]]
    if (mentions := row["mentions"]) is not None:
        ranges = span_array([(m["token_start"], m["token_end"]) for m in mentions])
        draft.mentions = []
        for m, default in zip(mentions, _default_heads(draft, ranges), strict=True):
            head = None if m["head"] == default else max(m["start"], row["token_starts"][m["head"]])
            names = m["type"], m["subtype"], m["level"]
            draft.mentions.append(Mention(m["id"], m["start"], m["end"], *names, head))
    if row["relations"] is not None:
        draft.relations = [Relation(**relation) for relation in row["relations"]]
        draft.labelled_pairs = row["labelled_pairs"]
    return draft


def _mention_rows(
    draft: Draft, mentions: list[Mention], tokens: NDArray[np.int64], sentences: NDArray[np.int64]
) -> list[tuple[Any, ...]]:
    ranges = token_ranges(tokens, [(mention.start, mention.end) for mention in mentions])
    for empty in np.flatnonzero(ranges[:, 0] >= ranges[:, 1]):
        raise DocumentError(f"mention {mentions[empty].id!r} covers none of the given tokens")
    heads, rows = [], []
    for mention, (first, last), head in zip(
        mentions, ranges.tolist(), _default_heads(draft, ranges), strict=True
    ):
        if mention.head_offset is not None:
            head = int(tokens[:, 1].searchsorted(mention.head_offset, side="right"))
            if not first <= head < last:
                raise DocumentError(f"the head of mention {mention.id!r} lies outside it")
        heads.append(head)
        span = (mention.start, mention.end, first, last)
        rows.append((mention.id, *span, head, mention.type, mention.subtype, mention.level))
    per_sentence = np.bincount(sentences[:, 1].searchsorted(heads, side="right"))
    _check_limit(per_sentence, schema.MAX_MENTIONS_PER_SENTENCE, "mentions")
    return rows


def _default_heads(draft: Draft, ranges: NDArray[np.int64]) -> list[int]:
    """The head of each range of tokens, shape (ranges, 2), where the input names none."""
    count = len(draft.tokens or ())
    pos = hash_strings(pa.array(draft.pos or [""] * count, pa.string()))
    starts, ends = ranges.T.astype(np.int32, order="C")
    heads = find_heads(depths(draft.heads or [schema.ROOT] * count), pos, starts, ends)
    return list(heads.tolist())


def _check_limit(per_sentence: NDArray[np.int64], limit: int, what: str) -> None:
    if per_sentence.max(initial=0) > limit:
        raise DocumentError(
            f"sentence {per_sentence.argmax()} has {per_sentence.max():,} {what} and the limit is "
            f"{limit:,}; split it"
        )
