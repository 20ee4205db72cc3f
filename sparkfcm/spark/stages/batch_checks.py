"""Which batches `ingest` and `extract` must not publish, each with its reason."""

import logging
from collections import defaultdict
from collections.abc import Callable, Mapping

from pyspark.sql import Column, DataFrame
from pyspark.sql import functions as F

from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.extraction.compatibility import check_types, known_types, tally_types
from sparkfcm.extraction.extractor import Setup
from sparkfcm.models.model import RelationModel
from sparkfcm.spark.io.tables.staging import Rowset, Staged
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.tally import Tally

logger = logging.getLogger(__name__)

LOST_BYTES = "lost_bytes"
"""The count that adds up the sizes of a batch's `LostFile`s."""

_MAIN_SHARE = 0.25  # of the input's bytes: a file this large is too important to go without
_REASONS_SHOWN = 5
_RAISE_LIMIT = "Mend them, or raise --max-rejected to go on without them"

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
    return _failures(sorted(tallies), lambda batch: check_types(tallies[batch], known))


def failed_batches(
    documents: Store, staged: Staged, relations: RelationModel | None, max_rejected: float
) -> dict[str, str]:
    """Check each staged batch by its tally."""

    def check(batch: str) -> None:
        check_extracted(staged, batch, relations, max_rejected)
        counts, stored = staged.tallies[batch].counts, documents.records[batch].counts["documents"]
        # Spark silently skips a file that was truncated to no bytes.
        if (read := counts["documents"] + counts["rejected"]) < stored:
            raise SparkfcmError(
                f"Only {read:,} of its {stored:,} documents are still in {documents.folder.root}. "
                "A file is damaged: ingest the batch again."
            )

    return _failures(documents.batches, check)


def check_extracted(
    staged: Staged,
    batch: str,
    relations: RelationModel | None,
    max_rejected: float,
    unread: int = 0,
) -> None:
    """Fail a batch that does not suit the models. `unread` of its rejections never reached them."""
    tally = staged.tallies[batch]
    if tally.errors:
        raise SparkfcmError(min(tally.errors))
    check_types(tally, known_types(relations))
    bad = tally.counts["rejected"] - unread
    if problem := _too_many_rejected(bad, bad + tally.counts["documents"], max_rejected):
        rows = staged.read("rejected").where(F.col("batch") == batch).orderBy("doc_id")
        raise SparkfcmError(f"{problem}. {_RAISE_LIMIT}.{_first_reasons(rows)}")


def _failures(batches: list[str], check: Callable[[str], None]) -> dict[str, str]:
    reasons = {}
    for batch in batches:
        try:
            check(batch)
        except SparkfcmError as error:
            reasons[batch] = str(error)
    return reasons


def _too_many_rejected(bad: int, total: int, limit: float) -> str | None:
    """One bad document is let through, since in a small batch it exceeds any usual share."""
    if bad <= limit * total or (bad == 1 and total > 2 and limit > 0):
        return None
    return f"{bad:,} of {total:,} documents are bad, which is more than {limit * 100:g}%"


def check_read(
    staged: Rowset,
    batch: str,
    good: int,
    bad: int,
    file_sizes: Mapping[str, int],
    format: str,
    max_rejected: float,
) -> None:
    """Fail a batch of which too little could be read, or else warn of what was rejected."""
    if not good and not bad:
        raise SparkfcmError(
            f"The input holds no documents in --format {format}, so nothing was written."
        )
    if not bad:
        return
    rejected = staged.read("rejected")
    reasons = _first_reasons(rejected.orderBy(*in_source_order()))
    if not good:
        raise SparkfcmError(
            f"No document could be read as --format {format}, so nothing was written. "
            f"Is that the right format?{reasons}"
        )
    lost = staged.tallies[batch].counts[LOST_BYTES] / (sum(file_sizes.values()) or 1)
    problem, remedy = _too_many_rejected(bad, good + bad, max_rejected), _RAISE_LIMIT
    if lost > min(max_rejected, _MAIN_SHARE):
        problem = f"Files that cannot be read make up {lost:.1%} of the input"
        remedy = "Mend them, or leave them out"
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


def _first_reasons(rejected: DataFrame) -> str:
    """The first few of some ordered rows of `rejected`, each on a new, indented line."""
    rows = rejected.head(_REASONS_SHOWN)
    return "".join(f"\n  {DocumentError(row.reason, row.doc_id, row.source)}" for row in rows)
