"""From bytes to records to rows. A bad document travels on as its error, beside the good ones."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import pyarrow as pa

from sparkfcm.annotation.layers import add_missing_layers
from sparkfcm.documents.checks import check_draft
from sparkfcm.documents.draft import Draft
from sparkfcm.documents.rows import to_row
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Format, Record, split_lines

GROUP_CHARACTERS = 500_000
GROUP_DOCUMENTS = 5_000


class Converted(NamedTuple):
    documents: pa.RecordBatch
    errors: list[DocumentError]


def cut_records(
    path: str, line: int | None, content: bytes, options: IngestOptions
) -> Iterable[Record | DocumentError]:
    """The records in a whole file or, given its number, in one line of it."""
    try:
        whole = Record(path, line, content.decode(options.encoding).removeprefix("\ufeff"))
    except UnicodeError as error:
        reason = f"not {options.encoding} text ({error}); name its encoding with --encoding"
        return [DocumentError(reason, source=Record(path, line, "").source)]
    if not whole.text.strip():
        return []
    if split := options.reader.split:
        return split(whole)
    lines = enumerate(split_lines(whole.text), line or 1)
    # Files joined with `cat` keep their BOMs.
    return (Record(path, n, text.removeprefix("\ufeff")) for n, text in lines if text.strip())


def convert(
    records: Iterable[Record | DocumentError], options: IngestOptions
) -> Iterator[Converted]:
    """Parse, check and annotate records, in groups of bounded size."""
    reader = options.reader
    group: list[Draft | DocumentError] = []
    characters = 0
    for record in records:
        if isinstance(record, DocumentError):
            group.append(record)
        else:
            group.append(_checked_draft(record, reader, options))
            characters += len(record.text)
        if characters >= GROUP_CHARACTERS or len(group) >= GROUP_DOCUMENTS:
            yield _complete(group, options)
            group, characters = [], 0
    if group:
        yield _complete(group, options)


def _checked_draft(record: Record, reader: Format, options: IngestOptions) -> Draft | DocumentError:
    doc_id = None
    try:
        draft = reader.parse(record)
        doc_id, draft.source = draft.doc_id, record.source
        if options.reparse:
            draft.heads = draft.deps = None
        draft.labelled_pairs = options.pairs or draft.labelled_pairs
        check_draft(draft)
        for relation in draft.relations or ():
            if relation.label in options.no_relation:
                relation.label = None
    except DocumentError as error:
        return DocumentError(error.reason, error.doc_id or doc_id, error.source or record.source)
    return draft


def _complete(group: list[Draft | DocumentError], options: IngestOptions) -> Converted:
    drafts = [item for item in group if isinstance(item, Draft)]
    errors = [item for item in group if isinstance(item, DocumentError)]
    add_missing_layers(drafts, annotator=options.annotator, ner=options.ner)
    rows = []
    for draft in drafts:
        try:
            rows.append(to_row(draft))
        except DocumentError as error:
            errors.append(DocumentError(error.reason, draft.doc_id, draft.source))
    return Converted(pa.RecordBatch.from_pylist(rows, DOCUMENTS), errors)


def duplicate_id(doc_id: str, first_source: str, second_source: str) -> DocumentError:
    reason = f"has the same doc_id as {first_source}; ids must be unique within a batch"
    return DocumentError(reason, doc_id, second_source)
