"""A copy of the store, taken between two changes to it, is what a kill at that moment leaves."""

import shutil
from pathlib import Path
from urllib.parse import urlparse

import duckdb
import pyarrow.parquet as pq
import pytest
from stored import publish, rows_of, stage

from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import TABLES
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.writer import writing

OLD = {"relations": ["old"], "entities": ["old"], "rejected": ["old"], "runs": ["inputs"]}
NEW = {"relations": ["new", "new"], "entities": ["new"], "rejected": [], "runs": ["new"]}


def items(run):
    tables = ["relations", "entities", "rejected"]
    return [rows_of(TABLES, name, "b", {"doc_id": mark}) for name in tables for mark in run[name]]


def column(table):
    return "input_fingerprint" if table == "runs" else "doc_id"


def seen_by_sql(spark, path):
    """Reads the files that Spark chose, which saves a job for each table at each moment."""
    store = Store.open(spark, path, TABLES)
    return {
        name: [
            value
            for file in store.read(name).inputFiles()
            for value in pq.ParquetFile(urlparse(file).path).read()[column(name)].to_pylist()
        ]
        for name in OLD
    }


def seen_plainly(path):
    query = "SELECT {} FROM '{}/**/*.parquet'"
    return {
        name: [value for (value,) in duckdb.sql(query.format(column(name), path / name)).fetchall()]
        for name in OLD
    }


def copies_during(tables, action):
    copies = []

    def then_copy(change):
        def changed(*arguments):
            change(*arguments)
            copies.append(shutil.copytree(tables, tables.parent / str(len(copies))))

        return changed

    with pytest.MonkeyPatch.context() as patch:
        for name in ("move", "replace", "write_bytes"):
            patch.setattr(Location, name, then_copy(getattr(Location, name)))
        action()
    return copies


@pytest.fixture(scope="module")
def moments(spark, tmp_path_factory):
    """The store after each change that replacing a batch makes."""
    folder = tmp_path_factory.mktemp("moments")
    tables = folder / "tables"
    publish(spark, tables, TABLES, items(OLD))
    with writing(spark, tables, TABLES) as writer:
        staged = stage(writer, items(NEW))
        return copies_during(tables, lambda: writer.publish(staged, "b", input_fingerprint="new"))


def test_a_kill_at_any_step_leaves_one_whole_run(spark, moments, tmp_path):
    runs = []
    for moment in moments:
        path = shutil.copytree(moment, tmp_path / moment.name)
        runs.append(run := seen_by_sql(spark, path))
        for table, values in seen_plainly(path).items():
            assert values in ([], OLD[table], NEW[table])
        with writing(spark, path, TABLES):
            assert seen_plainly(path) == run
        debris = {file.name for file in (path / "_sparkfcm").rglob("*") if file.is_file()}
        assert debris == {"lock", "store.json", "b.json"}
    committed = runs.index(NEW)
    assert committed > 0
    assert runs == [OLD] * committed + [NEW] * (len(runs) - committed)


def test_a_kill_while_pruning_leaves_all_of_a_batch_or_none(spark, moments, tmp_path):
    tables, gone = shutil.copytree(moments[-1], tmp_path / "tables"), {name: [] for name in NEW}
    with writing(spark, tables, TABLES) as writer:
        copies = copies_during(tables, lambda: writer.remove("b"))
    for path in copies:
        expected = NEW if Store.open(spark, path, TABLES).batches else gone
        with writing(spark, path, TABLES):
            assert seen_plainly(path) == expected
    assert expected == gone


def test_a_rename_that_copies_may_stop_half_way(spark, moments, tmp_path):
    staged = Path("_sparkfcm/staging/ready/relations/batch=b")
    retired = next(m for m in moments if not (m / "relations/batch=b").exists())
    path = shutil.copytree(retired, tmp_path / "tables")
    for file in shutil.copytree(path / staged, path / "relations/batch=b").glob("*.parquet"):
        file.write_bytes(file.read_bytes()[:10])
    store = Store.open(spark, path, TABLES)
    assert store.read().select("batch", "doc_id").collect() == [("b", "new")] * 2
    with writing(spark, path, TABLES):
        assert seen_plainly(path) == NEW
