"""Rows with the fields of `jsonl`, under any names. Each row reaches `parse` as a JSON object.

Arrow rows that hold only texts and their names take a short cut, as columns.
"""

import base64
import json
from collections.abc import Iterator, Sequence
from datetime import datetime
from decimal import Decimal
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.errors import DocumentError
from sparkfcm.formats import jsonl
from sparkfcm.formats.delimited import no_column, split_csv
from sparkfcm.formats.json_records import as_metadata, read_object
from sparkfcm.formats.options import FIELDS, PLAIN_FIELDS, IngestOptions
from sparkfcm.formats.raw_texts import RAW_FIELDS, invalid_rows, raw_texts, reads_as_text
from sparkfcm.formats.records import Format, Item, RawTexts, Record, Skipped
from sparkfcm.primitives.lists import booleans, offsets_of

_UNREAD = "values of the column "


def reader(options: IngestOptions) -> Format:
    columns = column_names(options)
    wanted = (*columns.values(), *options.metadata)
    split = partial(split_csv, columns.get("text", "text"), wanted) if options.delimited else None
    return Format(partial(parse, columns, options), split)


def column_names(options: IngestOptions) -> dict[str, str]:
    """The table's name for each of our fields."""
    unchanged = {name: name for name in FIELDS if name not in options.columns.values()}
    return unchanged | dict(options.columns)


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
    raw.skipped.update(_UNREAD + name for name in unread if row[name] is not None)
    return raw


def read_rows(sources: pa.Array, rows: pa.RecordBatch, options: IngestOptions) -> Iterator[Item]:
    """Raw texts as columns, and any other rows, the bad ones among them, as records."""
    columns, others = column_names(options), np.ones(len(rows), np.bool_)
    if texts := _as_raw_texts(sources, rows, columns, options):
        others = invalid_rows(texts)
        yield RawTexts(texts.columns.filter(~others)) if others.any() else texts
        for name in {*rows.schema.names} - {*columns.values(), *options.metadata}:
            yield Skipped(_UNREAD + name, int(booleans(rows[name].is_valid())[~others].sum()))
    if others.any():
        objects = rows.filter(others).to_pylist(maps_as_pydicts="lossy")
        for source, row in zip(sources.filter(others).to_pylist(), objects, strict=True):
            yield Record(source, None, json.dumps(row, default=_as_json))


def _as_raw_texts(
    sources: pa.Array, rows: pa.RecordBatch, columns: dict[str, str], options: IngestOptions
) -> RawTexts | None:
    names = set(rows.schema.names)
    given = {ours: rows[theirs] for ours, theirs in columns.items() if theirs in names}
    plain = {ours: values for ours, values in given.items() if ours in RAW_FIELDS}
    if (
        "text" not in plain
        or not names.issuperset((*options.columns.values(), *options.metadata))
        or not all(reads_as_text(values.type) for values in plain.values())
        or any(given[ours].null_count < len(rows) for ours in given.keys() - RAW_FIELDS)
    ):
        return None
    plain = {ours: values.cast(pa.string()) for ours, values in plain.items()}
    if options.metadata:
        plain["metadata"] = _metadata(rows, list(dict.fromkeys(options.metadata)))
    return raw_texts(plain | {"text": plain["text"].fill_null(""), "source": sources})


def _metadata(rows: pa.RecordBatch, names: Sequence[str]) -> pa.Array:
    """A map for each row, of those of its values in these columns that are not null."""
    values = pa.concat_arrays([_as_text(rows[name]) for name in names])
    present = booleans(values.is_valid()).reshape(len(names), len(rows)).T
    row, column = np.nonzero(present)
    keys, items = pa.array(names).take(column), values.take(column * len(rows) + row)
    return pa.MapArray.from_arrays(offsets_of(present.sum(axis=1)), keys, items)


def _as_text(values: pa.Array) -> pa.Array:
    if reads_as_text(values.type):
        return values.cast(pa.string())
    decoded = json.loads(json.dumps(values.to_pylist(maps_as_pydicts="lossy"), default=_as_json))
    return pa.array([as_metadata({"": value}).get("") for value in decoded], pa.string())


def _nested(column: str, value: Any) -> Any:
    """A list or an object, which a cell may hold as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"the column {column!r} is not JSON text ({error})") from None


def _as_json(value: Any) -> str | int | float:
    """As Spark's `to_json` writes it, so that a file gives the same rows at any URI."""
    if isinstance(value, datetime):
        return value.isoformat(timespec="milliseconds").replace("+00:00", "Z")
    if isinstance(value, Decimal):
        return int(value) if value.same_quantum(1) else float(value)
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)
