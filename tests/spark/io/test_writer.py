import json
import os
import shutil
from collections import Counter

import duckdb
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from pyspark.sql import functions as F
from stored import publish, rows_of, stage

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.features.examples import CUE_KIND
from sparkfcm.spark.io import locks
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.folder import layout_at
from sparkfcm.spark.io.tables.layouts import DOCS, PAIRS, TABLES, check_batch_name
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.stream import BatchTally, Rows
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.tally import Tally

METADATA = {"a\x1ekey\x1f": "\x1d1\n\x00 😀", "none": None, "not none": "\x1d3"}
PLAIN = {"url": "a,b:c", "": ""}


def document(batch, doc_id):
    row = {"doc_id": doc_id, "words": ["a"], "tags": {"xpos": ["DT"]}, "mentions": [{"id": "m"}]}
    return rows_of(DOCS, "documents", batch, row)


@pytest.fixture(scope="module")
def original(spark, tmp_path_factory):
    path = tmp_path_factory.mktemp("original") / "docs"
    rejected = rows_of(DOCS, "rejected", "007", {"doc_id": "bad", "reason": "why"})
    items = [
        document("007", "a"),
        document("008", "b"),
        rejected,
        BatchTally("007", Tally(Counter(words=5))),
    ]
    publish(spark, path, DOCS, items)
    return path


@pytest.fixture
def docs(original, tmp_path):
    return shutil.copytree(original, tmp_path / "docs")


@pytest.fixture
def viewfs(spark, tmp_path):
    """The URI of `tmp_path` on a file system other than the local one."""
    name = tmp_path.name.replace("_", "")
    spark._jsc.hadoopConfiguration().set(f"fs.viewfs.mounttable.{name}.link./x", tmp_path.as_uri())
    return f"viewfs://{name}/x"


def test_documents_read_alike_in_every_reader(spark, docs):
    expected = [("007", "a"), ("008", "b")]
    store = Store.open(spark, docs, DOCS)
    for frame in (store.read(), spark.read.parquet(str(docs))):
        assert sorted(frame.select("batch", "doc_id").collect()) == expected
    assert (
        duckdb.sql(f"SELECT batch, doc_id FROM '{docs}/**/*.parquet' ORDER BY 1").fetchall()
        == expected
    )
    assert sorted(pq.read_table(docs)["batch"].to_pylist()) == ["007", "008"]
    assert store.read("rejected").collect() == [("007", "bad", None, "why")]
    assert store.records["007"].counts == {"documents": 1, "rejected": 1, "words": 5}
    assert store.select(["008"]).count("documents") == 1


def test_tables_from_a_pandas_stage_on_another_file_system(spark, docs, viewfs, tmp_path):
    relations = [
        {"doc_id": str(index), "probability": 0.5, "symmetric": True, "metadata": metadata}
        for index, metadata in enumerate([{"sliced": "off"}, METADATA, {}, None, PLAIN])
    ]
    sliced = rows_of(TABLES, "relations", "007", *relations).data.slice(1)
    entity = {"mention_text": "Ada", "mention_end": 3, "model_id": "m", "metadata": METADATA}
    items = [Rows("relations", "007", sliced), rows_of(TABLES, "entities", "007", entity)]
    with writing(spark, f"{viewfs}/tables", TABLES) as writer:
        staged = stage(writer, items, pandas=True)
        staged.add("rejected", Store.open(spark, docs, DOCS).read("rejected"))
        staged.tallies["007"].counts["rejected"] += 1
        writer.publish(staged, "007", input_fingerprint="f", models={"relations": "m"})

    store = Store.open(spark, f"{viewfs}/tables", TABLES)
    found = {}
    for table in TABLES.tables:
        plain = duckdb.sql(f"FROM '{tmp_path}/tables/{table.name}/**/*.parquet'")
        found[table.name] = store.read(table.name).toArrow().to_pylist()
        assert plain.columns == [*table.schema.names, "batch"]
        assert plain.to_arrow_table().to_pylist() == found[table.name]
    metadata = {row["doc_id"]: row["metadata"] for row in found["relations"]}
    assert metadata == {"1": list(METADATA.items()), "2": [], "3": None, "4": list(PLAIN.items())}
    assert (found["entities"][0]["mention_text"], found["entities"][0]["mention_end"]) == ("Ada", 3)
    assert found["rejected"][0]["reason"] == "why"
    assert found["runs"][0]["models"] == [("relations", "m")]


def test_pairs_keep_their_schema_in_an_awkward_path(spark, tmp_path):
    path = tmp_path / "it's a=b [1] 50% {x}*"
    schema = pa.schema([("hashes", pa.list_(pa.int64())), CUE_KIND], {"templates": "one"})
    data = pa.table({"hashes": [[1, 2]], "cue_kind": [None]}, schema)
    publish(spark, path, PAIRS.with_schema(schema), [Rows("pairs", "2027-01-02", data)])
    store = Store.open(spark, path, DOCS, PAIRS)
    assert layout_at(Location.of(spark, path)) == store.layout == PAIRS
    assert store.schema.equals(schema, check_metadata=True)
    assert store.read().collect() == [("2027-01-02", [1, 2], None)]

    publish(spark, path, PAIRS.with_schema(schema.with_metadata({"templates": "two"})), [], ["b"])
    with pytest.raises(SparkfcmError, match="different features"):
        Store.open(spark, path, PAIRS).read()


