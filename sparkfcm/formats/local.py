"""Ingest in this process, with no JVM. The first bad document raises its DocumentError."""

import json
import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.alignment import check_alignment
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.conversion import convert, describe_skipped
from sparkfcm.formats.files import common_root
from sparkfcm.formats.listing import File, expand_glob, list_files, readable
from sparkfcm.formats.options import IngestOptions, table_kind
from sparkfcm.formats.parts import Part, read_parts
from sparkfcm.formats.raw_texts import (
    BLOCK_BYTES,
    RAW_FIELDS,
    invalid_rows,
    raw_texts,
    reads_as_text,
)
from sparkfcm.formats.records import Item, RawTexts, Record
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
    documents: Iterable[str | Mapping[str, Any]] | pa.Table, options: IngestOptions = _DEFAULTS
) -> pa.Table:
    """The documents table of texts, or of dicts or Arrow rows like `jsonl` lines.

    Ids default to "0", "1"...
    """
    given = documents if isinstance(documents, pa.Table) else list(documents)
    texts = _sound_texts(given)
    return _table(_in_groups(texts) if texts else _as_records(given), options.for_objects())


def _as_records(documents: list[Any] | pa.Table) -> Iterator[Record]:
    if isinstance(documents, pa.Table):
        documents = documents.to_pylist(maps_as_pydicts="lossy")
    for index, item in enumerate(documents):
        fields = {"doc_id": str(index), **({"text": item} if isinstance(item, str) else item)}
        yield Record(f"documents[{index}]", None, json.dumps(fields))


def _sound_texts(documents: list[Any] | pa.Table) -> RawTexts | None:
    """The documents as columns, if they are nothing but texts and their names, and none is bad."""
    ids = pa.array(np.arange(len(documents))).cast(pa.string())
    columns = {"doc_id": ids, "source": pc.binary_join_element_wise("documents[", ids, "]", "")}
    try:
        if isinstance(documents, pa.Table):
            names, types = set(documents.column_names), set(documents.schema.types)
            if not ({"text"} <= names <= RAW_FIELDS and all(map(reads_as_text, types))):
                return None
            columns |= {name: documents[name].combine_chunks().cast(pa.string()) for name in names}
        elif set(map(type, documents)) == {str}:
            columns["text"] = pa.array(documents, pa.large_string()).cast(pa.string())
        else:
            return None
    except (UnicodeError, pa.ArrowException):  # a lone surrogate, or over 2 GB of text
        return None
    found = raw_texts(columns)
    return None if columns["text"].null_count or invalid_rows(found).any() else found


def _in_groups(texts: RawTexts) -> Iterator[RawTexts]:
    ends = np.cumsum(pc.binary_length(texts.columns["text"]).to_numpy())
    firsts = np.flatnonzero(np.diff(ends // BLOCK_BYTES, prepend=-1))
    for first, last in pairwise([*firsts.tolist(), len(ends)]):
        yield RawTexts(texts.columns[first:last])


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
