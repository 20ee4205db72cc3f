"""From records to rows. A bad document travels on as its error, beside the good ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

import pyarrow as pa

from sparkfcm.annotation.layers import add_missing_layers
from sparkfcm.documents.checks import check_document
from sparkfcm.documents.raw_document import RawDocument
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
    group: list[RawDocument | Skipped | DocumentError] = []
    characters = 0
    for record in records:
        if not isinstance(record, Record):
            group.append(record)
        else:
            group.append(_checked(record, reader, options))
            characters += len(record.text) + len(record.standoff)
        if characters >= GROUP_CHARACTERS or len(group) >= GROUP_DOCUMENTS:
            yield _complete(group, options)
            group, characters = [], 0
    if group:
        yield _complete(group, options)


def _checked(record: Record, reader: Format, options: IngestOptions) -> RawDocument | DocumentError:
    doc_id = None
    try:
        raw = reader.parse(record)
        doc_id, raw.source = raw.doc_id, record.source
        if options.reparse:
            raw.heads = raw.deps = None
        raw.labelled_pairs = options.pairs or raw.labelled_pairs
        check_document(raw)
        for relation in raw.relations or ():
            if relation.label in options.no_relation:
                relation.label = None
    except DocumentError as error:
        return DocumentError(error.reason, error.doc_id or doc_id, error.source or record.source)
    return raw


def _complete(
    group: list[RawDocument | Skipped | DocumentError], options: IngestOptions
) -> Converted:
    raw_documents = [item for item in group if isinstance(item, RawDocument)]
    errors = [item for item in group if isinstance(item, DocumentError)]
    skipped = Counter(item.what for item in group if isinstance(item, Skipped))
    add_missing_layers(raw_documents, annotator=options.annotator, ner=options.ner)
    rows = []
    alignment: Counter[str] = Counter()
    for raw in raw_documents:
        try:
            rows.append(to_row(raw))
            skipped.update(raw.skipped)
            alignment.update(raw.alignment)
        except DocumentError as error:
            errors.append(DocumentError(error.reason, raw.doc_id, raw.source))
    return Converted(pa.RecordBatch.from_pylist(rows, DOCUMENTS), errors, +skipped, alignment)


def describe_skipped(counts: Mapping[str, int]) -> str:
    return "Skipped: " + "; ".join(f"{what}, {counts[what]:,}" for what in sorted(counts))
