import gzip
import json

import pyarrow.parquet as pq
from drafts import parsed_line

from sparkfcm.formats.local import read_files
from sparkfcm.formats.options import IngestOptions
from sparkfcm.spark.tables.layouts import DOCS
from sparkfcm.spark.tables.store import Store


def test_a_folder_gives_the_same_documents_as_without_spark(cli, tmp_path):
    folder, docs = tmp_path / "my 100% [new] texts", tmp_path / "docs"
    (folder / "sub").mkdir(parents=True)
    paths = [folder / "a.txt", folder / "sub" / "a.txt.gz"]
    paths[0].write_bytes("\ufeffAda joined\r\nthe café.".encode())
    paths[1].write_bytes(gzip.compress(b"Bob left. It rained."))
    outcome = cli("ingest", folder, "--format", "text", "--output", docs, "--json")
    assert json.loads(outcome.stdout)["sentences"] == 3
    stored = pq.read_table(docs).drop_columns("batch").to_pylist()
    stored.sort(key=lambda row: row["doc_id"])
    assert stored == read_files(paths, IngestOptions("text")).to_pylist()


def test_bad_documents_fail_the_batch_or_are_kept_as_rejected(cli, spark, tmp_path):
    path, docs = tmp_path / "in.jsonl", tmp_path / "docs"
    bad = parsed_line(doc_id="bad", mentions=[{"start": 0, "end": 99}])
    path.write_bytes(f"{parsed_line()}\n\n{bad}\n".encode() + b"caf\xe9\n")
    call = ["ingest", tmp_path / "*.jsonl", "--format", "jsonl", "--output", docs]

    refused = cli(*call)
    assert (refused.status, docs.exists()) == (1, False)
    assert f"{path}:3: document 'bad': mention 'm1' spans [0, 99)" in refused.stderr
    assert f"{path}:4: not utf-8 text" in refused.stderr

    assert json.loads(cli(*call, "--max-rejected", "70%", "--json").stdout)["rejected"] == 2
    rejected = Store.open(spark, docs, DOCS).read("rejected").collect()
    assert {(r.doc_id, r.source) for r in rejected} == {("bad", f"{path}:3"), (None, f"{path}:4")}

    path.write_text(parsed_line(doc_id="other"), encoding="utf-16")
    assert "--replace" in cli(*call).stderr
    assert cli(*call, "--replace", "--encoding", "utf-16").status == 0
    assert pq.read_table(docs)["doc_id"].to_pylist() == ["other"]


def test_unusable_input_gets_one_clear_message(cli, tmp_path):
    path = tmp_path / "in.jsonl"

    def message(format):
        outcome = cli("ingest", path, "--format", format, "--output", tmp_path / "docs")
        assert (outcome.status, (tmp_path / "docs").exists()) == (1, False)
        return outcome.stderr

    assert f"{path} does not exist" in message("jsonl")
    path.write_text(f"{parsed_line()}\n{parsed_line()}\n")
    assert "No document could be read as --format conll" in message("conll")
    assert f"{path}:2: document 'd1': has the same doc_id as {path}:1" in message("jsonl")


def test_a_truncated_archive_is_named(cli, tmp_path):
    path = tmp_path / "cut.txt.gz"
    path.write_bytes(gzip.compress(parsed_line().encode())[:60])
    outcome = cli("ingest", path, "--format", "text", "--output", tmp_path / "docs")
    assert outcome.status == 1
    assert f"{path}. Check that it is whole" in outcome.stderr
