"""Checks what a caller hands over, which no argument parser has seen."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import fields
from typing import Any

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.extraction.controls import Controls

CONTROLS = [field.name for field in fields(Controls)]


def make_controls(given: Mapping[str, Any]) -> Controls:
    """None means the default."""
    if unknown := given.keys() - CONTROLS:
        name = min(unknown)
        raise UsageError(f"there is no control {name!r}; the controls are {', '.join(CONTROLS)}")
    chosen = {name: value for name, value in given.items() if value is not None}
    controls = Controls(**chosen)
    for probability in (controls.min_probability, *dict(controls.label_probabilities).values()):
        if not 0 <= (probability or 0) <= 1:
            raise UsageError(f"a probability is from 0 to 1, not {probability}")
    return controls


def require_columns(present: Collection[str], needed: Sequence[str]) -> None:
    if missing := [name for name in needed if name not in present]:
        raise SparkfcmError(
            f"these are not documents: they lack the columns {', '.join(missing)}. "
            "Give the output of `ingest` or of TextToDocuments."
        )
