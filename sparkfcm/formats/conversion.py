"""From bytes to records to rows. A bad document travels on as its error, beside the good ones."""

from collections.abc import Iterable, Iterator

from sparkfcm.annotation.layers import add_missing_layers
from sparkfcm.documents.checks import check_draft
from sparkfcm.documents.draft import Draft
from sparkfcm.documents.rows import Row, to_row
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Format, Record, split_lines

GROUP_CHARACTERS = 500_000
GROUP_DOCUMENTS = 5_000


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
) -> Iterator[list[Row | DocumentError]]:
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
            yield _rows(group, options)
            group, characters = [], 0
    if group:
        yield _rows(group, options)


def _checked_draft(record: Record, reader: Format, options: IngestOptions) -> Draft | DocumentError:
    doc_id = None
    try:
        draft = reader.parse(record)
        doc_id, draft.source = draft.doc_id, record.source
        if options.reparse:
            draft.heads = draft.deps = None
        draft.labelled_pairs = options.pairs or draft.labelled_pairs
        for relation in draft.relations or ():
            if relation.label in options.no_relation:
                relation.label = None
        check_draft(draft)
    except DocumentError as error:
        return DocumentError(error.reason, error.doc_id or doc_id, error.source or record.source)
    return draft


def _rows(group: list[Draft | DocumentError], options: IngestOptions) -> list[Row | DocumentError]:
    drafts = [draft for draft in group if isinstance(draft, Draft)]
    add_missing_layers(drafts, annotator=options.annotator, ner=options.ner)
    return [_row(item) if isinstance(item, Draft) else item for item in group]


def _row(draft: Draft) -> Row | DocumentError:
    try:
        return to_row(draft)
    except DocumentError as error:
        return DocumentError(error.reason, draft.doc_id, draft.source)


def duplicate_id(doc_id: str, first_source: str, second_source: str) -> DocumentError:
    reason = f"has the same doc_id as {first_source}; ids must be unique within a batch"
    return DocumentError(reason, doc_id, second_source)
