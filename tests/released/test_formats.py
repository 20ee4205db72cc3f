"""What a release stored must open whole, and predict the same, in every later one.

Never change an archive here. For a new format, add one:
    SPARKFCM_NEW_ARCHIVE=format-2 scripts/test.sh tests/released
"""

import json
import os
import shutil
from pathlib import Path

import pytest
from builders import batch, document, folder_of, toy_documents, train_tiny
from stored import publish

import sparkfcm
from sparkfcm.models.model import Model
from sparkfcm.spark.io.tables.layouts import DOCS
from sparkfcm.spark.io.tables.stream import Rows

HERE = Path(__file__).parent
NEW = os.environ.get("SPARKFCM_NEW_ARCHIVE")
ARCHIVES = sorted({path.name.partition(".")[0] for path in HERE.glob("*.tar.xz")} | {NEW} - {None})


def run(cli, *call):
    outcome = cli(*call)
    assert outcome.status == 0, outcome.stderr
    return outcome.stdout


def rows_of(cli, tables):
    queries = (
        "SELECT * FROM relations ORDER BY doc_id, subject_start, object_start",
        "SELECT * FROM entities ORDER BY doc_id, mention_start",
    )
    lines = "".join(run(cli, "sql", tables, query, "--format", "json") for query in queries)
    return [json.loads(line) for line in lines.splitlines()]


def extract(cli, folder, output):
    models = "--relations", folder / "relations", "--entities", folder / "entities"
    run(cli, "extract", folder / "documents", *models, "--min-probability", 0, "--output", output)
    return rows_of(cli, output)


def from_raw_text(folder):
    texts = [row["text"] for row in toy_documents(12, seed=3)]
    return sparkfcm.load(folder / "extractor", min_probability=0).relations(texts).to_pylist()


def assert_predicts_alike(rows, expected):
    """`rows` may have later columns."""
    for row, before in zip(rows, expected, strict=True):
        close = {"probability": pytest.approx(before["probability"], abs=1e-4)}
        assert {name: row[name] for name in before} == before | close


def make_archive(spark, cli, folder, scratch):
    # One epoch and some noise leave the probabilities sensitive to every feature.
    noisy = [(kind, "joined", "ORG", None) for kind in ("PERSON", "PLACE")]
    rows = toy_documents(90) + toy_documents(12, seed=1, patterns=noisy)
    for kind in ("relations", "entities", "extractor"):
        shutil.copytree(folder_of(train_tiny(scratch, rows, kind, epochs=1)), folder / kind)
    listed = document(
        "Zoë , Bob joined Acme 😀",
        [(0, 1, "PERSON"), (2, 3, "PERSON"), (4, 5, "ORG")],
        [],
        doc_id="list",
    )
    listed["mentions"][2] = (*listed["mentions"][2][:-1], "Q1")
    listed["facts"] = [("Bob", "works_for", "Q1")]
    documents = batch([*toy_documents(6, seed=2), listed])
    publish(spark, folder / "documents", DOCS, [Rows("documents", "default", documents)])
    run(cli, "featurize", folder / "documents", "--output", folder / "pairs")
    (folder / "expected.json").write_text(json.dumps(extract(cli, folder, folder / "tables")))
    (folder / "extracted.json").write_text(json.dumps(from_raw_text(folder)))
    shutil.make_archive(HERE / NEW, "xztar", folder)


@pytest.mark.parametrize("name", ARCHIVES)
def test_a_released_format_opens_whole(spark, cli, tmp_path, name):
    if name == NEW:
        make_archive(spark, cli, tmp_path / "new", tmp_path)
    old = tmp_path / "old"
    shutil.unpack_archive(HERE / f"{name}.tar.xz", old)
    expected = json.loads((old / "expected.json").read_text())
    assert {"relation", "entity_class"} <= {column for row in expected for column in row}
    for row, before in zip(rows_of(cli, old / "tables"), expected, strict=True):
        assert row == dict.fromkeys(row) | before  # a later column is null
    assert_predicts_alike(extract(cli, old, tmp_path / "tables"), expected)
    if (old / "extractor").exists():
        extracted = json.loads((old / "extracted.json").read_text())
        assert extracted
        assert_predicts_alike(from_raw_text(old), extracted)

    options = "--model", "loglinear", "--epochs", 1, "--json", "--output"
    from_pairs, from_documents = (
        json.loads(run(cli, "train", "relations", old / source, *options, tmp_path / source))
        for source in ("pairs", "documents")
    )
    # Pairs of format 1 list none of these, which a model records and its id covers.
    of_pairs, of_documents = (Model.load(tmp_path / x).manifest for x in ("pairs", "documents"))
    filled_in = of_pairs.replace(
        dependency_labels=of_documents.dependency_labels,
        annotators=of_documents.annotators,
        assertions=of_documents.assertions,
    )
    assert from_pairs | {"model_id": filled_in.sealed().id} == from_documents


def test_a_released_manifest_is_written_back_as_it_was(tmp_path):
    shutil.unpack_archive(HERE / "format-1.tar.xz", tmp_path)
    files = list(tmp_path.rglob("manifest.json"))
    assert len(files) == 2
    for file in files:
        assert Model.load(file.parent).manifest.as_stored() == json.loads(file.read_text())
