"""Rows with the fields of `jsonl`, under any names. Each row reaches `parse` as a JSON object."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from sparkfcm.documents.draft import Draft
from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.errors import DocumentError
from sparkfcm.formats import jsonl
from sparkfcm.formats.json_records import read_object
from sparkfcm.formats.options import FIELDS, PLAIN_FIELDS, IngestOptions
from sparkfcm.formats.records import Format, Item, Record, Skipped

_DELIMITERS = ",;\t|"
_HEADER_WITHIN = 10


def reader(options: IngestOptions) -> Format:
    columns = {name: name for name in FIELDS if name not in options.columns.values()}
    columns |= options.columns
    wanted = (*columns.values(), *options.metadata)
    split = partial(split_csv, columns.get("text", "text"), wanted) if options.delimited else None
    return Format(partial(parse, columns, options), split)


def parse(columns: dict[str, str], options: IngestOptions, record: Record) -> Draft:
    row = read_object(record)
    for column in (columns.get("text", "text"), *options.columns.values(), *options.metadata):
        # JSON Lines may leave out what is null.
        if column not in row and (options.delimited or column == columns.get("text")):
            raise DocumentError(_no_column(column, row))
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
    draft = jsonl.parse(record._replace(text=json.dumps(fields)))
    unread = row.keys() - columns.values() - set(options.metadata)
    draft.skipped.update(f"values of the column {name}" for name in unread if row[name] is not None)
    return draft


def _nested(column: str, value: Any) -> Any:
    """A list or an object, which a cell may hold as JSON text."""
    try:
        return json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError) as error:
        raise DocumentError(f"the column {column!r} is not JSON text ({error})") from None


def _no_column(column: str, found: Iterable[str]) -> str:
    return f"has no column {column!r} among {list(found)!s:.200}; see --column OURS=THEIRS"


def split_csv(text_column: str, wanted: Iterable[str], file: Record) -> Iterator[Item]:
    csv.field_size_limit(4 * MAX_CHARACTERS)
    delimiter, padded, above = _find_header(text_column, file)
    yield from [Skipped("lines above a header")] * above
    lines = islice(io.StringIO(file.text, newline=""), above, None)
    rows = csv.reader(lines, delimiter=delimiter, skipinitialspace=padded, strict=True)
    down = above
    try:
        header = _respelled([name.strip() for name in next(rows)], wanted)
        if len(set(filter(None, header))) < len(list(filter(None, header))):
            raise file.error(f"the header names a column twice: {header!s:.200}", above)
        down = above + rows.line_num
        for row in rows:
            if "".join(row).strip():
                yield _row_record(file, down, header, row)
            down = above + rows.line_num
    except csv.Error as error:
        reason = f'broken quoting ({error}); within a quoted cell, write " as ""'
        raise file.error(reason, down) from None


def _find_header(text_column: str, file: Record) -> tuple[str, bool, int]:
    """The header's delimiter, whether a space follows it, and how many lines stand above."""
    lines = list(islice(io.StringIO(file.text, newline=""), _HEADER_WITHIN))
    delimiters = "\t" if ".tsv" in file.path.lower() else _DELIMITERS
    for above, line in enumerate(lines):
        with suppress(csv.Error):
            cuts = {mark: next(csv.reader([line], delimiter=mark), []) for mark in delimiters}
            delimiter = max(cuts, key=lambda mark: len(cuts[mark]))
            if _bare(text_column) in map(_bare, cuts[delimiter]):
                padded = 0 < line.count(delimiter) == line.count(f"{delimiter} ")
                return delimiter, padded, above
    raise file.error(_no_column(text_column, [lines[0].strip()]), 0)


def _respelled(header: list[str], wanted: Iterable[str]) -> list[str]:
    """Lets "Doc ID" stand for doc_id, unless a column has just that name."""
    absent = {_bare(name): name for name in wanted if name not in header}
    return [absent.get(_bare(name), name) for name in header]


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def _row_record(file: Record, down: int, header: list[str], row: list[str]) -> Item:
    if any(header[len(row) :]) or "".join(row[len(header) :]).strip():
        advice = "quote a cell that holds a delimiter or a line break"
        return file.error(f"{len(row)} cells under {len(header)} names; {advice}", down)
    cells = {name: cell if cell.strip() else None for name, cell in zip(header, row, strict=False)}
    return file._replace(line=down + 1, text=json.dumps(cells))
