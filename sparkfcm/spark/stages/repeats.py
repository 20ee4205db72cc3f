"""Leaves one document for each id in a staged batch."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame, Window
from pyspark.sql import functions as F

from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.extraction.rows import REJECTED
from sparkfcm.formats.repeats import RepeatRule, duplicate_id
from sparkfcm.spark.io.tables.staging import Staged
from sparkfcm.spark.io.tables.stream import BatchTally, Rows
from sparkfcm.spark.io.tables.writer import Writer
from sparkfcm.spark.stages.batch_checks import in_source_order
from sparkfcm.spark.stages.corpus_stats import count_documents
from sparkfcm.tally import Tally


def without_repeats(writer: Writer, staged: Staged, batch: str, rule: RepeatRule) -> Staged:
    """Keep one document for each id. Another is skipped if it is a copy, or else rejected.

    Repeats are rare, so a batch that has some is staged again, and others pay only for the look.
    """
    documents = staged.read().drop("batch")
    repeated = documents.groupBy("doc_id").count().where("count > 1").select("doc_id")
    if repeated.isEmpty():
        return staged
    single = documents.join(repeated, "doc_id", "left_anti")
    marked = _marked(documents.join(repeated, "doc_id", "left_semi"), rule)
    frame = single.unionByName(marked, allowMissingColumns=True)
    again = writer.stage(frame, partial(_produce, batch, rule))
    again.started = staged.started

    before = staged.tallies[batch]
    if before.counts["rejected"]:
        again.add("rejected", staged.read("rejected"))
    for recounted in ("documents", *count_documents(pa.RecordBatch.from_pylist([], DOCUMENTS))):
        del before.counts[recounted]
    again.tallies[batch].add(before)
    return again


def _marked(documents: DataFrame, rule: RepeatRule) -> DataFrame:
    """With `first`, the source of the document that is kept (null on that one), and `same`."""
    most = (F.array_size(name).desc_nulls_last() for name in rule.most_of)
    by_id = Window.partitionBy("doc_id").orderBy(*most, *in_source_order())
    content = F.to_json(F.struct(*rule.same_in))
    first = F.when(F.row_number().over(by_id) > 1, F.first("source").over(by_id))
    return documents.withColumns({"first": first, "same": content == F.first(content).over(by_id)})


def _produce(
    batch: str, rule: RepeatRule, inputs: Iterable[pa.RecordBatch]
) -> Iterator[Rows | BatchTally]:
    for rows in inputs:
        kept = rows.filter(pc.is_null(rows["first"])).select(DOCUMENTS.names).cast(DOCUMENTS)
        later = rows.select(["doc_id", "source", "first", "same"]).drop_null().to_pylist()
        errors = [
            duplicate_id(r["doc_id"], r["first"], r["source"]) for r in later if not r["same"]
        ]
        yield Rows("documents", batch, kept)
        yield Rows("rejected", batch, pa.Table.from_pylist(list(map(vars, errors)), REJECTED))
        skipped = Counter({rule.counted_as: len(later) - len(errors)})
        yield BatchTally(batch, Tally(count_documents(kept), skipped))
