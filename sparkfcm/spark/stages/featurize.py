"""The featurize stage: every mention pair with its feature columns."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import pyarrow as pa
from pyspark.sql import DataFrame

from sparkfcm.documents.batch import SPELLING, columns_for
from sparkfcm.documents.validation import accept
from sparkfcm.features.examples import pair_examples, pairs_schema
from sparkfcm.features.gold import LABEL_COLUMNS
from sparkfcm.features.templates.table import PAIR_TEMPLATES, Template, layers_of
from sparkfcm.primitives.lists import runs_by
from sparkfcm.settings import RELATIONS
from sparkfcm.spark.io.frames import batched_schema
from sparkfcm.spark.io.tables.layouts import PAIRS
from sparkfcm.spark.io.tables.lineage import follow, follow_files
from sparkfcm.spark.io.tables.records import BatchRecord
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import Rows
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.spark.meter import metered
from sparkfcm.spark.stages.corpus_stats import corpus_stats
from sparkfcm.spark.stages.held import Documents
from sparkfcm.training.examples.stats import CorpusStats


def featurize_store(
    documents: Documents, output: str, *, features: str = "full"
) -> list[BatchRecord]:
    """Store the columns that any `--model` needs with these `--features`."""
    frame = documents.read()
    stats = corpus_stats(frame, RELATIONS)
    layers, sets = {*stats.layers, SPELLING}, {features, "paper", "head-only"}
    templates = [
        t for t in PAIR_TEMPLATES if sets & set(t.sets.split()) and layers_of([t]) <= layers
    ]
    with writing(documents.spark, output, PAIRS.with_schema(pairs_schema(templates))) as writer:
        if isinstance(documents, Store):
            follow(writer.before, documents)
        else:
            [files] = documents.records.values()
            follow_files(writer.before, files.batch, files.inputs)
        with metered(documents.spark, "Featurizing", stats.documents) as meter:
            staged = writer.stage(
                _inputs(frame, layers),
                lambda batches: _produce(templates, layers, meter.counting(batches)),
            )
        settings = {"census": stats._asdict()}
        return [
            writer.publish(
                staged,
                batch,
                input_fingerprint=record.content_id,
                settings=settings,
                inputs=record.inputs,
            )
            for batch, record in documents.records.items()
        ]


def featurize_frame(
    documents: DataFrame, templates: Sequence[Template], layers: Iterable[str]
) -> DataFrame:
    """The pairs of a DataFrame of documents, lazily, with its `batch` column."""
    layers = set(layers)

    def pairs(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for _, batch, rows in _produce(templates, layers, batches):
            yield rows.append_column("batch", pa.repeat(batch, rows.num_rows))

    schema = batched_schema(pairs_schema(templates))
    return _inputs(documents, layers).mapInArrow(pairs, schema)


def stored_stats(pairs: Store) -> CorpusStats:
    """The statistics of the documents behind a pairs table."""
    parts = [CorpusStats(**record.settings["census"]) for record in pairs.records.values()]
    layers = parts[0].layers if parts else []
    labels: Counter[str] = Counter()
    for part in parts:
        labels |= Counter(part.dependency_labels)
    return CorpusStats(
        # Each batch records the statistics of the whole run that wrote it, so these do not add.
        documents=max((part.documents for part in parts), default=0),
        examples=pairs.count("pairs"),
        layers=[name for name in layers if all(name in part.layers for part in parts)],
        parse_schemes=sorted({scheme for part in parts for scheme in part.parse_schemes}),
        labelled_pairs=sorted({pairs for part in parts for pairs in part.labelled_pairs}),
        dependency_labels=dict(labels),
        annotators=sorted({name for part in parts for name in part.annotators}),
    )


def _inputs(documents: DataFrame, layers: set[str]) -> DataFrame:
    return documents.select("batch", *columns_for(layers, offsets=False), *LABEL_COLUMNS)


def _produce(
    templates: Sequence[Template], layers: set[str], batches: Iterable[pa.RecordBatch]
) -> Iterator[Rows]:
    for documents, batch in runs_by(batches, "batch"):
        docs = accept(documents, layers)
        for rows in pair_examples(docs, docs.given_mentions, templates):
            yield Rows("pairs", batch, rows)
