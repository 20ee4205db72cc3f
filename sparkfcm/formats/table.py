"""Rows with the fields of `jsonl`, under any names. Each row reaches `parse` as a JSON object."""

import json
from functools import partial
from typing import Any

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.errors import DocumentError
from sparkfcm.formats import jsonl
from sparkfcm.formats.delimited import no_column, split_csv
from sparkfcm.formats.json_records import read_object
from sparkfcm.formats.options import FIELDS, PLAIN_FIELDS, IngestOptions
from sparkfcm.formats.records import Format, Record


def reader(options: IngestOptions) -> Format:
    columns = {name: name for name in FIELDS if name not in options.columns.values()}
    columns |= options.columns
    wanted = (*columns.values(), *options.metadata)
    split = partial(split_csv, columns.get("text", "text"), wanted) if options.delimited else None
    return Format(partial(parse, columns, options), split)


def parse(columns: dict[str, str], options: IngestOptions, record: Record) -> RawDocument:
    row = read_object(record)
    for column in (columns.get("text", "text"), *options.columns.values(), *options.metadata):
        # JSON Lines may leave out what is null.
        if column not in row and (options.delimited or column == columns.get("text")):
            raise DocumentError(no_column(column, row))
    fields = {
        ours: row[theirs] if ours in PLAIN_FIELDS else _nested(theirs, row[theirs])
        for ours, theirs in columns.items()
        if row.get(theirs) is not None
    }
    fields.setdefault("text", "")
    if isinstance(metadata := fields.setdefault("metadata", {}), dict):
        metadata |= {column: row.get(column) for column in options.metadata}
    unnamed = columns.get("doc_id") not in row and "doc_id" not in options.columns
    if unnamed:
        fields["doc_id"] = record.default_id(str(fields["text"]))
    raw = jsonl.parse(record._replace(text=json.dumps(fields)))
    unread = row.keys() - columns.values() - set(options.metadata)
    raw.skipped.update(f"values of the column {name}" for name in unread if row[name] is not None)
    return raw


def _nested(column: str, value: Any) -> Any:
    """A list or an object, which a cell may hold as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"the column {column!r} is not JSON text ({error})") from None
