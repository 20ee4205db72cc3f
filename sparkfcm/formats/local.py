"""Ingest in this process, with no JVM. The first bad document raises its DocumentError."""

import gzip
import json
from collections.abc import Iterable, Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa

from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.formats.conversion import convert, cut_records, duplicate_id
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Record

_DEFAULTS = IngestOptions()


def read_files(paths: Iterable[str | PathLike[str]], options: IngestOptions) -> pa.Table:
    """The documents table of local files, plain or `.gz`."""
    records = (record for path in paths for record in _file_records(Path(path), options))
    return _table(records, options)


def read_documents(
    documents: Iterable[str | Mapping[str, Any]], options: IngestOptions = _DEFAULTS
) -> pa.Table:
    """The documents table of texts, or of dicts like `jsonl` lines. Ids default to "0", "1"..."""
    fields = ({"text": item} if isinstance(item, str) else item for item in documents)
    records = (
        Record(f"documents[{index}]", None, json.dumps({"doc_id": str(index), **given}))
        for index, given in enumerate(fields)
    )
    return _table(records, replace(options, format="jsonl", per_line=False))


def _file_records(path: Path, options: IngestOptions) -> Iterable[Record | DocumentError]:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            content = file.read()
    except (OSError, EOFError) as error:
        raise SparkfcmError(f"cannot read {path}: {error}") from error
    return cut_records(str(path.resolve()), None, content, options)


def _table(records: Iterable[Record | DocumentError], options: IngestOptions) -> pa.Table:
    sources: dict[str, str] = {}
    batches = []
    for documents, errors in convert(records, options):
        if errors:
            raise errors[0]
        for row in documents.select(["doc_id", "source"]).to_pylist():
            if row["doc_id"] in sources:
                raise duplicate_id(row["doc_id"], sources[row["doc_id"]], row["source"])
            sources[row["doc_id"]] = row["source"]
        batches.append(documents)
    return pa.Table.from_batches(batches, DOCUMENTS)
