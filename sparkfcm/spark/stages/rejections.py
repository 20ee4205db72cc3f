"""Rejected documents: how many `ingest` and `extract` put up with, and how they show them."""

from pyspark.sql import DataFrame

from sparkfcm.errors import DocumentError

_REASONS_SHOWN = 5


def too_many_rejected(bad: int, total: int, max_rejected: float) -> bool:
    """Whether a batch must fail. In a small one a single bad document exceeds any usual share."""
    if bad == 1 and total > 2 and max_rejected > 0:
        return False
    return bad > max_rejected * total


def first_reasons(rejected: DataFrame) -> str:
    """The first few of some ordered rows of `rejected`, each on a new, indented line."""
    rows = rejected.head(_REASONS_SHOWN)
    return "".join(f"\n  {DocumentError(row.reason, row.doc_id, row.source)}" for row in rows)
