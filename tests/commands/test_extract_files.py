"""Jobs that read files in place of stored documents."""

import gzip
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from functools import partial

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from builders import folder_of, train_tiny
from stored import rows_of

import sparkfcm
from sparkfcm import demo_corpus
from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.spark.io.tables import direct
from sparkfcm.spark.io.tables.layouts import TABLES
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.spark.stages.ingest import annotate_frame


def record(doc_id, person="Ada", verb="joined"):
    start = len(f"{person} {verb} ")
    mentions = [
        {"id": "p", "start": 0, "end": len(person), "type": "PERSON"},
        {"id": "o", "start": start, "end": start + 4, "type": "ORG"},
    ]
    relations = [{"subject": "p", "object": "o", "label": "works_for"}] * (person != "Eve")
    text = f"{person} {verb} Acme."
    return {"doc_id": doc_id, "text": text, "mentions": mentions, "relations": relations}


LABELLED = [record(str(n), person) for n, person in enumerate(["Ada", "Bob", "Eve"] * 20)]


def write(path, *records):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f"{json.dumps(one)}\n" for one in records))
    return path


def rows(tables, table, columns="*"):
    files = f"read_parquet('{tables}/{table}/*/*.parquet', hive_partitioning = true)"
    return duckdb.sql(f"SELECT {columns} FROM {files} ORDER BY ALL").fetchall()


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """It reads nothing but words."""
    documents = read_documents(LABELLED, IngestOptions(parse=False)).to_pylist()
    return folder_of(train_tiny(tmp_path_factory.mktemp("words"), documents, model="head-only"))


@pytest.fixture
def tables(tmp_path):
    return tmp_path / "tables"


@pytest.fixture
def extract(cli, model, tables):
    def run(inputs, *flags):
        call = ("--relations", model, "--output", tables, "--annotator", "blank:en", "--json")
        status, stdout, stderr = cli("extract", inputs, "--format", "jsonl", *call, *flags)
        return status, json.loads(stdout or "{}"), stderr

    return run


@pytest.mark.parametrize("repeats", [[], [record("1", "Bob"), record("2", "Bob")]])
def test_files_give_the_tables_that_stored_documents_do(cli, extract, model, tmp_path, repeats):
    write(tmp_path / "in/a.jsonl", *LABELLED, {"doc_id": "bad"}, *repeats)
    lenient = "--max-rejected", "10%"
    status, summary, _ = extract(tmp_path / "in", *lenient)
    cli(
        "ingest",
        tmp_path / "in",
        "--format=jsonl",
        "--no-parse",
        "--output",
        tmp_path / "d",
        *lenient,
    )
    call = "--relations", model, "--output", tmp_path / "t", "--json"
    expected = json.loads(cli("extract", tmp_path / "d", *call).stdout)
    assert (status, summary["relations"], summary["rejected"]) == (0, 40, 1 + bool(repeats))
    assert summary | {"extracted": None} == expected | {"extracted": None}
    for table in ("relations", "entities", "rejected", "versions"):
        assert rows(tmp_path / "tables", table) == rows(tmp_path / "t", table)


def test_only_changed_files_are_read_again_and_a_failure_keeps_the_rows(extract, tables, tmp_path):
    file = write(tmp_path / "in/a.jsonl", record("1"))
    assert extract(file.parent)[1]["documents"] == 1
    assert extract(file.parent)[1]["current"] == ["default"]
    assert extract(file.parent, "--min-probability", "0.2")[1]["outdated"] == ["default"]
    write(tmp_path / "in/b.jsonl", record("2"))
    assert extract(file.parent)[1]["documents"] == 2

    write(file, *[{"text": "This document has no id. " * 4}] * 2)
    status, summary, _ = extract(file.parent)
    assert (status, "2 of 3 documents are bad" in summary["failed"]["default"]) == (1, True)
    shutil.rmtree(file.parent)
    file.parent.mkdir()
    assert "stays as it is" in extract(file.parent)[1]["failed"]["default"]
    assert rows(tables, "relations", "doc_id") == [("1",), ("2",)]
    assert extract(file.parent, "--prune")[1]["pruned"] == ["default"]
    assert rows(tables, "relations") == []


