"""What a later run does to tables: new versions, another corpus, and damage on either side."""

import json
import shutil
from pathlib import Path

import duckdb
import pytest
from builders import document, folder_of
from stored import publish, rows_of

from sparkfcm.commands.cli import main
from sparkfcm.spark.io.tables.layouts import DOCS, TABLES
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.sql import views


def joined(doc_id, person="Ada"):
    return document(f"{person} joined Acme", [(0, 1, "PERSON"), (2, 3, "ORG")], doc_id=doc_id)


def ingest(spark, docs, **batches):
    items = [rows_of(DOCS, "documents", name, *rows) for name, rows in batches.items()]
    publish(spark, docs, DOCS, items)


def stored(tables, table="relations"):
    query = f"SELECT batch, doc_id FROM '{tables}/{table}/*/*.parquet' ORDER BY ALL"
    return duckdb.sql(query).fetchall()


def done(summary):
    return [batch["batch"] for batch in summary["extracted"]]


def one_file(folder):
    return next(folder.glob("part-*"))


@pytest.fixture(scope="module")
def original(spark, toy_relation_model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("again")
    ingest(spark, folder / "docs", a=[joined("1"), joined("2", "Bob")], b=[joined("3")])
    call = folder / "docs", "--relations", folder_of(toy_relation_model), "--output", folder / "t"
    assert main(["extract", *map(str, call)]) == 0
    return folder


@pytest.fixture
def docs(original, tmp_path):
    return shutil.copytree(original / "docs", tmp_path / "docs")


@pytest.fixture
def tables(original, tmp_path):
    return shutil.copytree(original / "t", tmp_path / "t")


@pytest.fixture
def extract(cli, toy_relation_model, tables):
    model = folder_of(toy_relation_model)
    return lambda docs, *flags: cli(
        "extract", docs, "--relations", model, "--output", tables, *flags
    )


@pytest.fixture
def summary(extract):
    return lambda *call: json.loads(extract(*call, "--json").stdout)


def test_the_latest_version_that_can_be_read_wins(spark, docs, tables, summary):
    views.register_in_catalog("again", Store.open(spark, tables, TABLES))
    withdrawn, broken = document("Zed left", [], doc_id="2"), joined("3") | {"heads": [1, 0, 1]}
    ingest(spark, docs, Fixes=[joined("1", "Eve"), withdrawn, broken])
    assert summary(docs)["repeated_ids"] == 2
    views.register(Store.open(spark, tables, TABLES))
    for name in ("facts", "again.facts"):
        facts = spark.table(name).select("subject", "documents", "example_doc_id").collect()
        assert sorted(facts) == [("Ada", 1, "3"), ("Eve", 1, "1")]


def test_batches_are_in_order_of_ingest_but_a_series_in_order_of_number(
    spark, docs, tables, extract
):
    arrivals = ["default", "2027-01-03", "2027-01-02", "v10", "v9", "corrections"]
    order = ["default", "2027-01-02", "2027-01-03", "v9", "v10", "corrections"]
    # Document N is in the Nth batch and all before it, under a name that tells which.
    items = [
        rows_of(DOCS, "documents", name, *(joined(f"d{n}", name) for n in range(at, len(order))))
        for at, name in enumerate(order)
    ]
    publish(spark, docs, DOCS, items, arrivals)
    publish(spark, docs, DOCS, items[:1])  # ingested again, a batch keeps its place
    assert extract(docs, "--min-probability=0").status == 0
    views.register(Store.open(spark, tables, TABLES))
    winners = "SELECT example_doc_id, replace(example_sentence, ' joined Acme') FROM facts"
    found = dict(spark.sql(winners).collect())
    assert [found[f"d{n}"] for n in range(len(order))] == order


def test_other_cues_outdate_a_batch(docs, tables, summary, tmp_path):
    (cues := tmp_path / "cues.txt").write_text("[hedged]\njoined")
    assert summary(docs, "--cues", cues)["outdated"] == ["a", "b"]
    assert done(summary(docs, "--cues", cues, "--refresh")) == ["a", "b"]
    query = f"SELECT DISTINCT assertion, assertion_cue FROM '{tables}/relations/*/*.parquet'"
    assert duckdb.sql(query).fetchall() == [("hedged", "joined")]
    assert summary(docs, "--cues", cues)["outdated"] == []
    cues.write_text("[negated]\njoined")
    assert summary(docs, "--cues", cues)["outdated"] == ["a", "b"]


def test_tables_of_format_1_are_extended(spark, cli, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/format-1.tar.xz", tmp_path)
    docs, tables = tmp_path / "documents", tmp_path / "tables"
    views.register_in_catalog("old", Store.open(spark, tables, TABLES))
    listed = spark.table("old.facts").where("subject = 'Eve' OR object = 'Eve'")
    assert listed.count() > 0
    call = "extract", docs, "--relations", tmp_path / "relations", "--output", tables
    before = stored(tables)
    ingest(spark, docs, **{"2027-01-02": [document("Zed left", [], doc_id="toy-2-3")]})
    assert cli(*call).status == 0
    assert stored(tables) == before
    assert stored(tables, "versions") == stored(tmp_path, "documents")
    assert spark.sql("FROM old.facts |> WHERE subject = 'Eve' OR object = 'Eve'").count() == 0


def test_moved_documents_of_format_1_can_be_ingested_again(spark, cli, tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "released/format-1.tar.xz", tmp_path)
    call = "--relations", tmp_path / "relations", "--output", tmp_path / "tables"
    for docs, status in (("blogs", 1), ("documents", 0)):
        ingest(spark, tmp_path / docs, default=[document("Zed left", [])])
        assert cli("extract", tmp_path / docs, *call).status == status


def test_another_corpus_erases_nothing(spark, cli, docs, tables, extract, summary, tmp_path):
    before, blogs = stored(tables), tmp_path / "blogs"
    ingest(spark, blogs, a=[joined("post")])
    for flags in ([], ["--prune"], ["--force"], ["--refresh", "--batch=a"]):
        outcome = extract(blogs, *flags)
        assert (outcome.status, stored(tables)) == (1, before)
        assert "made from other documents" in outcome.stderr
    assert done(summary(blogs, "--adopt")) == ["a"]
    assert extract(docs).status == 1

    assert cli("featurize", docs, "--output", tmp_path / "pairs").status == 0
    assert "other documents" in cli("featurize", blogs, "--output", tmp_path / "pairs").stderr


def test_documents_may_move_and_be_ingested_again(spark, docs, tables, summary, tmp_path):
    moved = docs.rename(tmp_path / "moved")
    ingest(spark, moved, a=[joined("4")], b=[joined("5")])
    assert done(summary(moved)) == ["a", "b"]
    assert stored(tables) == [("a", "4"), ("b", "5")]


def test_prune_spares_a_batch_that_lost_only_its_record(docs, tables, summary):
    before = stored(tables)
    (docs / "_sparkfcm/batches/a.json").unlink()
    result = summary(docs, "--prune")
    assert "has no record" in result["failed"]["a"]
    assert (result["pruned"], stored(tables)) == ([], before)


def test_a_damaged_batch_fails_alone(spark, docs, tables, extract):
    damaged = ["corrupt", "emptied", "missing", "record_cut", "record_odd"]
    ingest(spark, docs, **{name: [joined(name)] for name in [*damaged, "good", "sound"]})
    one_file(docs / "batch=corrupt").write_bytes(b"not Parquet at all")
    one_file(docs / "batch=emptied").write_bytes(b"")
    one_file(docs / "batch=missing").unlink()
    (docs / "_sparkfcm/batches/record_cut.json").write_text('{"batch": "rec')
    (docs / "_sparkfcm/batches/record_odd.json").write_text('{"batch": "record_odd"}')
    outcome = extract(docs, "--json")
    result = json.loads(outcome.stdout)
    assert (outcome.status, sorted(result["failed"])) == (1, damaged)
    assert done(result) == ["good", "sound"]
    assert {batch for batch, _ in stored(tables)} == {"a", "b", "good", "sound"}


@pytest.mark.parametrize("lost", ["relations/batch=a/part-*", "entities/batch=a", "_*/*/a.json"])
def test_deleted_table_files_are_made_again(docs, tables, summary, lost):
    before = stored(tables), stored(tables, "entities")
    path = next(tables.glob(lost))
    shutil.rmtree(path) if path.is_dir() else path.unlink()
    assert done(summary(docs)) == ["a"]
    assert (stored(tables), stored(tables, "entities")) == before


def test_the_thresholds_are_told(docs, tables, extract, summary, toy_relation_model):
    def in_runs():
        query = f"SELECT settings FROM '{tables}/runs/batch=a/*.parquet'"
        return json.loads(duckdb.sql(query).fetchall()[0][0])

    default = toy_relation_model.calibration.threshold
    assert in_runs()["threshold"] == in_runs()["thresholds"]["works_for"] == default
    flags = "--batch=a", "--force", "--min-probability=works_for=0.9"
    assert f"at least {default:g}; works_for, 0.9." in extract(docs, *flags).stdout
    for told in (summary(docs, *flags, "--min-probability=0.25"), in_runs()):
        assert (told["threshold"], told["thresholds"]["works_for"]) == (0.25, 0.9)
