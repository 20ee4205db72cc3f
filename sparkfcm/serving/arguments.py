"""Checks what a caller hands over, which no argument parser has seen."""

from collections.abc import Collection, Sequence

from sparkfcm.errors import SparkfcmError


def require_columns(present: Collection[str], needed: Sequence[str]) -> None:
    if missing := [name for name in needed if name not in present]:
        raise SparkfcmError(
            f"these are not documents: they lack the columns {', '.join(missing)}. "
            "Give the output of `ingest` or of TextToDocuments."
        )
