"""The forms in which rows enter and leave a pandas UDF, chosen so that few become Python objects.

In: pandas would make an object of each string in a list, and a dict of each struct. So the JVM
joins each list of strings into one value, and all of a document's lists of integers into one list.

Out: flat columns leave as pandas' views of their Arrow buffers. PySpark would convert a map column
row by row, so a map of strings leaves as delimited, escaped text and is split in the JVM.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkfcm.documents.schema import DOCUMENTS, FACT, MENTION
from sparkfcm.errors import DocumentError
from sparkfcm.primitives.lists import OUT_OF_RANGE, lengths_of, offsets_of, ranges
from sparkfcm.spark.internals import from_arrow_schema
from sparkfcm.spark.io.frames import widened_frame

_FIELDS = {
    "sentences": ("start", "end", "token_end"),
    "mentions": tuple(name for name in MENTION.names if name != "subtype"),
    "facts": tuple(FACT.names),
}
"""The fields of each list of structs that extraction reads."""

_IDS_IF_ANY = "from_json(to_json(mentions), 'array<struct<entity_id: string>>').entity_id"
"""Slower than naming the field, but it also serves for mentions of format 1, which lack it."""

_NULL_LIST = -1
_SEPARATOR = b"\xff"  # between the strings of a list: UTF-8 never uses this byte

PIECE_BYTES = 2 * 2**20
"""How much text is unpacked at once. Scoring its tokens takes many times as much memory."""


class PandasCodec:
    """Packs some columns of the documents table, and unpacks them to an Arrow batch."""

    def __init__(self, columns: Sequence[str]) -> None:
        kinds = {
            name: DOCUMENTS.field(name).type if name in DOCUMENTS.names else pa.string()
            for name in columns
        }
        self._strings = [name for name, kind in kinds.items() if kind == pa.string()]
        self._maps = [name for name, kind in kinds.items() if pa.types.is_map(kind)]
        self._lists = {
            name: kind.value_type for name, kind in kinds.items() if pa.types.is_list(kind)
        }

    def pack(self, documents: DataFrame) -> DataFrame:
        return widened_frame(documents).select(*self.packed_columns())

    def packed_columns(self, *, of_any_format: bool = False) -> list[Column]:
        instead: dict[Any, str] = {("mentions", "entity_id"): _IDS_IF_ANY} if of_any_format else {}
        # In SQL, since each step of a Column expression is a call to the JVM.
        firsts = (_leaf(name, _FIELDS.get(name, [None])[0]) for name in self._lists)
        sizes = ", ".join(f"coalesce(size({first}), {_NULL_LIST})" for first in firsts)
        integers = (f"coalesce({_leaf(*leaf)}, array())" for leaf in self._leaves(pa.int32()))
        strings = (instead.get(leaf) or _leaf(*leaf) for leaf in self._leaves(pa.string()))
        joined = (f"array_join({one}, string(X'{_SEPARATOR.hex()}'), '')" for one in strings)
        columns = [
            f"concat(array({sizes}), {', '.join(integers)})",
            # As bytes, which Python does not decode.
            *(f"binary({text})" for text in (*self._strings, *joined)),
            # Spark measures a batch after each row, in time that grows with a run of null lists.
            *(f"coalesce({name}, map())" for name in self._maps),
        ]
        return [F.expr(f"{column} AS _{i}") for i, column in enumerate(columns)]

    def batches(self, frames: Iterable[pd.DataFrame]) -> Iterator[pa.RecordBatch]:
        """Unpack a bounded piece at a time, however large the session makes its batches."""
        for frame in frames:
            texts = frame.iloc[:, 1 + self._strings.index("text")]
            pieces = np.cumsum([len(text or b"") for text in texts]) // PIECE_BYTES
            for start, end in pairwise([0, *np.flatnonzero(np.diff(pieces)) + 1, len(frame)]):
                yield self.unpack(frame[start:end])

    def unpack(self, frame: pd.DataFrame) -> pa.RecordBatch:
        series = (frame[name].to_numpy() for name in frame.columns)
        sizes, values = self._unpack_integers(next(series))
        columns = {name: _as_strings(next(series)) for name in self._strings}
        for name, field in self._leaves(pa.string()):
            values[name, field] = _split(next(series), sizes[name], columns["doc_id"], name)
        columns |= {name: _as_maps(next(series), DOCUMENTS.field(name).type) for name in self._maps}
        for name in self._lists:
            items = values.get((name, None))
            if name in _FIELDS:
                fields = [_null_if_empty(values[name, field]) for field in _FIELDS[name]]
                items = pa.StructArray.from_arrays(fields, _FIELDS[name])
            offsets, missing = offsets_of(sizes[name].clip(0)), pa.array(sizes[name] == _NULL_LIST)
            columns[name] = pa.ListArray.from_arrays(offsets, items, mask=missing)
        return pa.record_batch(columns)

    def _leaves(self, kind: pa.DataType) -> Iterator[tuple[str, str | None]]:
        """The flat lists of one type of value, each as (column, field)."""
        for name, item in self._lists.items():
            if name in _FIELDS:
                yield from (
                    (name, field) for field in _FIELDS[name] if item.field(field).type == kind
                )
            elif item == kind:
                yield name, None

    def _unpack_integers(
        self, rows: np.ndarray
    ) -> tuple[dict[str, np.ndarray], dict[Any, pa.Array]]:
        """Each row holds the size of every list, and then the values of the lists of integers."""
        flat = np.concatenate(rows)
        if flat.dtype != np.int32:  # pandas has made floats of a list with a null
            flat = np.nan_to_num(flat.astype(float), nan=OUT_OF_RANGE).astype(np.int32)
        starts = offsets_of(np.fromiter(map(len, rows), np.int32, len(rows)))[:-1]
        sizes = {name: flat[starts + i] for i, name in enumerate(self._lists)}
        starts, values = starts + len(sizes), {}
        for name, field in self._leaves(pa.int32()):
            lengths = sizes[name].clip(0)
            values[name, field] = pa.array(flat[ranges(starts, lengths)])
            starts = starts + lengths
        return sizes, values


def _leaf(name: str, field: str | None) -> str:
    return f"`{name}`" if field is None else f"`{name}`.`{field}`"


def _as_strings(values: np.ndarray) -> pa.Array:
    return pa.array(values, pa.binary()).view(pa.string())


def _as_maps(values: np.ndarray, kind: pa.DataType) -> pa.Array:
    return pa.array(values, kind, mask=~values.astype(np.bool_))


def _split(joined: np.ndarray, sizes: np.ndarray, doc_ids: pa.Array, name: str) -> pa.Array:
    lists = pc.split_pattern(pa.array(joined, pa.binary(), mask=sizes <= 0), _SEPARATOR)
    for row in np.flatnonzero(lengths_of(lists) != sizes.clip(0)):
        raise DocumentError(f"a value in '{name}' is not UTF-8", doc_ids[row].as_py())
    return lists.flatten().view(pa.string())


def _null_if_empty(values: pa.Array) -> pa.Array:
    return pc.if_else(pc.equal(values, ""), None, values) if values.type == pa.string() else values


_BETWEEN_ENTRIES, _AFTER_KEY, _ESCAPE = "\x1e", "\x1f", "\x1d"
_ESCAPED = {_ESCAPE: f"{_ESCAPE}0", _BETWEEN_ENTRIES: f"{_ESCAPE}1", _AFTER_KEY: f"{_ESCAPE}2"}
_NULL = f"{_ESCAPE}3"


def map_in_pandas(
    frame: DataFrame,
    function: Callable[[Iterable[pd.DataFrame]], Iterator[pa.RecordBatch]],
    schema: pa.Schema,
) -> DataFrame:
    """Apply `function`, whose batches have `schema`: flat columns, and maps of strings."""
    maps = {field.name for field in schema if pa.types.is_map(field.type)}
    flat = pa.schema([f.with_type(pa.string()) if f.name in maps else f for f in schema])

    def frames(inputs: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        for batch in function(inputs):
            columns = [_join_map(batch[n]) if n in maps else batch[n] for n in flat.names]
            yield pa.record_batch(columns, schema=flat).to_pandas(types_mapper=pd.ArrowDtype)

    rows = frame.mapInPandas(frames, from_arrow_schema(flat))
    return rows.withColumns({name: _split_map(F.col(name)) for name in maps})


def _join_map(maps: pa.MapArray) -> pa.StringArray:
    values = pc.fill_null(_escape(maps.items), _NULL)
    entries = pc.binary_join_element_wise(_escape(maps.keys), values, _AFTER_KEY)
    joined = pc.binary_join(pa.ListArray.from_arrays(maps.offsets, entries), _BETWEEN_ENTRIES)
    return pc.if_else(maps.is_valid(), joined, None)


def _escape(strings: pa.StringArray) -> pa.StringArray:
    for plain, escaped in _ESCAPED.items():
        strings = pc.replace_substring(strings, plain, escaped)
    return strings


def _split_map(text: Column) -> Column:
    entries = F.str_to_map(text, F.lit(_BETWEEN_ENTRIES), F.lit(_AFTER_KEY))
    restored = F.transform_values(
        F.transform_keys(entries, lambda key, _: _unescape(key)),
        lambda _, value: F.when(value != _NULL, _unescape(value)),
    )
    return (
        F.when(text == "", F.create_map().cast("map<string, string>"))
        .when(text.contains(_ESCAPE), restored)
        .otherwise(entries)
    )


def _unescape(text: Column) -> Column:
    for plain, escaped in reversed(_ESCAPED.items()):
        text = F.replace(text, F.lit(escaped), F.lit(plain))
    return text
