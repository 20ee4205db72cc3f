"""`featurize`, `train` and `evaluate` on Spark, against the same work done without it."""

import json
from pathlib import Path

import pytest
from builders import document, folder_of, table, tiny_vectors, toy_documents, train_tiny
from outcomes import summary
from stored import publish

from sparkfcm.commands.cli import main
from sparkfcm.evaluation.evaluator import FOUND
from sparkfcm.models.model import Model
from sparkfcm.spark.io.tables.layouts import DOCS
from sparkfcm.spark.io.tables.stream import Rows

NEWS = toy_documents(60, domain="news")
WEB = [
    *toy_documents(30, seed=1, domain="web"),
    document(
        "Ada joined Bank of Oslo\nBob married Cy",
        [(0, 1, "PERSON"), (2, 5, "ORG"), (4, 5, "PLACE"), (5, 6, None), (7, 8, "PERSON")],
        [(0, "works_for", 1), (1, "based_in", 2), (4, "spouse", 3, 0.5)],
        domain="web",
    ),
]
ROWS = [*NEWS, *WEB, document("Nobody labelled this", domain="web")]


@pytest.fixture(scope="module")
def docs(spark, tmp_path_factory):
    folder = tmp_path_factory.mktemp("train") / "docs"
    publish(spark, folder, DOCS, [Rows("documents", "default", table(ROWS))])
    return folder


@pytest.fixture(scope="module")
def pairs(docs):
    assert main(["featurize", str(docs), "--output", str(docs.with_name("pairs"))]) == 0
    return docs.with_name("pairs")


@pytest.fixture
def train(cli, tmp_path, monkeypatch):
    """Run `train` with tiny vectors, and return its outcome."""
    monkeypatch.setattr("sparkfcm.training.request.load_vectors", Path)
    shared = ["--output", tmp_path / "model", "--vectors", tiny_vectors(tmp_path), "--epochs", 3]
    return lambda *argv: cli("train", *argv, *shared, "--json")


def model_id(outcome):
    assert outcome.status == 0, outcome.stderr
    return json.loads(outcome.stdout)["model_id"]


def test_documents_and_pairs_give_the_model_that_local_training_does(train, docs, pairs, tmp_path):
    expected = train_tiny(tmp_path, ROWS, epochs=3).id
    outcome = train("relations", docs)
    assert model_id(outcome) == Model.load(tmp_path / "model").id == expected
    assert "epoch 1: loss" in outcome.stderr
    assert model_id(train("relations", pairs)) == expected


def test_default_pairs_serve_the_paper_model_with_any_options(train, docs, pairs, tmp_path):
    flags = (
        "--model fcm --features paper --without context --types ner --fine-tune --loss hinge "
        "--max-between 0 --symmetric spouse --seed 3 --domain web --dev-domain news"
    )
    expected = train_tiny(
        tmp_path,
        WEB,
        dev=NEWS,
        model="fcm",
        features="paper",
        without=["context"],
        types="ner",
        fine_tune=True,
        loss="hinge",
        max_between=0,
        symmetric=["spouse"],
        seed=3,
        epochs=3,
    )
    assert model_id(train("relations", pairs, "--dev", docs, *flags.split())) == expected.id


def test_an_entity_model_is_the_one_that_local_training_gives(spark, train, tmp_path):
    nouns = [document("Ada met Zed", [(0, 1, "PERSON")], doc_id=str(n)) for n in range(30)]
    rows, docs = [*ROWS, *nouns], tmp_path / "docs"
    publish(spark, docs, DOCS, [Rows("documents", "default", table(rows))])
    expected = train_tiny(tmp_path, rows, "entities", epochs=3, factors=2, unseen=True)
    assert model_id(train("entities", docs, "--factors", 2, "--unseen")) == expected.id


def test_divergence_in_a_worker_is_one_message_and_no_model(train, docs, tmp_path):
    outcome = train("relations", docs, "--rate", "1e30")
    assert (outcome.status, (tmp_path / "model").exists()) == (1, False)
    assert outcome.stderr.splitlines()[-1].startswith("sparkfcm: error: the weights diverged")
    assert "Traceback" not in outcome.stderr


def test_pairs_that_are_all_related_are_refused_by_two_workers(spark, cli, train, tmp_path):
    rows = table(row for row in NEWS if row["relations"])
    publish(spark, tmp_path / "docs", DOCS, [Rows("documents", "default", rows)])
    assert cli("featurize", tmp_path / "docs", "--output", tmp_path / "pairs").status == 0
    outcome = train("relations", tmp_path / "pairs", "--workers", 2)
    assert (outcome.status, (tmp_path / "model").exists()) == (1, False)
    assert "labelled pairs are unrelated" in outcome.stderr.splitlines()[-1]


def test_an_unknown_domain_is_named(train, docs):
    outcome = train("relations", docs, "--domain", "nwes")
    assert outcome.status != 0
    assert "nwes" in outcome.stderr


def test_a_model_of_the_wrong_kind_is_named(train, docs, toy_relation_model):
    outcome = train("relations", docs, "--entities", folder_of(toy_relation_model))
    assert outcome.status == 1
    assert "is a model of relations, and a model of entities is needed" in outcome.stderr


def test_evaluate_gives_the_local_scores(cli, docs, toy_relation_model, toy_entity_model):
    models = folder_of(toy_relation_model), docs, "--entities", folder_of(toy_entity_model)
    outcome = cli("evaluate", *models, "--json")
    scores, expected = (
        json.loads(outcome.stdout),
        summary(toy_relation_model, ROWS, toy_entity_model),
    )
    assert {name: scores[name] for name in expected} == expected
    assert scores["end_to_end"] == summary(toy_relation_model, ROWS, toy_entity_model, FOUND)
    assert "The model was trained on" in outcome.stderr

    printed = cli("evaluate", *models).stdout
    for part in ("With found mentions", "works_for", "domain news", "macro average"):
        assert part in printed


def test_a_report_replaces_only_a_report(cli, docs, toy_relation_model, tmp_path):
    page = tmp_path / "pages" / "report.html"
    call = ["evaluate", folder_of(toy_relation_model), docs, "--report"]
    assert cli(*call, page.as_uri()).status == 0
    page.write_text(page.read_text().replace("works_for", "stale"))
    assert cli(*call, page).status == 0
    assert "works_for" in page.read_text()

    page.write_text("<!doctype html>mine")
    for taken in (page, page.parent):
        assert "is not a sparkfcm report" in cli(*call, taken).stderr
    assert page.read_text() == "<!doctype html>mine"
