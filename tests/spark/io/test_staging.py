import pyarrow.parquet as pq
from stored import rows_of

from sparkfcm.spark.io.tables.layouts import TABLES
from sparkfcm.spark.io.tables.writer import writing


def test_many_small_files_become_one_sorted_file(spark, tmp_path):
    def produce(inputs):
        for numbers in inputs:
            labels = [{"relation": str(8 - n)} for n in numbers["id"].to_pylist()]
            yield rows_of(TABLES, "relations", "b", *labels)

    with writing(spark, tmp_path, TABLES) as writer:
        staged = writer.stage(spark.range(9, numPartitions=9), produce)
        writer.publish(staged, "b", input_fingerprint="inputs")
    (file,) = tmp_path.glob("relations/batch=b/*.parquet")
    assert pq.ParquetFile(file).read()["relation"].to_pylist() == list("012345678")
