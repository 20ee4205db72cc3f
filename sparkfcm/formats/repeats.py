"""What becomes of documents that share an id: one is kept, and the others skipped or refused."""

from collections import defaultdict
from typing import Any, NamedTuple, Self

import pyarrow as pa

from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions


class RepeatRule(NamedTuple):
    same_in: tuple[str, ...]  # the columns in which a copy agrees with the document that is kept
    most_of: tuple[str, ...]  # the document with most of these is kept, or else the first
    counted_as: str

    @classmethod
    def of(cls, options: IngestOptions) -> Self:
        if options.has_file_per_annotator:
            return cls(("text",), ("relations", "mentions"), "further copies of an example")
        content = ("text", "domain", "metadata", "mentions", "relations", "facts")
        return cls(content, (), "repeated documents")


def duplicate_id(doc_id: str, kept_source: str, source: str) -> DocumentError:
    reason = f"has the same doc_id as {kept_source}, with other content; give it its own id"
    return DocumentError(reason, doc_id, source)


def drop_repeats(documents: pa.Table, rule: RepeatRule) -> pa.Table:
    """The table with one row for each id. Raises if two with one id differ."""
    if len(documents["doc_id"].unique()) == len(documents):
        return documents
    rows_by_id = defaultdict(list)
    for index, doc_id in enumerate(documents["doc_id"].to_pylist()):
        rows_by_id[doc_id].append(index)
    kept = [_kept(documents, rows, rule) if rows[1:] else rows[0] for rows in rows_by_id.values()]
    return documents.take(kept)


def _kept(documents: pa.Table, indices: list[int], rule: RepeatRule) -> int:
    def amounts(index: int) -> list[int]:
        return [-1 if rows[index][n] is None else len(rows[index][n]) for n in rule.most_of]

    rows: dict[int, dict[str, Any]] = {i: documents.slice(i, 1).to_pylist()[0] for i in indices}
    best = max(indices, key=amounts)
    for row in rows.values():
        if any(row[name] != rows[best][name] for name in rule.same_in):
            raise duplicate_id(row["doc_id"], rows[best]["source"], row["source"])
    return best
