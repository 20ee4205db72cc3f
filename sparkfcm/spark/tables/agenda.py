"""How the batches of an output stand against those of its input."""

from collections.abc import Mapping
from typing import Any

from sparkfcm.spark.tables.records import BatchRecord, as_json

NEW, CHANGED, OUTDATED, CURRENT, ORPHANED = "new", "changed", "outdated", "current", "orphaned"


def compare(
    inputs: Mapping[str, BatchRecord],
    outputs: Mapping[str, BatchRecord],
    models: Mapping[str, str],
    settings: Mapping[str, Any],
) -> dict[str, str]:
    """Give each batch of either side its state, in order of name."""
    recipe = dict(models), as_json(settings)

    def state(source: BatchRecord | None, made: BatchRecord | None) -> str:
        if source is None:
            return ORPHANED
        if made is None:
            return NEW
        if made.input_fingerprint != source.content_id:
            return CHANGED
        return CURRENT if (made.models, made.settings) == recipe else OUTDATED

    return {
        name: state(inputs.get(name), outputs.get(name)) for name in sorted({*inputs, *outputs})
    }
