"""A `mapInPandas` stage whose output never becomes Python objects.

Flat columns leave as pandas' views of their Arrow buffers. PySpark would convert a map column row
by row, so a map of strings leaves as JSON text and is parsed in the JVM.
"""

from collections.abc import Callable, Iterable, Iterator

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F
from pyspark.sql.pandas.types import from_arrow_schema

_MAP = "map<string, string>"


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
            columns = [_to_json(batch[n]) if n in maps else batch[n] for n in flat.names]
            yield pa.record_batch(columns, schema=flat).to_pandas(types_mapper=pd.ArrowDtype)

    rows = frame.mapInPandas(frames, from_arrow_schema(flat))
    return rows.withColumns({name: _from_json(F.col(name)) for name in maps})


def _to_json(maps: pa.MapArray) -> pa.StringArray:
    values = pc.fill_null(_quote(maps.items), "null")
    entries = pc.binary_join_element_wise(_quote(maps.keys), values, ":")
    joined = pc.binary_join(pa.ListArray.from_arrays(maps.offsets, entries), ",")
    return pc.if_else(maps.is_valid(), pc.binary_join_element_wise("{", joined, "}", ""), None)


def _quote(strings: pa.StringArray) -> pa.StringArray:
    escaped = pc.replace_substring(pc.replace_substring(strings, "\\", "\\\\"), '"', '\\"')
    return pc.binary_join_element_wise('"', escaped, '"', "")


def _from_json(text: Column) -> Column:
    parsed = F.from_json(text, _MAP, {"allowUnquotedControlChars": "true", "mode": "FAILFAST"})
    return F.when(text == "{}", F.create_map().cast(_MAP)).otherwise(parsed)
