"""The kinds of folder that jobs write, and where each keeps its tables."""

import re
from dataclasses import dataclass, replace

import pyarrow as pa

from sparkfcm.documents import schema as documents
from sparkfcm.errors import UsageError
from sparkfcm.extraction import rows as extraction
from sparkfcm.primitives.local_files import BOOKKEEPING

RUNS = pa.schema(
    [
        ("content_id", pa.string()),
        ("finished_at", pa.timestamp("us", "UTC")),
        ("seconds", pa.float64()),
        ("input_fingerprint", pa.string()),
        ("models", pa.map_(pa.string(), pa.string())),
        ("settings", pa.string()),  # JSON
        ("counts", pa.map_(pa.string(), pa.int64())),
        ("format_version", pa.int32()),
    ]
)


@dataclass(frozen=True)
class Table:
    name: str
    schema: pa.Schema
    folder: str
    """Relative to the store; empty where the store itself is the table."""
    sorted_by: tuple[str, ...] = ()

    @property
    def is_public(self) -> bool:
        return not self.folder.startswith(BOOKKEEPING)


@dataclass(frozen=True)
class Layout:
    """One kind of folder. Its first table is the main one, and they are published in order."""

    kind: str
    written_by: str
    format_version: int
    tables: tuple[Table, ...]
    merges_files: bool = False
    """Whether a batch's small files are merged. Not where later jobs make a task of each file."""

    @property
    def main(self) -> Table:
        return self.tables[0]

    def table(self, name: str | None) -> Table:
        """The table of that name, or the main one."""
        return {table.name: table for table in self.tables}[name or self.main.name]

    def with_schema(self, schema: pa.Schema) -> "Layout":
        return replace(self, tables=(replace(self.main, schema=schema), *self.tables[1:]))


DOCS = Layout(
    "documents",
    "ingest",
    documents.FORMAT_VERSION,
    (
        Table("documents", documents.DOCUMENTS, ""),
        Table("rejected", extraction.REJECTED, f"{BOOKKEEPING}/rejected"),
    ),
)

PAIRS = Layout("pairs", "featurize", 2, (Table("pairs", pa.schema([]), ""),))
"""Its columns vary with the templates: write to `PAIRS.with_schema(...)`."""

TABLES = Layout(
    "tables",
    "extract",
    extraction.FORMAT_VERSION,
    (
        Table("relations", extraction.RELATIONS, "relations", sorted_by=("relation",)),
        Table("entities", extraction.ENTITIES, "entities"),
        Table("rejected", extraction.REJECTED, "rejected"),
        Table("versions", extraction.VERSIONS, "versions"),
        Table("runs", RUNS, "runs"),
    ),
    merges_files=True,
)

LAYOUTS = {layout.kind: layout for layout in (DOCS, PAIRS, TABLES)}


def check_batch_name(name: str) -> str:
    """Return `name` if every reader of a `batch=` folder gives it back unchanged."""
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9._-]{0,99}", name) or name.lower() == "null":
        raise UsageError(
            f"{name!r} cannot name a batch. Use up to 100 ASCII letters, digits, '.', '_' and "
            "'-', starting with a letter or digit, such as 2027-01-02; 'null' is reserved."
        )
    return name
