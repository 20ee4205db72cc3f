"""What a DataFrame of documents has, found in two small Spark jobs."""

from collections.abc import Collection

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkfcm.documents.corpus import LAYERS
from sparkfcm.models.recipe import RELATIONS, label_column
from sparkfcm.spark.failures import explained
from sparkfcm.training.plan import Census


def take_census(documents: DataFrame, kind: str, wanted: Collection[str] = LAYERS) -> Census:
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
            F.collect_set("parse_scheme"),
            F.collect_set("labelled_pairs"),
            *map(F.count, names),
        ).collect()
    count, examples, schemes, labelled_pairs, *present = found[0]
    layers = [name for name, have in zip(names, present, strict=True) if have == count]
    labelled = documents.where(F.isnotnull(label_column(kind)))
    labels = _count_dependency_labels(labelled) if "deps" in layers else {}
    return Census(
        count, int(examples or 0), layers, sorted(schemes), sorted(labelled_pairs), labels
    )


def _count_dependency_labels(documents: DataFrame) -> dict[str, int]:
    labels = documents.select(F.explode("deps").alias("label")).dropna()
    with explained():
        return dict(sorted(map(tuple, labels.groupBy("label").count().collect())))