def test_a_kill_in_mid_stage_leaves_the_old_rows_and_a_rerun_the_new(extract, model, tables):
    file = write(tables.parent / "in/a.jsonl", record("old"))
    assert extract(file)[0] == 0
    before = rows(tables, "relations")
    write(file, *(record(str(n)) for n in range(5_000)))
    flags = "--format", "jsonl", "--relations", model, "--annotator", "blank:en", "--output", tables
    command = [sys.executable, "-m", "sparkfcm", "extract", file, *flags]
    staging = tables / "_sparkfcm/staging"
    with subprocess.Popen(command, start_new_session=True) as job:
        while not any(files for _, _, files in os.walk(staging)):
            assert job.poll() is None
            time.sleep(0.02)
        os.killpg(job.pid, signal.SIGKILL)
    assert rows(tables, "relations") == before != []
    assert extract(file)[0] == 0
    assert rows(tables, "relations", "doc_id") == sorted((str(n),) for n in range(5_000))
    assert not staging.exists()


def test_another_corpus_erases_no_rows(cli, extract, model, tables, tmp_path):
    ours, theirs = (write(tmp_path / f"in/{name}.jsonl", record(name)) for name in "ab")
    extract(ours)
    status, _, stderr = extract(theirs)
    assert (status, "--batch" in stderr, "--adopt" in stderr) == (1, True, True)
    cli("ingest", theirs, "--format", "jsonl", "--no-parse", "--output", tmp_path / "docs")
    stored = "extract", tmp_path / "docs", "--relations", model, "--output", tables
    assert "its rows could be lost" in cli(*stored, "--prune").stderr
    assert rows(tables, "relations", "doc_id") == [("a",)]
    assert cli(*stored, "--adopt").status == 0
    assert "its rows could be lost" in extract(ours, "--batch", "new")[2]
    assert extract(ours, "--adopt")[0] == 0
    assert rows(tables, "relations", "doc_id") == [("a",)]


def test_days_with_and_without_files_and_the_latest_version(cli, extract, tables, tmp_path):
    write(tmp_path / "2027-01-01/a.jsonl", record("1"), record("2", "Bob"))
    write(tmp_path / "2027-01-03/a.jsonl", record("1", "Eve"))
    days = [extract(tmp_path / day, "--batch", day) for day in (f"2027-01-0{n}" for n in (3, 2, 1))]
    assert [(status, found["documents"]) for status, found, _ in days] == [(0, 1), (0, 0), (0, 2)]
    assert days[-1][1]["repeated_ids"] == 1
    facts = cli("sql", tables, "SELECT subject FROM facts").stdout
    assert ("Bob" in facts, "Ada" in facts) == (True, False)


def test_text_and_tables_of_text_are_parsed_for_models_that_need_it(
    cli, spark, demo_relation_model, demo_entity_model, tmp_path
):
    texts = ["Lucien Abadie works for <b>Tamarind Airlines</b>.", "It rained."]
    table = pa.table({"body.text": texts, "year": [2027, None], "unread": [[1], None]})
    (tmp_path / "a.txt").write_text("\n".join(texts))
    pq.write_table(table, tmp_path / "a.parquet")
    spark.createDataFrame(table).createOrReplaceTempView("posts")
    models = (
        "--relations",
        folder_of(demo_relation_model),
        "--entities",
        folder_of(demo_entity_model),
    )
    columns = "--format", "table", "--column", "text=body.text", "--metadata", "year"
    for batch, call in {
        "lines": (tmp_path / "a.txt", "--format", "text", "--per-line"),
        "parquet": (tmp_path / "a.parquet", *columns),
        "catalog": ("catalog:posts", *columns),
    }.items():
        done = cli("extract", *call, *models, "--batch", batch, "--output", tmp_path / "t")
        assert done.status == 0, done.stderr
        assert ("values of the column unread, 1" in done.stderr) == (batch != "lines")
    assert rows(tmp_path / "t", "relations", "batch, object_text, metadata") == [
        ("catalog", "Tamarind Airlines", {"year": "2027"}),
        ("lines", "Tamarind Airlines", None),
        ("parquet", "Tamarind Airlines", {"year": "2027"}),
    ]


