"""Ingest in this process, with no JVM. The first bad document raises its DocumentError."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import pyarrow as pa

from sparkfcm.documents.alignment import check_alignment
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.conversion import convert, describe_skipped
from sparkfcm.formats.files import common_root
from sparkfcm.formats.listing import File, expand_glob, list_files, readable
from sparkfcm.formats.options import IngestOptions, table_kind
from sparkfcm.formats.parts import Part, read_parts
from sparkfcm.formats.records import Item, Record
from sparkfcm.formats.repeats import RepeatRule, drop_repeats
from sparkfcm.formats.sharing import in_reading_order

logger = logging.getLogger(__name__)

_DEFAULTS = IngestOptions()


def read_files(paths: Iterable[str | os.PathLike[str]], options: IngestOptions) -> pa.Table:
    """The documents table of local files, plain or compressed, or of folders or globs of them."""
    given = [Path(path).absolute() for path in paths]
    files = sorted({file for path in given for file in _files(path)})
    folders = (next(up for up in (path, *path.parents) if up.is_dir()) for path in given)
    root = common_root(readable(bytes(folder)) for folder in folders)
    if options.format == "table":
        options = options.for_table(table_kind(file.name for file in files))
    parts = (Part(file) for group in in_reading_order(files, options) for file in group)
    return _table(read_parts(parts, root, options), options)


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


def _files(path: Path) -> list[File]:
    if not (matches := [str(path)] if path.exists() else expand_glob(str(path))):
        raise SparkfcmError(f"cannot read {path}: it does not exist, and matches no file")
    return list_files(matches, named=path.exists()).files


def _table(records: Iterable[Item], options: IngestOptions) -> pa.Table:
    batches = []
    skipped: Counter[str] = Counter()
    alignment: Counter[str] = Counter()
    for converted in convert(records, options):
        if converted.errors:
            raise converted.errors[0]
        batches.append(converted.documents)
        skipped += converted.skipped
        alignment += converted.alignment
    check_alignment(alignment)
    rule, read = RepeatRule.of(options), pa.Table.from_batches(batches, DOCUMENTS)
    documents = drop_repeats(read, rule)
    skipped += Counter({rule.counted_as: len(read) - len(documents)})
    if skipped:
        logger.warning("%s", describe_skipped(skipped))
    return documents
