"""The extraction stage: one `mapInPandas` over the documents, with no shuffle."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.compatibility import check_models
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.options import MAX_REJECTED
from sparkfcm.primitives.lists import runs_by
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.models import Shipped
from sparkfcm.spark.io.tables.layouts import TABLES
from sparkfcm.spark.io.tables.lineage import (
    CHANGED,
    CURRENT,
    DAMAGED,
    NEW,
    ORPHANED,
    OUTDATED,
    batch_status,
    follow,
)
from sparkfcm.spark.io.tables.records import BatchRecord
from sparkfcm.spark.io.tables.staging import Staged
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import BatchTally, Rows
from sparkfcm.spark.io.tables.writer import Writer, writing
from sparkfcm.spark.meter import Meter, metered
from sparkfcm.spark.pandas_codec import PandasCodec
from sparkfcm.spark.stages import batch_checks
from sparkfcm.spark.stages.held import Documents
from sparkfcm.tally import Tally

logger = logging.getLogger(__name__)

_ADOPT = " If these documents are meant to take the others' place, pass --adopt."


@dataclass
class Outcome:
    """What became of each batch. Each is in one field."""

    extracted: list[BatchRecord] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # with the reason; old rows are kept
    current: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # made with other models or settings
    orphaned: list[str] = field(default_factory=list)  # their documents are gone
    pruned: list[str] = field(default_factory=list)
    repeated_ids: int = 0  # of the documents extracted: ids that another batch has too

    def raise_failures(self) -> None:
        reasons = [f"Batch {name!r} was not published. {why}" for name, why in self.failed.items()]
        if reasons:
            raise SparkfcmError("\n".join(reasons))


@dataclass(frozen=True)
class Extraction:
    """One run of `extract`, whatever its input."""

    writer: Writer
    setup: Setup
    max_rejected: float

    @property
    def models(self) -> dict[str, str]:
        roles = {"relations": self.setup.relations, "entities": self.setup.entities}
        return {role: model.id for role, model in roles.items() if model}

    def ship(self) -> Callable[[], Extractor]:
        """Send the models to the executors, and return what opens them there."""
        relations, entities, options = self.setup
        models = Shipped.of(self.writer.spark, relations, entities, teacher=options.accurate)
        return partial(worker_extractor, models, options)

    def stage(self, documents: Documents) -> Staged:
        codec = PandasCodec(["batch", *self.setup.columns])
        with metered(documents.spark, "Extracting", documents.count("documents")) as meter:
            produce = partial(_produce, codec, self.ship(), meter)
            return self.writer.stage(codec.pack(documents.read()), produce, pandas=True)

    def publish(
        self,
        staged: Staged,
        batch: str,
        content_id: str,
        ingested_at: str,
        inputs: Sequence[str] = (),
    ) -> BatchRecord:
        return self.writer.publish(
            staged,
            batch,
            input_fingerprint=content_id,
            settings=self.setup.options.settings,
            models=self.models,
            details={"ingested_at": ingested_at, **self._thresholds()},
            inputs=inputs,
        )

    def _thresholds(self) -> dict[str, Any]:
        """The lowest probability that is kept: in general, for each relation, and for a fact."""
        if self.setup.relations is None:
            return {}
        overall = self.setup.options.threshold(self.setup.relations.manifest)
        own = dict(self.setup.options.label_probabilities)
        labels = self.setup.relations.manifest.labels
        return {
            "threshold": overall,
            "thresholds": {name: own.get(name, overall) for name in labels},
            "fact_threshold": self.setup.relations.manifest.fact_threshold,
        }


def extract_tables(
    documents: Store,
    output: str,
    setup: Setup,
    *,
    batches: Sequence[str] | None = None,
    force: bool = False,
    refresh: bool = False,
    prune: bool = False,
    adopt: bool = False,
    max_rejected: float = MAX_REJECTED,
) -> Outcome:
    """Extract from the batches that are due, in shared jobs. One that fails holds up no other.

    Narrow the work with `batches`: a batch that `documents` lacks counts as gone.
    """
    check_models(*setup)
    with writing(documents.spark, output, TABLES) as writer:
        follow(writer.before, documents, adopt=adopt, remedy=_ADOPT)
        run = Extraction(writer, setup, max_rejected)
        states = batch_status(documents, writer.before, run.models, setup.options.settings)
        # A batch that neither side has is misspelled, and `select` refuses it.
        documents.select([name for name in batches or () if name not in states])

        def those(*wanted: str) -> list[str]:
            return [name for name in sorted(set(batches or states)) if states[name] in wanted]

        outcome = Outcome(
            failed={name: documents.damaged[name] for name in those(DAMAGED)},
            current=[] if force else those(CURRENT),
            outdated=[] if refresh or force else those(OUTDATED),
            orphaned=[] if prune else those(ORPHANED),
            pruned=those(ORPHANED) if prune else [],
        )
        if writer.records:
            writer.mark()  # restores the folder of an empty table, if that was deleted
        redone = {OUTDATED: refresh or force, CURRENT: force}
        due = those(NEW, CHANGED, *(state for state, again in redone.items() if again))
        outcome.failed |= _isolating(partial(_extract, run, documents, outcome=outcome), due)
        kept = outcome.current + outcome.outdated
        of_format_1 = [name for name in kept if "versions" not in writer.records[name].files]
        for name, why in _isolating(
            partial(_backfill_versions, run, documents), of_format_1
        ).items():
            logger.warning("Cannot list the documents of batch %s in `versions`. %s", name, why)
        for name in outcome.pruned:
            writer.remove(name)
        outcome.repeated_ids = count_repeated_ids(writer, outcome.extracted)
        return outcome


def _isolating(work: Callable[[list[str]], None], batches: list[str]) -> dict[str, str]:
    """Work on all batches at once or, if that fails, on each half. Return the failures."""
    try:
        if batches:
            work(batches)
    except SparkfcmError as error:
        if len(batches) == 1:
            return {batches[0]: str(error)}
        half = len(batches) // 2
        return _isolating(work, batches[:half]) | _isolating(work, batches[half:])
    return {}


def _extract(run: Extraction, documents: Store, batches: list[str], outcome: Outcome) -> None:
    """Publish the `batches` that `outcome` lists as neither extracted nor failed; list them."""

    def unsettled() -> Store:
        settled = {*outcome.failed, *(record.batch for record in outcome.extracted)}
        return documents.select([name for name in batches if name not in settled])

    outcome.failed |= batch_checks.precheck_batches(unsettled(), run.setup)
    pending = unsettled()
    if not pending.batches:
        return
    logger.info("Extracting from %s: batch %s", pending.folder.root, ", ".join(pending.batches))
    staged = run.stage(pending)
    outcome.failed |= batch_checks.failed_batches(
        pending, staged, run.setup.relations, run.max_rejected
    )
    carry_rejections(unsettled(), staged)
    for name, source in unsettled().records.items():
        outcome.extracted.append(run.publish(staged, name, source.content_id, source.created_at))


def _backfill_versions(run: Extraction, documents: Store, batches: list[str]) -> None:
    """List the documents of batches in format 1, which needs no model."""
    key = ["batch", "doc_id"]
    rejected = run.writer.before.select(batches).read("rejected")
    rows = documents.select(batches).read().select(key).join(rejected, key, "anti")
    run.writer.backfill("versions", rows, batches)


@lru_cache(maxsize=1)
def worker_extractor(models: Shipped, options: ExtractOptions) -> Extractor:
    """A Python worker keeps its extractor from task to task."""
    return Extractor(Setup._make([*models.open(), options]))


def count_repeated_ids(writer: Writer, extracted: list[BatchRecord]) -> int:
    """For a warning: `facts` uses an id's latest version, so ids that restart daily hide facts."""
    if not extracted or len(writer.records) < 2:
        return 0
    tables = Store.at(writer.spark, writer.folder)
    versions = tables.select(sorted(tables.records.keys() - tables.incomplete())).read("versions")
    new = versions.where(F.col("batch").isin([record.batch for record in extracted]))
    shared = versions.join(new, "doc_id", "semi").groupBy("doc_id").count().where("count > 1")
    try:
        with explained():
            return shared.count()
    except SparkfcmError as error:
        logger.warning("Cannot compare ids across batches. %s", error)
        return 0


