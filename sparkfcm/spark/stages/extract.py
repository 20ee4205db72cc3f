"""The extraction stage: one `mapInPandas` over the documents, with no shuffle."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field
from functools import lru_cache, partial

import pandas as pd

from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.controls import Controls
from sparkfcm.extraction.extractor import Extractor, columns_needed
from sparkfcm.extraction.guards import check_models
from sparkfcm.formats.options import MAX_REJECTED
from sparkfcm.models.model import Model
from sparkfcm.primitives.lists import runs_by
from sparkfcm.spark.stages import verdicts
from sparkfcm.spark.stages.meter import Meter, metered
from sparkfcm.spark.stages.shipping import Shipped, open_shipped, ship_model
from sparkfcm.spark.stages.wire import Wire
from sparkfcm.spark.tables.agenda import CHANGED, CURRENT, NEW, ORPHANED, OUTDATED, compare
from sparkfcm.spark.tables.layouts import TABLES
from sparkfcm.spark.tables.records import BatchRecord
from sparkfcm.spark.tables.staging import Staged
from sparkfcm.spark.tables.store import Store
from sparkfcm.spark.tables.stream import Rows, Tally
from sparkfcm.spark.tables.writer import Writer, writing

logger = logging.getLogger(__name__)


@dataclass
class Outcome:
    """What became of each batch. Each is in one field."""

    extracted: list[BatchRecord] = field(default_factory=list)
    failed: dict[str, str] = field(default_factory=dict)  # with the reason; old rows are kept
    current: list[str] = field(default_factory=list)
    outdated: list[str] = field(default_factory=list)  # made with other models or settings
    orphaned: list[str] = field(default_factory=list)  # their documents are gone
    pruned: list[str] = field(default_factory=list)

    def raise_failures(self) -> None:
        reasons = [f"Batch {name!r} was not published. {why}" for name, why in self.failed.items()]
        if reasons:
            raise SparkfcmError("\n".join(reasons))


def extract_tables(
    documents: Store,
    output: str,
    relations: Model | None,
    entities: Model | None,
    controls: Controls,
    *,
    batches: Sequence[str] | None = None,
    force: bool = False,
    refresh: bool = False,
    prune: bool = False,
    max_rejected: float = MAX_REJECTED,
) -> Outcome:
    """Extract from the batches that are due, in shared jobs. One that fails holds up no other.

    Narrow the work with `batches`: a batch that `documents` lacks counts as gone.
    """
    check_models(relations, entities, controls)
    models = {role: m.id for role, m in (("relations", relations), ("entities", entities)) if m}
    settings = asdict(controls)
    with writing(documents.spark, output, TABLES) as writer:
        states = compare(documents.records, writer.records, models, settings)
        # A batch that neither side has is misspelled, and `select` refuses it.
        documents.select([name for name in batches or () if name not in states])

        def those(*wanted: str) -> list[str]:
            return [name for name in sorted(set(batches or states)) if states[name] in wanted]

        redone = {OUTDATED: refresh or force, CURRENT: force}
        due = those(NEW, CHANGED, *(state for state, again in redone.items() if again))
        outcome = Outcome(
            failed=verdicts.foreseen(documents.select(due), relations, entities, controls),
            current=[] if force else those(CURRENT),
            outdated=[] if refresh or force else those(OUTDATED),
            orphaned=[] if prune else those(ORPHANED),
            pruned=those(ORPHANED) if prune else [],
        )
        pending = documents.select([name for name in due if name not in outcome.failed])
        if pending.batches:
            logger.info("Extracting from %s: batch %s", pending.folder.root, ", ".join(due))
            staged = _stage(writer, pending, relations, entities, controls)
            outcome.failed |= verdicts.reached(staged, relations, max_rejected)
            _carry_rejections(pending, staged)
            outcome.extracted = [
                writer.publish(
                    staged, name, input_fingerprint=r.content_id, settings=settings, models=models
                )
                for name, r in pending.records.items()
                if name not in outcome.failed
            ]
        for name in outcome.pruned:
            writer.remove(name)
        return outcome


@lru_cache(maxsize=1)
def worker_extractor(
    relations: Shipped | None, entities: Shipped | None, controls: Controls
) -> Extractor:
    """A Python worker keeps its extractor from task to task."""
    return Extractor(open_shipped(relations), open_shipped(entities), controls)


def _stage(
    writer: Writer,
    documents: Store,
    relations: Model | None,
    entities: Model | None,
    controls: Controls,
) -> Staged:
    wire = Wire(["batch", *columns_needed(relations, entities, controls)])
    shipped = ship_model(writer.spark, relations), ship_model(writer.spark, entities)
    with metered(writer.spark, "Extracting", documents.count("documents")) as meter:
        produce = partial(_produce, wire, *shipped, controls, meter)
        return writer.stage(wire.pack(documents.read()), produce, pandas=True)


def _carry_rejections(documents: Store, staged: Staged) -> None:
    """Show what `ingest` rejected beside what extraction did."""
    if documents.count("rejected"):
        staged.add("rejected", documents.read("rejected"))
        for batch, record in documents.records.items():
            staged.counts[batch]["rejected"] += record.counts["rejected"]


def _produce(
    wire: Wire,
    relations: Shipped | None,
    entities: Shipped | None,
    controls: Controls,
    meter: Meter,
    frames: Iterable[pd.DataFrame],
) -> Iterator[Rows | Tally]:
    extractor = worker_extractor(relations, entities, controls)
    refused = set()
    for documents, batch in runs_by(meter.counting(wire.batches(frames)), "batch"):
        if batch in refused:
            continue
        counts: Counter[str] = Counter()
        try:
            for table, rows in extractor.extract(documents, counts, partial=True):
                yield Rows(table, batch, rows)
        except SparkfcmError as mismatch:
            refused.add(batch)
            counts[verdicts.REFUSED + str(mismatch)] = 1
        yield Tally(batch, counts)
