import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from builders import document
from stored import publish, rows_of, stage

import sparkfcm
from sparkfcm.documents.names import fold
from sparkfcm.spark.io.tables.layouts import DOCS, TABLES
from sparkfcm.spark.io.tables.store import Store
from sparkfcm.spark.io.tables.writer import writing
from sparkfcm.spark.ml.function import register_function
from sparkfcm.spark.ml.models import RelationExtractorModel
from sparkfcm.spark.sql import views

TESTS = Path(__file__).parents[1]
FIRST, TONIGHT, LEARNT = "2027-01-01", "2027-01-02", "2027-01-03"
SPELLINGS = [
    "The U.S.'s",
    "al\u2013Qaeda",
    "“Acme®”, Inc.",
    "ZOË O\u2019Hara",
    "C++ 2.5",
    "CD4-",
    "?",
]


def row(doc_id, subject, probability, sentence=None, **fields):
    return {
        "doc_id": doc_id,
        "relation": "works_for",
        "probability": probability,
        "subject_text": subject,
        "subject_entity": fold(subject),
        "subject_type": "PERSON",
        "object_text": "Acme",
        "object_entity": "acme",
        "object_type": "ORG",
        "sentence_text": sentence or f"{doc_id} {probability}",
        "symmetric": False,
        "assertion": "asserted",
    } | fields


BATCHES = {
    FIRST: [
        row("1", "Ada Byron", 0.8),
        row("1", "Byron", 0.6, subject_entity="ada byron", subject_name="Ada Byron"),
        row("1", "She", 0.9, subject_entity=None),
        row("1", "Denied", 0.9, assertion="negated"),
        row("1", "Rumoured", 0.9, assertion="hedged"),
        row("1", "Acme", 0.9, subject_type="ORG"),
        row("1", "Acme", 0.9),
        row("1", "Grows", 0.4),
        row("1", "Copied", 0.4, "The same words"),
        row("1", "Half", 0.5),
        row("fixed", "Kept", 1.0),
        row("fixed", "Withdrawn", 0.9),
    ],
    TONIGHT: [
        row("2", "ADA BYRON", 0.5),
        row("2", "Grows", 0.4),
        row("2", "Copied", 0.4, "the same\nwords"),
        row("fixed", "Kept", 0.7),
    ],
    LEARNT: [
        row("3", "Low", 0.3),
        row("3", "Lower", 0.1),
        *(
            row("old", name, 0.9, relation="old", subject_entity=None, assertion=None)
            for name in SPELLINGS
        ),
    ],
}


@pytest.fixture(scope="module")
def tables(spark, tmp_path_factory):
    path, items = tmp_path_factory.mktemp("facts") / "tables", []
    for batch, rows in BATCHES.items():
        versions = ({"doc_id": doc_id} for doc_id in {one["doc_id"] for one in rows})
        items.append(rows_of(TABLES, "relations", batch, *rows))
        items.append(rows_of(TABLES, "versions", batch, *versions))
    with writing(spark, path, TABLES) as writer:
        staged = stage(writer, items)
        for batch in BATCHES:
            details = {"fact_threshold": 0.2} if batch == LEARNT else {}
            writer.publish(staged, batch, input_fingerprint="inputs", details=details)
    return Store.open(spark, path, TABLES)


def test_facts_are_asserted_current_and_likely(spark, tables):
    views.register(tables)
    facts = spark.table("facts").collect()
    columns = "probability", "mentions", "documents", "first_batch", "last_batch"
    assert {f.subject: [f[c] for c in columns] for f in facts if f.relation == "works_for"} == {
        "Ada Byron": [0.9, 3, 2, FIRST, TONIGHT],
        "Acme": [0.9, 1, 1, FIRST, FIRST],
        "Grows": [0.64, 2, 2, TONIGHT, TONIGHT],
        "Kept": [0.7, 1, 1, FIRST, TONIGHT],
        "Low": [0.3, 1, 1, LEARNT, LEARNT],
    }
    folded_in_sql = {f.subject: f.subject_entity for f in facts if f.relation == "old"}
    assert folded_in_sql == {name: fold(name) for name in SPELLINGS}


