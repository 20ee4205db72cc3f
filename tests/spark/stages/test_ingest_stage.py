import pytest
from drafts import PARSED, parsed_line

from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.local import read_documents
from sparkfcm.spark.stages.ingest import Destination, annotate_frame, ingest_frame
from sparkfcm.spark.stages.inputs import InputFiles, steady_splits


def test_lines_keep_their_numbers_when_a_file_is_split(spark, tmp_path):
    path = tmp_path / "numbers.txt"
    path.write_text("".join(f"{n if n % 7 else ''}\r\n" for n in range(1, 50_001)))
    with steady_splits(spark):
        lines = InputFiles.find(spark, [str(path)]).lines()
        found = lines.selectExpr("line", "string(content) text", "spark_partition_id() task")
        found = found.toArrow().to_pydict()
    assert len(set(found["task"])) > 1
    expected = [(n, str(n) if n % 7 else "") for n in range(1, 50_001)]
    assert sorted(zip(found["line"], found["text"], strict=True)) == expected


def test_small_files_share_tasks(spark, tmp_path):
    for number in range(200):
        (tmp_path / f"{number}.txt").write_text("A text.")
    with steady_splits(spark):
        files = InputFiles.find(spark, [str(tmp_path)])
        assert (files.count, files.whole().rdd.getNumPartitions()) == (200, 2)


def test_a_dataframe_is_read_like_jsonl(spark, tmp_path):
    (tmp_path / "in.json").write_text(parsed_line())
    frame = spark.read.json(str(tmp_path / "in.json"))
    expected = read_documents([PARSED]).drop_columns("source").to_pylist()
    assert annotate_frame(frame).drop("source").toArrow().to_pylist() == expected
    assert ingest_frame(frame, Destination(str(tmp_path / "docs"))).counts["tokens"] == 8
    with pytest.raises(SparkfcmError, match="needs doc_id and text"):
        annotate_frame(frame.drop("doc_id"))
