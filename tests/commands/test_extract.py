import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import duckdb
import pytest
from builders import document, folder_of, toy_documents
from hypothesis import given, settings
from hypothesis import strategies as st
from stored import publish, rows_of

from sparkfcm.spark.io.tables.layouts import DOCS, TABLES
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import BatchTally
from sparkfcm.spark.sql import query, views
from sparkfcm.spark.stages import batch_checks
from sparkfcm.tally import Tally

ODD = "it's a=b [1] 50%"
PEOP = document("Ada joined Acme", [(0, 1, "Peop"), (2, 3, "ORG")], [(0, "works_for", 1)])


def documents(batch, rows):
    return rows_of(DOCS, "documents", batch, *rows)


def relations(tables):
    return duckdb.sql(f"FROM '{tables}/relations/*/*.parquet' ORDER BY ALL").fetchall()


@pytest.fixture(scope="module")
def call(toy_relation_model):
    model = folder_of(toy_relation_model)
    return lambda at: ["extract", at / "docs", "--relations", model, "--output", at / "tables"]


@pytest.fixture(scope="module")
def original(spark, call, tmp_path_factory):
    from sparkfcm.commands.cli import main

    folder, rows = tmp_path_factory.mktemp("extracted"), toy_documents(6)
    rejected = rows_of(DOCS, "rejected", "007", {"doc_id": "bad", "reason": "why"})
    items = [documents("007", rows), documents("2027-01-02", rows[:1]), rejected]
    publish(spark, folder / "docs", DOCS, items)
    assert main(list(map(str, call(folder)))) == 0
    return folder


@pytest.fixture
def folder(original, tmp_path):
    return shutil.copytree(original, tmp_path / "copy")


def test_only_what_is_due_is_done(spark, cli, call, folder):
    def extract(*flags):
        summary = json.loads(cli(*call(folder), "--json", *flags).stdout)
        summary["extracted"] = [batch["batch"] for batch in summary["extracted"]]
        return {state: names for state, names in summary.items() if names and type(names) is list}

    jobs = spark.sparkContext.statusTracker().getJobIdsForGroup
    before = max(jobs())
    assert cli(*call(folder))[:2] == (0, "Nothing to do: no batch is new or changed.\n")
    assert max(jobs()) == before
    shutil.rmtree(folder / "docs/batch=2027-01-02")
    rule = "--max-token-distance=0"
    assert extract(rule) == {"outdated": ["007"], "orphaned": ["2027-01-02"]}
    assert extract(rule, "--refresh", "--prune") == {"extracted": ["007"], "pruned": ["2027-01-02"]}
    assert extract(rule) == {"current": ["007"]}
    assert relations(folder / "tables") == []
    assert not list(folder.glob("tables/**/*2027*"))


def test_a_failed_batch_holds_up_no_other(spark, cli, call, folder):
    sound = toy_documents(2)
    items = [
        documents("007", [PEOP]),
        documents("bare", [document("Ada left")]),
        documents("broken", [sound[0], sound[1] | {"heads": [1, 0, 1, 1, 1, 1]}]),
        documents("good", [sound[0], document("Zed left", [])]),
    ]
    publish(spark, folder / "docs", DOCS, items)
    outcome = cli(*call(folder), "--json")
    summary = json.loads(outcome.stdout)
    assert outcome.status == 1
    assert "--type-map" in summary["failed"]["007"]
    assert "lists no mentions" in summary["failed"]["bare"]
    assert re.search("(?s)--max-rejected.*cycle", summary["failed"]["broken"])
    assert [summary[name] for name in ("documents", "relations", "no_vector")] == [2, 1, 2]
    assert len(relations(folder / "tables")) == 4 + 1 + 1


def test_a_large_input_is_judged_before_it_is_extracted(spark, cli, call, tmp_path):
    large = BatchTally("b", Tally(Counter(mentions=batch_checks.MENTIONS_WORTH_A_JOB)))
    publish(spark, tmp_path / "docs", DOCS, [documents("b", [PEOP]), large])
    outcome = cli(*call(tmp_path))
    assert "never saw: Peop" in outcome.stderr
    assert "Extracting" not in outcome.stderr


