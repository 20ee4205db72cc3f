"""Ingest in this process, with no JVM. The first bad document raises its DocumentError."""

import gzip
import json
import logging
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.conversion import convert, describe_skipped, duplicate_id
from sparkfcm.formats.files import Content, common_root, cut_records, suffix_pattern
from sparkfcm.formats.options import PARQUET, IngestOptions, table_kind
from sparkfcm.formats.records import Item, Record

logger = logging.getLogger(__name__)

_DEFAULTS = IngestOptions()


def read_files(paths: Iterable[str | PathLike[str]], options: IngestOptions) -> pa.Table:
    """The documents table of local files, plain or `.gz`. For a standoff format, give both."""
    files = [Path(path).absolute() for path in paths]
    root = common_root(str(file.parent) for file in files)
    if options.format == "table":
        kind = table_kind(file.name for file in files)
        if kind == PARQUET:
            return _table((row for file in files for row in _parquet_rows(file, root)), options)
        options = options.for_table(kind)
    if suffixes := options.reader.suffixes:
        files.sort(key=lambda file: re.sub(suffix_pattern(suffixes), "", str(file)))
    return _table(cut_records(map(_content, files), root, options), options)


def read_documents(
    documents: Iterable[str | Mapping[str, Any]], options: IngestOptions = _DEFAULTS
) -> pa.Table:
    """The documents table of texts, or of dicts like `jsonl` lines. Ids default to "0", "1"..."""
    fields = ({"text": item} if isinstance(item, str) else item for item in documents)
    records = (
        Record(f"documents[{index}]", None, json.dumps({"doc_id": str(index), **given}))
        for index, given in enumerate(fields)
    )
    return _table(records, options.for_objects())


def _content(path: Path) -> Content:
    try:
        with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
            return Content(str(path), None, file.read())
    except (OSError, EOFError, zlib.error) as error:
        raise SparkfcmError(f"cannot read {path}: {error}") from error


def _parquet_rows(path: Path, root: str) -> Iterator[Record]:
    try:
        rows = pq.read_table(path).to_pylist(maps_as_pydicts="lossy")
    except (OSError, pa.ArrowException) as error:
        raise SparkfcmError(f"cannot read {path}: {error}") from error
    for number, row in enumerate(rows, 1):
        yield Record(str(path).removeprefix(root), number, json.dumps(row, default=str))


def _table(records: Iterable[Item], options: IngestOptions) -> pa.Table:
    sources: dict[str, str] = {}
    batches = []
    skipped: Counter[str] = Counter()
    for converted in convert(records, options):
        if converted.errors:
            raise converted.errors[0]
        for row in converted.documents.select(["doc_id", "source"]).to_pylist():
            if row["doc_id"] in sources:
                raise duplicate_id(row["doc_id"], sources[row["doc_id"]], row["source"])
            sources[row["doc_id"]] = row["source"]
        batches.append(converted.documents)
        skipped += converted.skipped
    if skipped:
        logger.warning("%s", describe_skipped(skipped))
    return pa.Table.from_batches(batches, DOCUMENTS)