def carry_rejections(documents: Documents, staged: Staged) -> None:
    """Show what `ingest` rejected beside what extraction did."""
    if documents.count("rejected"):
        staged.add("rejected", documents.read("rejected"))
        for batch, record in documents.records.items():
            staged.tallies[batch].counts["rejected"] += record.counts["rejected"]


def extracted_rows(
    extractor: Extractor, documents: pa.RecordBatch, batch: str, tally: Tally
) -> Iterator[Rows]:
    """The rows of every table. A mismatch with the models goes into the tally's errors."""
    read = documents.select(["doc_id"])
    try:
        for table, rows in extractor.extract(documents, tally, partial=True):
            yield Rows(table, batch, rows)
            if table == "rejected":  # so that `facts` goes on using their earlier versions
                read = read.filter(pc.invert(pc.is_in(read["doc_id"], rows["doc_id"])))
        yield Rows("versions", batch, read)
    except SparkfcmError as mismatch:
        tally.errors.add(str(mismatch))


def _produce(
    codec: PandasCodec,
    open_extractor: Callable[[], Extractor],
    meter: Meter,
    frames: Iterable[pd.DataFrame],
) -> Iterator[Rows | BatchTally]:
    extractor, refused = open_extractor(), set()
    for documents, batch in runs_by(meter.counting(codec.batches(frames)), "batch"):
        if batch not in refused:
            yield from extracted_rows(extractor, documents, batch, tally := Tally())
            yield BatchTally(batch, tally)
            if tally.errors:
                refused.add(batch)