def test_evaluate_is_guarded_too(spark, cli, toy_relation_model, tmp_path):
    publish(spark, tmp_path / "docs", DOCS, [documents("b", [PEOP])])
    evaluate = "evaluate", folder_of(toy_relation_model), tmp_path / "docs", "--json"
    assert "never saw: Peop" in cli(*evaluate).stderr
    assert json.loads(cli(*evaluate, "--type-map", "Peop=PERSON").stdout)["micro"]["f1"] == 1


def test_the_queries_of_the_manual_run(spark, original):
    page = (Path(__file__).parents[2] / "docs/sql.md").read_text()
    page = re.sub(r"(?s)### New tonight.*?### Versions", "", page)  # test_facts.py runs those
    stores = (
        Store.open(spark, original / "tables", TABLES),
        Store.open(spark, original / "docs", DOCS),
    )
    results = [
        query.run_query(stores[0], text, stores[1]).collect()
        for text in re.findall(r"(?s)```sql\n(.*?)```", page)
    ]
    assert results
    assert all(results)


def test_a_catalog_in_an_awkward_path_shows_later_batches(spark, cli, tmp_path):
    def spouses(batch, *rows):
        fields = ("doc_id", "subject_text", "object_text", "probability", "sentence_text")
        same = {"relation": "spouse", "symmetric": True}
        rows = [dict(zip(fields, row, strict=True)) | same for row in rows]
        publish(spark, tmp_path / ODD, TABLES, [rows_of(TABLES, "relations", batch, *rows)])

    spouses("007", ("1", "Bob", "Ada", 0.5, "a"), ("2", "Ada", "Bob", 0.9, "b"))
    assert "in memory" in cli("register", tmp_path / ODD).stderr
    views.register_in_catalog("news", Store.open(spark, tmp_path / ODD, TABLES))
    spouses("008", ("1", "Bob", "Ada", 0.5, "a"))
    assert [row[:8] for row in spark.table("news.facts").collect()] == [
        ("Ada", "spouse", "Bob", 2, 2, 0.9, "b", "2")
    ]
    assert sorted(spark.table("news.runs").select("batch").collect()) == [("007",), ("008",)]


_WORDS = st.text("a😀e\u0301\r東", min_size=1, max_size=4).map("x{}\r".format)


@settings(max_examples=2)
@given(st.lists(st.lists(_WORDS, min_size=4, max_size=6), min_size=30, max_size=30))
def test_substring_gives_each_rows_text(spark, call, tmp_path_factory, sentences):
    from sparkfcm.commands.cli import main

    folder = tmp_path_factory.mktemp("spans") / ODD
    rows = [
        document("😀 \u0301\r\n" + " ".join(words), [(2, 4, "ORG"), (5, 6, "ORG")], doc_id=str(n))
        for n, words in enumerate(sentences)
    ]
    publish(spark, folder / "docs", DOCS, [documents("007", rows)])
    assert main([*map(str, call(folder)), "--min-probability=0"]) == 0
    right = " AND ".join(
        f"substring(text, {end}_start + 1, {end}_end - {end}_start) = {end}_text"
        for end in ("subject", "object", "mention")
    )
    joined = "relations JOIN entities USING (doc_id) JOIN documents USING (doc_id)"
    views.register(
        Store.open(spark, folder / "tables", TABLES), Store.open(spark, folder / "docs", DOCS)
    )
    assert spark.sql(f"SELECT count_if({right}) FROM {joined}").first() == (2 * len(rows),)


def test_sigkill_in_mid_stage_leaves_whole_tables(cli, call, original, folder):
    command = [sys.executable, "-m", "sparkfcm", *call(folder), "--force"]
    one_core = "--master local[1] --conf spark.sql.files.maxPartitionBytes=4096 pyspark-shell"
    environment = os.environ | {"PYSPARK_SUBMIT_ARGS": one_core}
    staging = folder / "tables/_sparkfcm/staging"
    with subprocess.Popen(command, env=environment, start_new_session=True) as job:
        while not any(files for _, _, files in os.walk(staging)):
            assert job.poll() is None
            time.sleep(0.02)
        os.killpg(job.pid, signal.SIGKILL)
    undisturbed = relations(original / "tables")
    assert relations(folder / "tables") == undisturbed
    assert cli(*call(folder), "--force").status == 0
    assert relations(folder / "tables") == undisturbed
    assert not staging.exists()
