"""Which batches of an extraction must not be published, each with its reason."""

from collections import Counter, defaultdict

from pyspark.sql import functions as F

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.extraction.controls import Controls
from sparkfcm.extraction.guards import check_types, known_types, tally_types
from sparkfcm.models.model import Model
from sparkfcm.spark.tables.staging import Staged
from sparkfcm.spark.tables.store import Store

REFUSED = "refused: "
"""Starts the name of a count that carries a task's objection to its batch."""

MENTIONS_WORTH_A_JOB = 5_000_000
"""Below this many, extracting takes little longer than a job that counts their types first."""

_REASONS_SHOWN = 5


def foreseen(
    documents: Store, relations: Model | None, entities: Model | None, controls: Controls
) -> dict[str, str]:
    """Judge a large input by its column of types, where all of its mentions are given."""
    known, finding = known_types(relations), entities or controls.mentions_from_ner
    if not known or finding or documents.count("mentions") < MENTIONS_WORTH_A_JOB:
        return {}
    types = documents.read().select("batch", F.explode("mentions.type").alias("type"))
    renamed = dict(controls.type_map)
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for batch, name, number in types.groupBy("batch", "type").count().collect():
        counts[batch].update(tally_types({renamed.get(name, name): number}, known))
    return {batch: why for batch in sorted(counts) if (why := _mismatch(counts[batch], known))}


def reached(staged: Staged, relations: Model | None, max_rejected: float) -> dict[str, str]:
    """Judge each staged batch by its counts."""
    known = known_types(relations)
    return {
        batch: why
        for batch, counts in sorted(staged.counts.items())
        if (why := _mismatch(counts, known) or _too_many_rejected(staged, batch, max_rejected))
    }


def _mismatch(counts: Counter[str], known: frozenset[str]) -> str | None:
    if objections := [key.removeprefix(REFUSED) for key in counts if key.startswith(REFUSED)]:
        return min(objections)
    try:
        check_types(counts, known)
    except SparkfcmError as error:
        return str(error)
    return None


def _too_many_rejected(staged: Staged, batch: str, max_rejected: float) -> str | None:
    bad = staged.counts[batch]["rejected"]
    total = bad + staged.counts[batch]["documents"]
    if bad <= max_rejected * total:
        return None
    rows = staged.read("rejected").where(F.col("batch") == batch)
    first = rows.orderBy("doc_id").head(_REASONS_SHOWN)
    return (
        f"{bad:,} of {total:,} documents are bad, which is more than {max_rejected * 100:g}%. "
        "Mend them, or raise --max-rejected to go on without them."
    ) + "".join(f"\n  {DocumentError(row.reason, row.doc_id, row.source)}" for row in first)
