"""Documents that are nothing but text, kept as Arrow columns from the file to the tokens."""

from collections.abc import Mapping
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.schema import DOCUMENTS, MAX_CHARACTERS
from sparkfcm.formats.records import ID_BYTES, RawTexts
from sparkfcm.primitives.lists import booleans
from sparkfcm.segmentation.spacing import squeeze_spaces

RAW_TEXTS = pa.schema(map(DOCUMENTS.field, ("doc_id", "text", "domain", "metadata", "source")))
RAW_FIELDS = frozenset({"doc_id", "text", "domain"})
"""The fields of `jsonl` that go into those columns as they are."""

BLOCK_BYTES = 256 * 2**10
"""Enough text that the calls to Arrow cost little beside their work."""


def raw_texts(columns: Mapping[str, pa.Array]) -> RawTexts:
    """`columns` has `text` and `source`, and may have the others of RAW_TEXTS."""
    count, filled = len(columns["text"]), dict(columns)
    if "doc_id" not in filled:
        filled["doc_id"] = _default_ids(columns["source"], columns["text"])
    filled.setdefault("metadata", empty_maps("metadata", count))
    filled.setdefault("domain", pa.nulls(count, pa.string()))
    return RawTexts(pa.record_batch([filled[name] for name in RAW_TEXTS.names], schema=RAW_TEXTS))


def empty_maps(column: str, count: int) -> pa.Array:
    kind = DOCUMENTS.field(column).type
    keys, items = pa.array([], kind.key_type), pa.array([], kind.item_type)
    return pa.MapArray.from_arrays(np.zeros(count + 1, np.int32), keys, items, kind)


def invalid_rows(texts: RawTexts) -> np.ndarray:
    """The rows that `check_document` would refuse. Read them as records, to learn why."""
    rows = texts.columns
    found = [rows["doc_id"].is_null(), is_blank(rows["doc_id"])]
    if rows["text"].nbytes > MAX_CHARACTERS:
        found.append(pc.greater(pc.utf8_length(rows["text"]), MAX_CHARACTERS))
    return np.any([booleans(mask) for mask in found], axis=0)


def reads_as_text(kind: pa.DataType) -> bool:
    """Whether Arrow's cast to a string gives what JSON would."""
    if pa.types.is_dictionary(kind):
        return reads_as_text(kind.value_type)
    return kind in (pa.string(), pa.large_string(), pa.null()) or pa.types.is_integer(kind)


def is_blank(strings: pa.Array) -> pa.Array:
    return pc.or_(pc.equal(pc.binary_length(strings), 0), pc.utf8_is_space(strings))


def numbered_sources(path: str, lines: np.ndarray) -> pa.Array:
    """`Record.source` for each line."""
    return pc.binary_join_element_wise(path, pa.array(lines).cast(pa.string()), ":")


def _default_ids(sources: pa.Array, texts: pa.Array) -> pa.Array:
    """`Record.default_id` for each text."""
    squeezed = squeeze_spaces(texts)
    digests = b"".join([blake2b(text, digest_size=ID_BYTES).digest() for text in squeezed])
    buffers = [None, pa.py_buffer(digests.hex().encode())]
    digits = pa.Array.from_buffers(pa.binary(2 * ID_BYTES), len(texts), buffers)
    return pc.binary_join_element_wise(sources, digits.cast(pa.string()), "#")
