from builders import table, toy_documents

from sparkfcm.spark.stages.corpus_stats import corpus_stats
from sparkfcm.training.examples.stats import table_stats


def test_spark_counts_the_parses_labels_as_one_process_does(spark):
    documents = table(toy_documents(3))
    expected = table_stats(documents, "relations").dependency_labels
    assert (set(expected), expected["ROOT"]) == ({"ROOT", "dep"}, 3)
    stats = corpus_stats(spark.createDataFrame(documents), "relations", {"heads"})
    assert stats.dependency_labels == expected
