"""From records to rows. A bad document travels on as its error, beside the good ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa

from sparkfcm.annotation.layers import add_missing_layers
from sparkfcm.documents.checks import check_draft
from sparkfcm.documents.draft import Draft
from sparkfcm.documents.rows import to_row
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Format, Item, Record, Skipped

GROUP_CHARACTERS = 500_000
GROUP_DOCUMENTS = 5_000


class Converted(NamedTuple):
    documents: pa.RecordBatch
    errors: list[DocumentError]
    skipped: Counter[str]
    alignment: Counter[str]  # for `check_alignment`, once summed over the batch


def convert(records: Iterable[Item], options: IngestOptions) -> Iterator[Converted]:
    """Parse, check and annotate records, in groups of bounded size."""
    reader = options.reader
    group: list[Draft | Skipped | DocumentError] = []
    characters = 0
    for record in records:
        if not isinstance(record, Record):
            group.append(record)
        else:
            group.append(_checked_draft(record, reader, options))
            characters += len(record.text) + len(record.standoff)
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


def _complete(group: list[Draft | Skipped | DocumentError], options: IngestOptions) -> Converted:
    drafts = [item for item in group if isinstance(item, Draft)]
    errors = [item for item in group if isinstance(item, DocumentError)]
    skipped = Counter(item.what for item in group if isinstance(item, Skipped))
    add_missing_layers(drafts, annotator=options.annotator, ner=options.ner)
    rows = []
    alignment: Counter[str] = Counter()
    for draft in drafts:
        try:
            rows.append(to_row(draft))
            skipped.update(draft.skipped)
            alignment.update(draft.alignment)
        except DocumentError as error:
            errors.append(DocumentError(error.reason, draft.doc_id, draft.source))
    return Converted(pa.RecordBatch.from_pylist(rows, DOCUMENTS), errors, +skipped, alignment)


def describe_skipped(counts: Mapping[str, int]) -> str:
    return "Skipped: " + "; ".join(f"{what}, {counts[what]:,}" for what in sorted(counts))
