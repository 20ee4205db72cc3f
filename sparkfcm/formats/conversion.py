"""From records to rows. A bad document travels on as its error, beside the good ones."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import pyarrow as pa

from sparkfcm.annotation.layers import add_missing_layers, segment_texts
from sparkfcm.documents.checks import check_document
from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.documents.rows import to_row
from sparkfcm.documents.schema import DOCUMENTS, FORMAT_VERSION
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.raw_texts import RAW_TEXTS, empty_maps
from sparkfcm.formats.records import Format, Item, RawTexts, Record, Skipped
from sparkfcm.formats.text import read_texts

GROUP_CHARACTERS = 500_000
GROUP_DOCUMENTS = 5_000

_Checked = RawDocument | RawTexts | Skipped | DocumentError


class Converted(NamedTuple):
    documents: pa.RecordBatch
    errors: list[DocumentError]
    skipped: Counter[str]
    alignment: Counter[str]  # for `check_alignment`, once summed over the batch
    size: int  # of the input, roughly in bytes


def convert(records: Iterable[Item], options: IngestOptions) -> Iterator[Converted]:
    """Parse, check and annotate records, in groups of bounded size."""
    reader = options.reader
    for group, size in _groups(records):
        checked = [
            _checked(item, reader, options) if isinstance(item, Record) else item
            for item in (_texts_joined(group) if options.format == "text" else group)
        ]
        yield _complete(checked, options, size)


def _groups(items: Iterable[Item]) -> Iterator[tuple[list[Item], int]]:
    group, size, count = [], 0, 0
    for item in items:
        group.append(item)
        count += 1
        if isinstance(item, Record):
            size += len(item.text) + len(item.standoff)
        elif isinstance(item, RawTexts):
            size += item.columns["text"].nbytes
            count += len(item.columns) - 1
        if size >= GROUP_CHARACTERS or count >= GROUP_DOCUMENTS:
            yield group, size
            group, size, count = [], 0, 0
    if group:
        yield group, size


def _texts_joined(group: list[Item]) -> list[Item]:
    """With the records of plain text as columns."""
    if not (records := [item for item in group if isinstance(item, Record)]):
        return group
    sources = pa.array([record.source for record in records], pa.string())
    texts = pa.array([record.text for record in records], pa.string())
    return [*(item for item in group if not isinstance(item, Record)), *read_texts(sources, texts)]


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


def _complete(group: list[_Checked], options: IngestOptions, size: int) -> Converted:
    texts = [item.columns for item in group if isinstance(item, RawTexts)]
    raw_documents = [item for item in group if isinstance(item, RawDocument)]
    errors = [item for item in group if isinstance(item, DocumentError)]
    skipped, alignment = Counter[str](), Counter[str]()
    for item in group:
        if isinstance(item, Skipped):
            skipped[item.what] += item.number
    if not options.parse and all(map(_is_raw, raw_documents)):
        for raw in raw_documents:
            skipped.update(raw.skipped)
        documents = _segmented([*texts, _as_columns(raw_documents)], options)
        return Converted(documents, errors, +skipped, alignment, size)

    raw_documents[:0] = (_as_draft(row) for columns in texts for row in columns.to_pylist())
    layers = {"parse": options.parse, "ner": options.ner}
    add_missing_layers(raw_documents, annotator=options.annotator, rules=options.rules, **layers)
    rows = []
    for raw in raw_documents:
        try:
            rows.append(to_row(raw))
            skipped.update(raw.skipped)
            alignment.update(raw.alignment)
        except DocumentError as error:
            errors.append(DocumentError(error.reason, raw.doc_id, raw.source))
    return Converted(pa.RecordBatch.from_pylist(rows, DOCUMENTS), errors, +skipped, alignment, size)


def _is_raw(raw: RawDocument) -> bool:
    given = raw.tokens, raw.sentences, raw.mentions, raw.relations, raw.facts, raw.parse_scheme
    return given.count(None) == len(given)


def _as_columns(raw_documents: list[RawDocument]) -> pa.RecordBatch:
    columns = [[getattr(raw, name) for raw in raw_documents] for name in RAW_TEXTS.names]
    return pa.record_batch(columns, schema=RAW_TEXTS)


def _as_draft(row: dict[str, Any]) -> RawDocument:
    row["metadata"] = dict(row["metadata"])
    return RawDocument(**row)


def _segmented(parts: list[pa.RecordBatch], options: IngestOptions) -> pa.RecordBatch:
    """What `to_row` would make of each text with its tokens and sentences."""
    texts = pa.concat_batches(parts)
    count, columns = len(texts), segment_texts(texts, options.tokenizer_rules)
    columns["tags"] = empty_maps("tags", count)
    columns["format_version"] = pa.repeat(pa.scalar(FORMAT_VERSION, pa.int32()), count)
    arrays = [columns[f.name] if f.name in columns else pa.nulls(count, f.type) for f in DOCUMENTS]
    return pa.record_batch(arrays, schema=DOCUMENTS)


def describe_skipped(counts: Mapping[str, int]) -> str:
    return "Skipped: " + "; ".join(f"{what}, {counts[what]:,}" for what in sorted(counts))
