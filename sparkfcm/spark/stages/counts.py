"""What a batch of documents records about itself."""

from collections.abc import Mapping

import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.features.gold import count_across_sentences

SKIPPED = "skipped "
"""Starts the name of a count of things that were in the input and are not in the table."""


def count_documents(documents: pa.RecordBatch) -> dict[str, int]:
    labels = pc.struct_field(documents["relations"].flatten(), "label")
    return {
        "sentences": len(documents["sentences"].flatten()),
        "tokens": len(documents["words"].flatten()),
        "mentions": len(documents["mentions"].flatten()),
        "relations": len(labels) - labels.null_count,
        "across_sentences": count_across_sentences(documents) if len(labels) else 0,
        "no_relation": labels.null_count,
        "unlabelled": documents["relations"].null_count,
    }


def skipped_counts(counts: Mapping[str, int]) -> dict[str, int]:
    """What was in the input and is not in the table, from a batch's counts."""
    return {
        name.removeprefix(SKIPPED): count
        for name, count in sorted(counts.items())
        if name.startswith(SKIPPED) and count
    }
