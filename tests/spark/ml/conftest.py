import pytest
from builders import table, toy_documents


@pytest.fixture(scope="module")
def documents(spark):
    return spark.createDataFrame(table(toy_documents(metadata={"desk": "news"})))
