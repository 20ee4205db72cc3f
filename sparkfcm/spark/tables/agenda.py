"""How the batches of an output stand against those of its input."""

from collections.abc import Mapping
from typing import Any

from sparkfcm.spark.tables.records import as_json
from sparkfcm.spark.tables.store import Store

NEW, CHANGED, OUTDATED, CURRENT, ORPHANED = "new", "changed", "outdated", "current", "orphaned"
DAMAGED = "damaged"
"""The input's record is missing or unreadable. A damaged output is simply made again."""


def compare(
    inputs: Store,
    outputs: Store,
    models: Mapping[str, str],
    settings: Mapping[str, Any],
) -> dict[str, str]:
    """Give each batch of either side its state, in order of name."""
    recipe = dict(models), as_json(settings)
    incomplete = outputs.incomplete()

    def state(batch: str) -> str:
        source, made = inputs.records.get(batch), outputs.records.get(batch)
        if batch in inputs.damaged:
            return DAMAGED
        if source is None:
            return ORPHANED
        if made is None:
            return NEW
        if made.input_fingerprint != source.content_id or batch in incomplete:
            return CHANGED
        return CURRENT if (made.models, made.settings) == recipe else OUTDATED

    batches = {*inputs.records, *inputs.damaged, *outputs.records, *outputs.damaged}
    return {batch: state(batch) for batch in sorted(batches)}
