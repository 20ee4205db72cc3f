"""Rewrite `schemas/` from the definitions in code: `.venv/bin/python scripts/write_schemas.py`."""

from pathlib import Path

from pyspark.sql.pandas.types import from_arrow_type

from sparkfcm.features.examples import pairs_schema
from sparkfcm.features.templates.table import PAIR_TEMPLATES
from sparkfcm.spark.io.tables.layouts import DOCS, PAIRS, TABLES, Layout, Table

FOLDER = Path(__file__).parent.parent / "schemas"


def definition(layout: Layout, table: Table) -> str:
    columns = [f"  {f.name} {from_arrow_type(f.type).simpleString()}" for f in table.schema]
    body = ",\n".join([*columns, "  batch string"])
    return (
        f"-- Format version {layout.format_version}. Written by scripts/write_schemas.py.\n"
        f"CREATE TABLE {table.name} (\n{body}\n) USING parquet PARTITIONED BY (batch);\n"
    )


def definitions() -> dict[str, str]:
    """The content of each file, by its name."""
    return {
        f"{table.name}.sql": definition(layout, table)
        for layout in (DOCS, PAIRS.with_schema(pairs_schema(PAIR_TEMPLATES)), TABLES)
        for table in layout.tables
        if table.is_public
    }


if __name__ == "__main__":
    for name, content in definitions().items():
        (FOLDER / name).write_text(content, encoding="utf-8")