def test_a_stage_runs_once_and_its_counts_add_over_partitions(spark, tmp_path):
    def produce(inputs):
        for batch in inputs:
            (tmp_path / os.urandom(8).hex()).touch()
            yield BatchTally("b", Tally(Counter(seen=batch.num_rows)))

    with writing(spark, tmp_path / "docs", DOCS) as writer:
        staged = writer.stage(spark.range(10, numPartitions=2), produce)
        assert staged.tallies["b"].counts == {"seen": 10}
    assert [file.is_file() for file in tmp_path.iterdir()] == [True, True]


def test_unpublished_rows_are_never_seen(spark, docs):
    with writing(spark, docs, DOCS) as writer:
        staged = stage(writer, [document("007", "new")])
        assert staged.read().select(F.max("doc_id")).first() == ("new",)
        assert duckdb.sql(f"SELECT max(doc_id) FROM '{docs}/**/*.parquet'").fetchall() == [("b",)]
    assert os.listdir(docs.parent) == ["docs"]


def test_a_rerun_that_finds_nothing_leaves_no_rows(spark, docs):
    before = Store.open(spark, docs, DOCS).records["007"]
    publish(spark, docs, DOCS, [], ["007"])
    store = Store.open(spark, docs, DOCS).select(["007"])
    assert store.records["007"].content_id != before.content_id
    assert store.read().unionByName(store.read("rejected"), True).collect() == []
    assert not (docs / "batch=007").exists()


def test_other_inputs_need_replace(spark, docs):
    with writing(spark, docs, DOCS) as writer:
        writer.check_replaceable("007", "inputs", replace=False)
        writer.check_replaceable("007", "others", replace=True)
        with pytest.raises(SparkfcmError, match="--replace"):
            writer.check_replaceable("007", "others", replace=False)


def test_folders_that_are_not_ours_are_left_alone(spark, docs):
    mine = docs / "batch=mine"
    mine.mkdir()
    (mine / "notes.txt").write_text("keep")
    for where, layout, message in [
        (mine, DOCS, "did not write it"),
        (mine / "notes.txt", DOCS, "did not write it"),
        (mine / "notes.txt" / "below", DOCS, "folder"),
        (docs, TABLES, "holds documents"),
        (docs, DOCS, "is in the way"),
    ]:
        with pytest.raises(SparkfcmError, match=message):
            publish(spark, where, layout, [], ["mine"])
    assert [file.read_text() for file in mine.iterdir()] == ["keep"]


def test_reading_names_what_is_wrong(spark, docs):
    for where, message in [
        (docs / "absent", "does not exist"),
        (docs.parent, "not a folder of sparkfcm tables"),
        (docs, "holds documents. Give the output of `extract`"),
        ("nosuch://a/b", 'No FileSystem for scheme "nosuch"'),
    ]:
        with pytest.raises(SparkfcmError, match=message):
            Store.open(spark, where, TABLES)
    shutil.rmtree(docs / "batch=008")
    with pytest.raises(SparkfcmError, match=r"no batch '008'. Its batches are: 007\."):
        Store.open(spark, docs, DOCS).select(["008"])
    marker = {"kind": "documents", "format_version": 99}
    (docs / "_sparkfcm" / "store.json").write_text(json.dumps(marker))
    with pytest.raises(SparkfcmError, match="version 99"):
        Store.open(spark, docs, DOCS)


@pytest.mark.parametrize("name", ["", "a b", "a=b", "..", "it's", "a/b", "_schema", "NULL", "a\n"])
def test_awkward_batch_names_are_refused(name):
    with pytest.raises(UsageError, match="cannot name a batch"):
        check_batch_name(name)


def test_a_second_writer_is_refused(spark, docs, viewfs):
    for where in (docs, f"{viewfs}/docs"):
        with writing(spark, where, DOCS), pytest.raises(SparkfcmError, match="Another run"):
            publish(spark, where, DOCS, [])


def test_a_stalled_writer_loses_its_lease_and_cannot_publish(spark, docs, viewfs):
    def stall():
        with writing(spark, f"{viewfs}/docs", DOCS) as stalled:
            staged = stage(stalled, [])
            for lease in (docs / "_sparkfcm" / "leases").iterdir():
                long_ago = lease.stat().st_mtime - locks.LEASE_SECONDS - 1
                os.utime(lease, (long_ago, long_ago))
            with writing(spark, f"{viewfs}/docs", DOCS):
                pass
            stalled.publish(staged, "007", input_fingerprint="late")

    with pytest.raises(SparkfcmError, match="lost its lease"):
        stall()
    assert Store.open(spark, docs, DOCS).records["007"].input_fingerprint == "inputs"