def test_a_document_states_a_fact_once(spark, tables):
    views.register(tables)
    stated = spark.table("document_facts").where("relation = 'works_for'").collect()
    assert sorted((f.batch, f.doc_id, f.subject_entity, f.probability) for f in stated) == [
        (FIRST, "1", "acme", 0.9),
        (FIRST, "1", "ada byron", 0.8),
        (TONIGHT, "fixed", "kept", 0.7),
        (LEARNT, "3", "low", 0.3),
    ]


def test_the_pages_queries_on_facts(spark, tables):
    views.register(tables)
    page = (TESTS.parent / "docs/sql.md").read_text(encoding="utf-8")
    section = page[page.index("### New tonight") : page.index("### Versions")]
    spark.table("facts").localCheckpoint().createOrReplaceTempView("facts")  # compute it once
    queries = re.findall(r"```sql\n(.*?)```", section, re.DOTALL)
    new, absent, evidence, nodes, edges = (spark.sql(query).collect() for query in queries)
    assert [fact.subject for fact in new] == ["Grows"]
    assert {fact.subject for fact in absent} == {"Acme", "Grows", "Kept", "Low", *SPELLINGS}
    assert [one.probability for one in evidence] == [0.8, 0.6, 0.5]
    assert len(edges) == len(absent) + 1
    assert sorted(node.id for node in nodes) == sorted({end for edge in edges for end in edge[:2]})


@pytest.fixture
def released(tmp_path):
    shutil.unpack_archive(TESTS / "released/format-1.tar.xz", tmp_path)
    return tmp_path


def test_a_catalog_shows_both_formats_in_one_folder(spark, cli, released):
    docs, tables = released / "documents", released / "tables"
    views.register_in_catalog(
        "mixed", Store.open(spark, tables, TABLES), Store.open(spark, docs, DOCS)
    )
    old = spark.table("mixed.relations").where("subject_entity IS NULL").count()
    assert old == len(pq.read_table(tables / "relations")) > 0

    new = document("Ada joined Acme", [(0, 1, "PERSON"), (2, 3, "ORG")], doc_id="new")
    new["mentions"][0] = (*new["mentions"][0][:-1], "Q1")
    publish(spark, docs, DOCS, [rows_of(DOCS, "documents", "new", new)])
    call = "extract", docs, "--relations", released / "relations", "--output", tables
    call += "--entities", released / "entities", "--min-probability=0", "--json"
    assert '"outdated": []' in cli(*call).stdout
    ids = spark.sql("SELECT DISTINCT batch, mentions[0].entity_id FROM mixed.documents").collect()
    assert dict(ids) == {"default": None, "new": "Q1"}

    (aliases := released / "aliases.csv").write_text("alias,entity\nACME,Q2")
    assert cli(*call, "--aliases", aliases, "--batch=new", "--refresh").status == 0
    query = "SELECT subject_entity, object_entity FROM mixed.relations WHERE batch = 'new'"
    assert spark.sql(query).collect() == [("Q1", "Q2")]


def test_files_of_format_1_serve_in_every_route(spark, released):
    file, model = next(released.glob("documents/batch=default/part*")), released / "relations"
    rows = sparkfcm.load(model, aliases={"Crux": "Q2"}).relations(pq.read_table(file))
    expected = sorted(rows["object_entity"].to_pylist())
    assert "Q2" in expected

    frame = spark.read.parquet(str(file))
    stage = RelationExtractorModel.open(spark, model).setAliases({"Crux": "Q2"})
    assert sorted(row.object_entity for row in stage.transform(frame).collect()) == expected
    packed = register_function(spark, model, name="related", aliases={"Crux": "Q2"})
    frame = frame.withColumn("packed", packed)
    for argument in ("packed", "struct(*)"):
        found = frame.selectExpr(f"inline(related({argument}))").collect()
        assert sorted(row.object_entity for row in found) == expected