def test_the_other_jobs_read_files_too(cli, model, tmp_path):
    file = write(tmp_path / "in/a.jsonl", *LABELLED, LABELLED[0])
    files = file, "--format", "jsonl", "--no-parse"
    assert json.loads(cli("inspect", *files, "--json").stdout)["skipped"] == {
        "repeated documents": 1
    }
    assert json.loads(cli("evaluate", model, *files, "--json").stdout)["micro"]["gold"] == 40
    assert cli("featurize", *files, "--output", tmp_path / "pairs").stdout.split()[-1] == "60"
    other = write(
        tmp_path / "in/b.jsonl", *(one | {"doc_id": f"b{n}"} for n, one in enumerate(LABELLED))
    )
    assert cli("featurize", other, *files[1:], "--output", tmp_path / "pairs").status == 1
    settings = "--model", "head-only", "--epochs", "2", "--workers", "1", "--dev", other
    trained = cli("train", "relations", *files, *settings, "--output", tmp_path / "model")
    assert trained.status == 0, trained.stderr


def test_plain_files_without_a_format_get_advice(cli, model, tables, tmp_path):
    file = write(tmp_path / "in/a.jsonl", record("1"))
    call = "--relations", model, "--output", tables
    for inputs in ([file], [file.parent], [file, file], [tmp_path / "in/*"]):
        assert "add --format" in cli("extract", *inputs, *call).stderr
    assert cli("extract", file, "--per-line", *call).status == 2


def test_workers_that_do_not_parse_get_the_rules_from_the_driver(spark, tmp_path):
    import spacy

    spacy.blank("de").to_disk(tmp_path / "german")
    texts = spark.createDataFrame([("1", "Das gilt z.B. hier.")], "doc_id string, text string")
    documents = annotate_frame(texts, IngestOptions(parse=False, annotator=tmp_path / "german"))
    shutil.rmtree(tmp_path / "german")
    assert documents.first().words == ["Das", "gilt", "z.B.", "hier", "."]


def test_a_task_that_writes_its_own_files_sorts_each_and_a_failed_job_leaves_none(spark, tables):
    def produce(fail, frames):
        direct._SORTED_BYTES = 1
        try:
            for names in ("ba", "dc"):
                yield rows_of(TABLES, "relations", "b", *({"relation": name} for name in names))
        finally:
            direct._SORTED_BYTES = usual
        if fail:
            raise SparkfcmError("stopped")

    usual, frame = direct._SORTED_BYTES, spark.range(1, numPartitions=1)
    with writing(spark, tables, TABLES) as writer:
        with pytest.raises(SparkfcmError, match="stopped"):
            writer.stage_directly(frame, partial(produce, True))
        staged = writer.stage_directly(frame, partial(produce, False))
        assert writer.publish(staged, "b", input_fingerprint="").counts["relations"] == 4
    files = (tables / "relations/batch=b").iterdir()
    assert sorted("".join(pq.read_table(f)["relation"].to_pylist()) for f in files) == ["ab", "cd"]


def test_a_sorted_file_is_sorted_across_its_row_groups(tmp_path, monkeypatch):
    lots = [[{"relation": name, "doc_id": lot} for name in "dbeac"] for lot in "123"]
    monkeypatch.setattr(direct, "ROW_GROUP_BYTES", 400)
    writer = direct._SortedWriter(TABLES.main, tmp_path)
    for lot in lots:
        writer.add(rows_of(TABLES, "relations", "b", *lot).in_schema(TABLES))
    [name] = writer.finish()
    assert [file.name for file in tmp_path.iterdir()] == [name]
    assert pq.read_metadata(tmp_path / name).num_row_groups > 1
    found = pq.read_table(tmp_path / name, columns=["relation", "doc_id"]).to_pylist()
    assert found == [{"relation": name, "doc_id": lot} for name in "abcde" for lot in "123"]


def test_an_extractor_reads_text_by_its_own_rules_as_load_does(
    cli, demo_extractor, tables, tmp_path
):
    texts, model = demo_corpus.UNSEEN.read_text().splitlines(), folder_of(demo_extractor)
    (tmp_path / "a.txt.gz").write_bytes(gzip.compress("\n".join(texts).encode()))
    reading = "--format", "text", "--per-line", "--annotator", "no_such_pipeline"
    done = cli("extract", tmp_path / "a.txt.gz", *reading, "--model", model, "--output", tables)
    assert done.status == 0, done.stderr
    columns = ["sentence_text", "subject_start", "relation", "object_start"]
    expected = sparkfcm.load(model).relations(texts).select(columns).to_pylist()
    found = rows(tables, "relations", ", ".join(columns))
    assert found == sorted(tuple(row.values()) for row in expected) != []
