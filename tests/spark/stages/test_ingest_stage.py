import pytest
from drafts import PARSED, one_by_one, parsed_line

from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.spark.io.inputs import records
from sparkfcm.spark.io.inputs.files import InputFiles
from sparkfcm.spark.io.inputs.remote import numbered_lines, steady_splits
from sparkfcm.spark.stages.ingest import Destination, annotate_frame, ingest_frame


def test_lines_keep_their_numbers_when_a_file_is_split(spark, tmp_path):
    path = tmp_path / "numbers.txt"
    path.write_text("".join(f"{n if n % 7 else ''}\r\n" for n in range(1, 50_001)))
    with steady_splits(spark):
        lines = numbered_lines(spark, [str(path)], above=0, limit=99)
        found = lines.selectExpr("line", "string(content) text", "spark_partition_id() task")
        found = found.toArrow().to_pydict()
    assert len(set(found["task"])) > 1
    expected = [(n, str(n) if n % 7 else "") for n in range(1, 50_001)]
    assert sorted(zip(found["line"], found["text"], strict=True)) == expected


def test_executors_count_the_lines_of_a_large_input(spark, tmp_path, monkeypatch):
    monkeypatch.setattr(records, "_COUNTED_ON_DRIVER", 0)
    (tmp_path / "numbers.txt").write_text("\n".join(map(str, range(1, 1001))))
    found = InputFiles.find(spark, [str(tmp_path)], "default")
    frame, read = records.file_records(found, IngestOptions("text", per_line=True))
    assert frame.rdd.getNumPartitions() == 2
    lines = [
        (record.line, record.text) for record in one_by_one(read(frame.toArrow().to_batches()))
    ]
    assert lines == [(n, str(n)) for n in range(1, 1001)]


def test_the_fingerprint_is_the_one_that_released_batches_hold(spark, tmp_path):
    for name in ("a 100%.txt", "b.txt"):
        (tmp_path / name).write_text("A text.")
    listed = spark.read.format("binaryFile").load(str(tmp_path))
    [total] = listed.selectExpr(
        "sum(cast(xxhash64(path, length, modificationTime) AS decimal(38)))"
    ).head()
    assert InputFiles.find(spark, [str(tmp_path)], "default").fingerprint() == str(total)


def test_a_dataframe_is_read_like_jsonl(spark, tmp_path):
    (tmp_path / "in.json").write_text(parsed_line())
    frame = spark.read.json(str(tmp_path / "in.json"))
    expected = read_documents([PARSED]).drop_columns("source").to_pylist()
    assert annotate_frame(frame).drop("source").toArrow().to_pylist() == expected
    assert ingest_frame(frame, Destination(str(tmp_path / "docs"))).counts["tokens"] == 8
    with pytest.raises(SparkfcmError, match="needs doc_id and text"):
        annotate_frame(frame.drop("doc_id"))
