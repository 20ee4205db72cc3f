"""Statistics of documents: those that plan a training, and those that a batch records."""

from collections import Counter
from collections.abc import Collection

import pyarrow as pa
import pyarrow.compute as pc
from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkfcm.documents.corpus import LAYERS
from sparkfcm.features.gold import count_across_sentences
from sparkfcm.models.recipe import label_column
from sparkfcm.settings import RELATIONS
from sparkfcm.spark.failures import explained
from sparkfcm.training.examples.stats import CorpusStats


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


def count_documents(documents: pa.RecordBatch) -> Counter[str]:
    labels = pc.struct_field(documents["relations"].flatten(), "label")
    return Counter(
        sentences=len(documents["sentences"].flatten()),
        tokens=len(documents["words"].flatten()),
        mentions=len(documents["mentions"].flatten()),
        relations=len(labels) - labels.null_count,
        across_sentences=count_across_sentences(documents) if len(labels) else 0,
        no_relation=labels.null_count,
        unlabelled=documents["relations"].null_count,
    )
