"""A `mapInPandas` stage whose output never becomes Python objects.

Flat columns leave as pandas' views of their Arrow buffers. PySpark would convert a map column row
by row, so a map of strings leaves as delimited text and is split in the JVM.
"""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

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
            columns = [_join(batch[n]) if n in maps else batch[n] for n in flat.names]
            yield pa.record_batch(columns, schema=flat).to_pandas(types_mapper=pd.ArrowDtype)

    rows = frame.mapInPandas(frames, from_arrow_schema(flat))
    return rows.withColumns({name: _split(F.col(name)) for name in maps})


def _join(maps: pa.MapArray) -> pa.StringArray:
    values = pc.fill_null(_escape(maps.items), _NULL)
    entries = pc.binary_join_element_wise(_escape(maps.keys), values, _AFTER_KEY)
    joined = pc.binary_join(pa.ListArray.from_arrays(maps.offsets, entries), _BETWEEN_ENTRIES)
    return pc.if_else(maps.is_valid(), joined, None)


def _escape(strings: pa.StringArray) -> pa.StringArray:
    for plain, escaped in _ESCAPED.items():
        strings = pc.replace_substring(strings, plain, escaped)
    return strings


def _split(text: Column) -> Column:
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
