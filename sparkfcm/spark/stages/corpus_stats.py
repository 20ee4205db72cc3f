"""Statistics of a DataFrame of documents: to plan a training, and for `inspect`."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from functools import partial
from pathlib import Path

import pyarrow as pa
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkfcm.documents.batch import LAYERS
from sparkfcm.evaluation.profile import COLUMNS, Profile, count_batch
from sparkfcm.models.recipe import label_column
from sparkfcm.settings import RELATIONS
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.models import locate, ship
from sparkfcm.training.examples.stats import CorpusStats
from sparkfcm.vectors.table import read_vectors


def corpus_stats(documents: DataFrame, kind: str, wanted: Collection[str] = LAYERS) -> CorpusStats:
    """Only the `wanted` layers are looked for, since each must be read whole."""
    if "heads" in wanted:  # a model that reads the parse records its labels
        wanted = {*wanted, "deps"}
    names = [name for name in LAYERS if name in wanted]
    mentions = F.size("mentions.head").cast("double")
    pairs = F.try_divide(mentions * mentions, 2 * F.size("sentences.end"))
    with explained():
        found = documents.agg(
            F.count("*"),
            F.sum(pairs if kind == RELATIONS else F.size("words")),
            *map(F.collect_set, ("parse_scheme", "labelled_pairs", "annotator")),
            *map(F.count, names),
        ).collect()
    count, examples, schemes, labelled_pairs, annotators, *present = found[0]
    layers = [name for name, have in zip(names, present, strict=True) if have == count]
    labelled = documents.where(F.isnotnull(label_column(kind)))
    labels = _count_dependency_labels(labelled) if "deps" in layers else {}
    return CorpusStats(
        count, int(examples or 0), layers, schemes, labelled_pairs, labels, annotators
    )


def _count_dependency_labels(documents: DataFrame) -> dict[str, int]:
    labels = documents.select(F.explode("deps").alias("label")).dropna()
    with explained():
        return dict(sorted(map(tuple, labels.groupBy("label").count().collect())))


def profile_frame(documents: DataFrame, vectors: Path) -> Profile:
    count = partial(_count_profile, ship(documents.sparkSession, vectors))
    counts = documents.select(*COLUMNS).mapInArrow(count, "section string, name string, n long")
    with explained():
        totals = counts.groupBy("section", "name").sum("n").collect()
    return Counter({(section, name): n for section, name, n in totals})


def _count_profile(shipped: str, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    vectors = read_vectors(locate(shipped))
    for batch in batches:
        profile = count_batch(batch, vectors)
        rows = [
            {"section": section, "name": name, "n": n} for (section, name), n in profile.items()
        ]
        yield pa.RecordBatch.from_pylist(rows)
