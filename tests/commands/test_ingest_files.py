"""What a nightly ingest meets: odd names, bad files, repeats and days with nothing."""

import gzip
import json
import os
import subprocess
import sys
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from drafts import PARSED, parsed_line
from format_samples import ANN, CONLLU, TEXT

from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.local import read_files
from sparkfcm.formats.options import IngestOptions
from sparkfcm.spark.io.inputs import records
from sparkfcm.spark.io.tables.layouts import DOCS
from sparkfcm.spark.io.tables.store import Store

CASES = Path(__file__).parent.parent / "formats" / "cases"


@pytest.fixture
def news(tmp_path):
    (tmp_path / "news").mkdir()
    return tmp_path / "news"


@pytest.fixture
def ingest(cli, tmp_path):
    def run(*call, format="jsonl"):
        return cli("ingest", *call, "--format", format, "--output", tmp_path / "docs", "--json")

    return run


@pytest.fixture
def remote(spark, tmp_path):
    """The URI of `tmp_path` on a file system other than the local one."""
    name = tmp_path.name.replace("_", "")
    spark._jsc.hadoopConfiguration().set(f"fs.viewfs.mounttable.{name}.link./x", tmp_path.as_uri())
    return f"viewfs://{name}/x"


def counts(outcome, *names):
    assert outcome.status == 0, outcome.stderr
    return [json.loads(outcome.stdout)[name] for name in names]


def stored(tmp_path, column="source"):
    return sorted(pq.read_table(tmp_path / "docs")[column].to_pylist())


def write_documents(folder, count):
    for number in range(count):
        (folder / f"{number}.jsonl").write_text(parsed_line(doc_id=str(number)))


def test_a_session_in_an_ascii_locale_reads_every_name_and_garbles_none(news, tmp_path):
    for number, name in enumerate(["Köln.jsonl", "10:30.jsonl", os.fsdecode(b"caf\xe9.jsonl")]):
        (news / "été").mkdir(exist_ok=True)
        (news / "été" / name).write_text(parsed_line(doc_id=str(number)))
    script = """
import sys
from pyspark.sql import SparkSession
from sparkfcm.formats.options import IngestOptions
from sparkfcm.spark.stages.ingest import Destination, ingest_files
builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", False)
spark = builder.config("spark.driver.host", "127.0.0.1").getOrCreate()
for output in sys.argv[2:]:
    ingest_files(spark, sys.argv[1:2], Destination(output), IngestOptions())
"""
    call = [sys.executable, "-c", script, news / "été", tmp_path / "docs", tmp_path / "döcs"]
    environment = os.environ | {"LC_ALL": "C", "PYSPARK_PYTHON": sys.executable}
    errors = subprocess.run(call, env=environment, capture_output=True, text=True).stderr
    assert "Start Spark with LC_ALL=C.UTF-8" in errors
    assert stored(tmp_path) == ["10:30.jsonl:1", "Köln.jsonl:1", r"caf\xe9.jsonl:1"]
    assert sorted(os.listdir(tmp_path)) == ["docs", "news"]


@pytest.mark.parametrize(
    "content", [gzip.compress(parsed_line().encode())[:60], gzip.compress(b"caf\xe9\n" * 9)]
)
def test_one_bad_file_is_rejected_and_two_fail_the_batch(ingest, news, content):
    write_documents(news, 9)
    (news / "a.jsonl.gz").write_bytes(content)
    assert ingest(news, "--max-rejected", "0").status == 1
    outcome = ingest(news)
    assert (counts(outcome, "documents"), "a.jsonl.gz" in outcome.stderr) == ([9], True)
    (news / "b.jsonl.gz").write_bytes(content)
    assert "nothing was written" in ingest(news, "--replace").stderr


def test_a_repeat_is_skipped_and_a_clash_of_ids_rejected(ingest, news, spark, tmp_path):
    other = parsed_line(doc_id="d2")
    lines = [parsed_line(), "{", parsed_line(), other, parsed_line(domain="blogs"), other]
    (news / "a.jsonl").write_text("\n".join(lines))
    outcome = ingest(news, "--max-rejected", "50%")
    names = ("documents", "tokens", "rejected", "skipped")
    assert counts(outcome, *names) == [2, 16, 2, {"repeated documents": 2}]
    assert "a.jsonl:5: document 'd1': has the same doc_id as a.jsonl:1" in outcome.stderr
    assert stored(tmp_path) == ["a.jsonl:1", "a.jsonl:4"]
    rejected = Store.open(spark, tmp_path / "docs", DOCS).read("rejected").collect()
    assert sorted(row.source for row in rejected) == ["a.jsonl:2", "a.jsonl:5"]


def test_the_fullest_copy_of_an_annotators_example_is_kept(ingest, tmp_path):
    folder = CASES / "doccano-members"
    outcome = ingest(folder, format="doccano")
    expected = [2, 2, {"further copies of an example": 2}]
    assert counts(outcome, "documents", "mentions", "skipped") == expected
    local = read_files(sorted(folder.iterdir()), IngestOptions("doccano"))
    assert stored(tmp_path) == sorted(local["source"].to_pylist())


def test_offsets_that_cut_words_fail_the_batch(ingest):
    path = CASES / "token-offsets.jsonl"
    assert "they count tokens" in ingest(path).stderr
    with pytest.raises(SparkfcmError, match="they count tokens"):
        read_files([path], IngestOptions())


