import pytest
from pyspark.errors import PythonException

from sparkfcm.errors import DocumentError, SparkfcmError, UsageError
from sparkfcm.spark.failures import explained


def fail_in_worker(spark, error):
    def fail(batches):
        try:
            raise KeyError("the cause")
        except KeyError as cause:
            raise error from cause
        yield

    with explained():
        spark.range(1, numPartitions=1).mapInArrow(fail, "id long").collect()


def test_a_workers_error_arrives_as_its_message(spark):
    with pytest.raises(SparkfcmError) as caught:
        fail_in_worker(spark, DocumentError("two\nlines", "d1", "a.jsonl"))
    assert str(caught.value) == "a.jsonl: document 'd1': two\nlines"


def test_an_error_in_an_rdd_task_keeps_its_class(spark):
    def fail(_):
        raise UsageError("Wrong call.")

    with pytest.raises(UsageError, match=r"\AWrong call\.\Z"), explained():
        spark.sparkContext.parallelize([1], 1).map(fail).collect()


def test_a_bug_keeps_its_trace(spark):
    with pytest.raises(PythonException, match="ZeroDivisionError"):
        fail_in_worker(spark, ZeroDivisionError())


def test_a_missing_path_is_named(spark, tmp_path):
    with pytest.raises(SparkfcmError, match=r"\APath does not .*/absent\. Check.*\Z"), explained():
        spark.read.parquet(str(tmp_path / "absent"))
