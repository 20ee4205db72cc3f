from builders import table, toy_documents

from sparkfcm.spark.stages.census import take_census
from sparkfcm.training import local


def test_spark_counts_the_parses_labels_as_one_process_does(spark):
    documents = table(toy_documents(3))
    expected = local.take_census(documents, "relations").dependency_labels
    assert (set(expected), expected["ROOT"]) == ({"ROOT", "dep"}, 3)
    census = take_census(spark.createDataFrame(documents), "relations", {"heads"})
    assert census.dependency_labels == expected
