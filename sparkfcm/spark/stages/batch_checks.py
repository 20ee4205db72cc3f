"""Which batches `ingest` and `extract` must not publish, each with its reason."""

import logging
from collections import defaultdict
from collections.abc import Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.extraction.extractor import Setup
from sparkfcm.extraction.guards import check_types, known_types, tally_types
from sparkfcm.models.model import RelationModel
from sparkfcm.spark.io.tables.staging import Staged
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.tally import Tally

MENTIONS_WORTH_A_JOB = 5_000_000
"""Below this many, extracting takes little longer than a job that counts their types first."""


def precheck_batches(documents: Store, setup: Setup) -> dict[str, str]:
    """Find the batches with too many unseen types before a long extraction, if types are given."""
    known = known_types(setup.relations)
    if not known or setup.finds_mentions or documents.count("mentions") < MENTIONS_WORTH_A_JOB:
        return {}
    types = documents.read().select("batch", F.explode("mentions.type").alias("type"))
    renamed = dict(setup.options.type_map)
    tallies: dict[str, Tally] = defaultdict(Tally)
    for batch, name, number in types.groupBy("batch", "type").count().collect():
        tallies[batch].add(tally_types({renamed.get(name, name): number}, known))
    return {batch: why for batch in sorted(tallies) if (why := _mismatch(tallies[batch], known))}


def failed_batches(
    documents: Store, staged: Staged, relations: RelationModel | None, max_rejected: float
) -> dict[str, str]:
    """Check each staged batch by its tally."""
    known = known_types(relations)
    return {
        batch: why
        for batch in documents.batches
        if (
            why := _mismatch(staged.tallies[batch], known)
            or _partly_read(documents, staged, batch)
            or _too_many_rejected(staged, batch, max_rejected)
        )
    }


def _partly_read(documents: Store, staged: Staged, batch: str) -> str | None:
    """Spark silently skips a file that was truncated to no bytes, so compare the counts."""
    stored = documents.records[batch].counts["documents"]
    counts = staged.tallies[batch].counts
    read = counts["documents"] + counts["rejected"]
    if read >= stored:
        return None
    return (
        f"Only {read:,} of its {stored:,} documents are still in {documents.folder.root}. "
        "A file is damaged: ingest the batch again."
    )


def _mismatch(tally: Tally, known: frozenset[str]) -> str | None:
    if tally.errors:
        return min(tally.errors)
    try:
        check_types(tally, known)
    except SparkfcmError as error:
        return str(error)
    return None


def _too_many_rejected(staged: Staged, batch: str, max_rejected: float) -> str | None:
    counts = staged.tallies[batch].counts
    bad, total = counts["rejected"], counts["rejected"] + counts["documents"]
    if not too_many_rejected(bad, total, max_rejected):
        return None
    rows = staged.read("rejected").where(F.col("batch") == batch)
    reasons = first_reasons(rows.orderBy("doc_id"))
    return (
        f"{bad:,} of {total:,} documents are bad, which is more than {max_rejected * 100:g}%. "
        f"Mend them, or raise --max-rejected to go on without them.{reasons}"
    )


logger = logging.getLogger(__name__)

LOST_BYTES = "lost_bytes"
"""The count that adds up the sizes of a batch's `LostFile`s."""

_MAIN_SHARE = 0.25  # of the input's bytes: a file this large is no stray one
_REASONS_SHOWN = 5


def too_many_rejected(bad: int, total: int, max_rejected: float) -> bool:
    """Whether a batch must fail. In a small one a single bad document exceeds any usual share."""
    if bad == 1 and total > 2 and max_rejected > 0:
        return False
    return bad > max_rejected * total


def check_read(
    staged: Staged, batch: str, file_sizes: Mapping[str, int], format: str, max_rejected: float
) -> None:
    """Fail a batch of which too little could be read, or else name what it goes without."""
    counts = staged.tallies[batch].counts
    good, bad = counts["documents"], counts["rejected"]
    if not good and not bad:
        raise SparkfcmError(
            f"The input holds no documents in --format {format}, so nothing was written."
        )
    if not bad:
        return
    rejected = staged.read("rejected")
    reasons = first_reasons(rejected.orderBy(*in_source_order()))
    if not good:
        raise SparkfcmError(
            f"No document could be read as --format {format}, so nothing was written. "
            f"Is that the right format?{reasons}"
        )
    lost = counts[LOST_BYTES] / (sum(file_sizes.values()) or 1)
    if lost > min(max_rejected, _MAIN_SHARE):
        remedy = "Mend them, or leave them out"
        problem = f"Files that cannot be read make up {lost:.1%} of the input"
    elif too_many_rejected(bad, good + bad, max_rejected):
        remedy = "Mend them, or raise --max-rejected to go on without them"
        problem = (
            f"{bad:,} of {good + bad:,} documents are bad, which is more than "
            f"{max_rejected * 100:g}%"
        )
    else:
        problem = remedy = ""
    if problem and not (max_rejected and _from_one_stray_file(rejected, file_sizes)):
        raise SparkfcmError(f"{problem}, so nothing was written. {remedy}.{reasons}")
    logger.warning("Rejected %s of %s documents:%s", f"{bad:,}", f"{good + bad:,}", reasons)


def _from_one_stray_file(rejected: DataFrame, file_sizes: Mapping[str, int]) -> bool:
    files = [name for (name,) in rejected.select(_source_file()).distinct().head(2)]
    total = sum(file_sizes.values())
    return len(files) == 1 and file_sizes.get(files[0], total) < _MAIN_SHARE * total


def _source_file() -> Column:
    """The column `source` without its line numbers."""
    return F.regexp_replace("source", r"(:\d+)+$", "")


def in_source_order() -> list[Column]:
    """By file, and by length before spelling, so that line 2 comes before line 10."""
    return [_source_file(), F.length("source"), F.col("source")]


def first_reasons(rejected: DataFrame) -> str:
    """The first few of some ordered rows of `rejected`, each on a new, indented line."""
    rows = rejected.head(_REASONS_SHOWN)
    return "".join(f"\n  {DocumentError(row.reason, row.doc_id, row.source)}" for row in rows)
