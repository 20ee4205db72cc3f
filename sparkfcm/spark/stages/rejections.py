"""Rejected documents, as the messages of `ingest` and `extract` show them."""

from pyspark.sql import DataFrame

from sparkfcm.errors import DocumentError

_REASONS_SHOWN = 5


def first_reasons(rejected: DataFrame) -> str:
    """The first few of some ordered rows of `rejected`, each on a new, indented line."""
    rows = rejected.head(_REASONS_SHOWN)
    return "".join(f"\n  {DocumentError(row.reason, row.doc_id, row.source)}" for row in rows)
