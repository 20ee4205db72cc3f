"""Which batches of an extraction must not be published, each with its reason."""

from collections import Counter, defaultdict

from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.controls import Controls
from sparkfcm.extraction.guards import check_types, known_types, tally_types
from sparkfcm.models.model import Model
from sparkfcm.spark.stages.rejections import first_reasons, too_many_rejected
from sparkfcm.spark.tables.staging import Staged
from sparkfcm.spark.tables.store import Store

REFUSED = "refused: "
"""Starts the name of a count that carries a task's objection to its batch."""

MENTIONS_WORTH_A_JOB = 5_000_000
"""Below this many, extracting takes little longer than a job that counts their types first."""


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


def reached(
    documents: Store, staged: Staged, relations: Model | None, max_rejected: float
) -> dict[str, str]:
    """Judge each staged batch by its counts."""
    known = known_types(relations)
    return {
        batch: why
        for batch in documents.batches
        if (
            why := _mismatch(staged.counts[batch], known)
            or _partly_read(documents, staged, batch)
            or _too_many_rejected(staged, batch, max_rejected)
        )
    }


def _partly_read(documents: Store, staged: Staged, batch: str) -> str | None:
    """Spark passes over a file that was cut to no bytes."""
    stored = documents.records[batch].counts["documents"]
    read = staged.counts[batch]["documents"] + staged.counts[batch]["rejected"]
    if read >= stored:
        return None
    return (
        f"Only {read:,} of its {stored:,} documents are still in {documents.folder.root}. "
        "A file is damaged: ingest the batch again."
    )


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
    if not too_many_rejected(bad, total, max_rejected):
        return None
    rows = staged.read("rejected").where(F.col("batch") == batch)
    reasons = first_reasons(rows.orderBy("doc_id"))
    return (
        f"{bad:,} of {total:,} documents are bad, which is more than {max_rejected * 100:g}%. "
        f"Mend them, or raise --max-rejected to go on without them.{reasons}"
    )
