import csv
import gzip
import json

import pyarrow as pa
import pyarrow.parquet as pq
from drafts import PARSED, parsed_line
from format_samples import ANN, CONLLU, TEXT

from sparkfcm.formats.local import read_documents, read_files
from sparkfcm.formats.options import IngestOptions
from sparkfcm.spark.io.tables.layouts import DOCS
from sparkfcm.spark.io.tables.store import Store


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
    assert "in.jsonl:3: document 'bad': mention 'm1' spans [0, 99)" in refused.stderr
    assert "in.jsonl:4: not utf-8 text" in refused.stderr

    assert json.loads(cli(*call, "--max-rejected", "70%", "--json").stdout)["rejected"] == 2
    rejected = Store.open(spark, docs, DOCS).read("rejected").collect()
    assert {(r.doc_id, r.source) for r in rejected} == {("bad", "in.jsonl:3"), (None, "in.jsonl:4")}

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
    path.write_text(f"{parsed_line()}\n{parsed_line(domain='other')}\n")
    assert "No document could be read as --format conll" in message("conll")
    assert "in.jsonl:2: document 'd1': has the same doc_id as in.jsonl:1" in message("jsonl")


def test_a_truncated_archive_is_named(cli, tmp_path):
    path = tmp_path / "cut.txt.gz"
    path.write_bytes(gzip.compress(parsed_line().encode())[:60])
    outcome = cli("ingest", path, "--format", "text", "--output", tmp_path / "docs")
    assert outcome.status == 1
    assert "cut.txt.gz: is cut short" in outcome.stderr


def test_a_brat_folder_reports_all_that_it_skips(cli, tmp_path):
    folder, docs = tmp_path / "brat", tmp_path / "docs"
    files = {"a.txt": TEXT, "a.ann": ANN + "A1\tSure T1", "a.b.txt": TEXT, "a.b.ann": ""}
    files |= {"annotation.conf": "[entities]", ".stats_cache": "x", "_old/c.txt": TEXT}
    (folder / "_old").mkdir(parents=True)
    for name, text in files.items():
        (folder / name).write_text(text)
    outcome = cli("ingest", folder, "--format", "brat", "--output", docs, "--json")
    summary = json.loads(outcome.stdout)
    assert [summary[name] for name in ("documents", "relations", "unlabelled")] == [2, 1, 1]
    assert summary["skipped"] == {
        "attributes": 1,
        "empty or hidden files": 3,
        "files other than .txt and .ann": 1,
    }
    assert sorted(pq.read_table(docs)["source"].to_pylist()) == ["a.b.txt", "a.txt"]


def test_tables_of_every_kind_give_the_same_documents(cli, spark, tmp_path):
    row = {("body" if name == "text" else name): value for name, value in PARSED.items()}
    row["relations"] = [*row["relations"], {"subject": "m2", "object": "m1", "label": None}]
    (tmp_path / "rows/year=2027").mkdir(parents=True)
    pq.write_table(pa.Table.from_pylist([row]), tmp_path / "rows/year=2027/a.parquet")
    spark.read.parquet(str(tmp_path / "rows")).createOrReplaceTempView("ingested_rows")
    cells = {k: v if isinstance(v, str) else json.dumps(v) for k, v in row.items()} | {"year": 2027}
    with (tmp_path / "a.csv").open("w", newline="") as file:
        csv.writer(file, delimiter=";").writerows([["A title"], cells, cells.values()])

    call = ["--format", "table", "--column", "text=body", "--metadata", "year"]
    call += ["--output", tmp_path / "docs"]
    for batch, rows in enumerate([tmp_path / "rows", "catalog:ingested_rows", tmp_path / "a.csv"]):
        assert cli("ingest", rows, *call, "--batch", batch).status == 0
    expected = read_documents([row | {"text": row["body"], "metadata": {"year": 2027}}])
    stored = pq.read_table(tmp_path / "docs").drop_columns(["batch", "source"])
    assert stored.to_pylist() == expected.drop_columns("source").to_pylist() * 3
    assert "catalog table 'absent'" in cli("ingest", "catalog:absent", *call).stderr


def test_an_undecodable_file_of_many_documents_fails_the_batch(cli, tmp_path):
    (tmp_path / "a.conllu").write_text(CONLLU)
    (tmp_path / "b.conllu").write_text(CONLLU.replace("Acme", "Café"), encoding="cp1252")
    call = ["--format", "conllu", "--output", tmp_path / "docs", "--max-rejected", "100%"]
    outcome = cli("ingest", tmp_path / "*.conllu", *call)
    assert (outcome.status, (tmp_path / "docs").exists()) == (1, False)
    assert "b.conllu: not utf-8 text" in outcome.stderr
