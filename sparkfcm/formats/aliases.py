"""An aliases file: a table with the columns `alias` and `entity`, and perhaps `type`."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple
from unicodedata import normalize

import pyarrow as pa
import pyarrow.parquet as pq

from sparkfcm.errors import DocumentError, SparkfcmError, UsageError
from sparkfcm.formats.json_records import read_object
from sparkfcm.formats.listing import list_files
from sparkfcm.formats.options import PARQUET, IngestOptions, table_kind
from sparkfcm.formats.parts import Part, read_parts
from sparkfcm.formats.records import Record

_READING = IngestOptions("table", columns={"text": "alias"}, metadata=("entity", "type"))


class Alias(NamedTuple):
    alias: str
    entity: str
    type: str  # empty for any


def read_aliases(path: str | os.PathLike[str]) -> list[Alias]:
    """From a local file, or a folder of them as Spark writes it."""
    if not os.fspath(path) or not (local := Path(path).expanduser().absolute()).exists():
        raise UsageError(f"--aliases {path}: there is no such file on this machine")
    aliases = []
    try:
        for source, row in _rows(local):
            cells = {name.strip().lower(): cell for name, cell in row.items() if cell is not None}
            alias = Alias(*(normalize("NFC", str(cells.get(f, ""))).strip() for f in Alias._fields))
            if alias.alias and alias.entity:
                aliases.append(alias)
            elif cells:
                raise DocumentError(f"has no {'entity' if alias.alias else 'alias'}", source=source)
    except (SparkfcmError, pa.ArrowException) as error:
        cause = str(error).partition("; ")[0]  # the advice is for documents
        raise UsageError(
            f"--aliases {path}: {cause}. Give a .csv, .tsv, .jsonl or .parquet file in UTF-8, "
            "with the columns alias and entity"
        ) from None
    return aliases


def _rows(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    for file in list_files([str(path)], named=True).files:
        if (kind := table_kind([file.name])) == PARQUET:
            rows = pq.read_table(os.fsdecode(file.path)).to_pylist()
            yield from ((f"row {number}", row) for number, row in enumerate(rows, 1))
            continue
        for item in read_parts([Part(file)], f"{path.parent}/", _READING.for_table(kind)):
            if isinstance(item, Exception):
                raise item
            if isinstance(item, Record):
                yield item.source, read_object(item)