def test_a_day_with_no_files_succeeds_and_a_wrong_path_does_not(ingest, news, remote, tmp_path):
    day = ("--batch", "2027-01-02")
    assert ingest(news / "2027-01-02", *day).status == 1  # as on a disk that is not mounted
    (news / "2027-01-01").mkdir()
    (news / "2027-01-01" / "_SUCCESS").touch()
    for top in (news, f"{remote}/news"):
        for empty in ("2027-01-01", "2027-01-01/*.jsonl", "2027-01-02", "2027-01-02/*.jsonl"):
            assert counts(ingest(f"{top}/{empty}", *day), "documents") == [0]
        assert ingest(f"{top}s/2027-01-02", *day).status == 1
        assert ingest(f"{top}/2027-01-03", *day).status == 1
    assert not (tmp_path / "docs").exists()

    (news / "2027-01-02").mkdir()
    write_documents(news / "2027-01-02", 1)
    assert "matches no file" in ingest(news / "2027-01-02/*.jsnol", *day).stderr
    assert counts(ingest(news / "2027-01-02", *day), "documents") == [1]
    (news / "2027-01-02/0.jsonl").unlink()
    emptied = ingest(news / "2027-01-02", *day, "--replace")
    assert (emptied.status, "stays as it is" in emptied.stderr) == (1, True)
    assert stored(tmp_path, "doc_id") == ["0"]


def test_a_named_input_that_cannot_be_read_is_no_empty_day(ingest, news, remote):
    os.mkfifo(news / "pipe")
    (news / "_a.jsonl").write_text(parsed_line())
    assert "is a pipe" in ingest(news / "pipe").stderr
    assert "hidden file" in ingest(f"{remote}/news/_a.jsonl").stderr


@pytest.mark.parametrize("output", ["catalog:x", "s3:bucket/docs", "jdbc:h2://x", "unknown://x"])
def test_an_output_with_an_unusable_scheme_makes_no_folder(cli, news, monkeypatch, output):
    write_documents(news, 1)
    monkeypatch.chdir(news)
    outcome = cli("ingest", "0.jsonl", "--format", "jsonl", "--output", output)
    assert (bool(outcome.status), output.partition(":")[0] in outcome.stderr) == (True, True)
    assert os.listdir() == ["0.jsonl"]


def test_a_local_output_may_have_a_colon(cli, news, monkeypatch):
    write_documents(news, 1)
    monkeypatch.chdir(news)
    outcome = cli("ingest", "0.jsonl", "--format", "jsonl", "--output", "./s3:bucket", "--json")
    assert counts(outcome, "documents") == [1]
    assert pq.read_table(news / "s3:bucket")["doc_id"].to_pylist() == ["0"]


def test_relations_across_sentences_are_reported(ingest, news):
    mentions = [*PARSED["mentions"], {"id": "m3", "start": 23, "end": 26}]
    relations = [*PARSED["relations"], {"subject": "m3", "object": "m2", "label": "left"}]
    (news / "a.jsonl").write_text(parsed_line(mentions=mentions, relations=relations))
    outcome = ingest(news)
    assert counts(outcome, "relations", "across_sentences") == [2, 1]
    assert "1 of 2 relations join mentions in different sentences" in outcome.stderr


def test_lines_at_another_uri_are_read_beside_local_ones(
    ingest, news, remote, tmp_path, monkeypatch
):
    monkeypatch.setattr(records, "FETCHED_WHOLE", 1000)
    write_documents(tmp_path, 1)
    (news / "a b.jsonl").write_text("\n\n".join(parsed_line(doc_id=name) for name in "abc"))
    (news / "d.jsonl.gz").write_bytes(gzip.compress(parsed_line().encode()))
    (news / "cut.jsonl.gz").write_bytes(gzip.compress(parsed_line().encode())[:60])
    (news / "_SUCCESS").touch()
    outcome = ingest(f"{remote}/news", tmp_path / "0.jsonl")
    assert counts(outcome, "rejected", "skipped") == [1, {"empty or hidden files": 1}]
    names = sorted(source.rpartition("/")[2] for source in stored(tmp_path))
    assert names == ["0.jsonl:1", "a b.jsonl:1", "a b.jsonl:3", "a b.jsonl:5", "d.jsonl.gz:1"]


@pytest.mark.parametrize("format", ["brat", "conllu", "table"])
def test_another_uri_gives_the_same_documents(ingest, news, remote, tmp_path, format):
    if format == "table":
        pq.write_table(pa.Table.from_pylist([PARSED]), news / "a b.parquet")
    files = {"brat": {"a b.txt": TEXT, "a b.ann": ANN}, "conllu": {"a b.conllu": CONLLU}}
    for name, text in files.get(format, {}).items():
        (news / name).write_text(text)
    assert ingest(news, "--batch", "here", format=format).status == 0
    assert ingest(f"{remote}/news", "--batch", "there", format=format).status == 0
    here, there = (pq.read_table(tmp_path / f"docs/batch={name}") for name in ("here", "there"))
    assert here.sort_by("doc_id").to_pylist() == there.sort_by("doc_id").to_pylist() != []


def test_a_text_column_at_another_uri_gives_the_same_documents(ingest, news, remote, tmp_path):
    rows = pa.table({"text": [TEXT, None, "Zoë left."], "n": [1, None, 3], "score": [0.5] * 3})
    pq.write_table(rows, news / "a b.parquet")
    for batch, folder in (("here", news), ("there", f"{remote}/news")):
        outcome = ingest(folder, "--batch", batch, "--no-parse", "--metadata", "n", format="table")
        assert counts(outcome, "documents", "skipped") == [3, {"values of the column score": 3}]
    here, there = (pq.read_table(tmp_path / f"docs/batch={name}") for name in ("here", "there"))
    assert here.sort_by("doc_id").to_pylist() == there.sort_by("doc_id").to_pylist()
