"""`train extractor`, and what its model then does with raw text."""

import json
import subprocess
import sys

import numpy as np
import pytest
from builders import folder_of

import sparkfcm
from sparkfcm.demo_corpus import UNSEEN, labelled_records
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.options import IngestOptions
from sparkfcm.models.model import StoredModel, by_kind
from sparkfcm.models.summary import training_summary
from sparkfcm.serving.predictor import documents_table
from sparkfcm.tally import Tally

RECORDS = list(labelled_records())
TEXTS = UNSEEN.read_text().splitlines()
QUICK = {"epochs": 6}


def facts(rows):
    return [(r["subject_text"], r["relation"], r["object_text"]) for r in rows.to_pylist()]


@pytest.fixture(scope="module")
def predictor(demo_extractor):
    return sparkfcm.load(folder_of(demo_extractor))


@pytest.mark.parametrize("case", [str, str.upper, str.lower, str.title])
def test_text_in_any_case_gives_its_row(predictor, case):
    rows = predictor.relations(case("Lucien Abadie works for Tamarind Airlines."))
    assert facts(rows) == [(case("Lucien Abadie"), "works_for", case("Tamarind Airlines"))]


def test_a_parse_changes_neither_the_model_nor_its_rows(demo_extractor, predictor, tmp_path):
    sparkfcm.train(RECORDS, tmp_path / "model")
    unparsed = StoredModel.load(tmp_path / "model")
    assert unparsed.manifest.held_out == demo_extractor.manifest.held_out
    for name, weights in unparsed.relations.arrays.items():
        assert np.array_equal(weights, demo_extractor.relations.arrays[name])
    (tmp_path / "a.txt").write_text("\n\n".join(TEXTS))
    parsed, plain = (sparkfcm.read(tmp_path / "a.txt", "text", parse=p) for p in (True, False))
    assert predictor.relations(parsed) == predictor.relations(plain)


def test_extraction_loads_no_spacy_and_no_torch(demo_extractor):
    script = f"""
import sys, sparkfcm
rows = sparkfcm.load({str(folder_of(demo_extractor))!r}).relations({TEXTS!r})
assert len(rows) > 10
assert not {{"spacy", "torch", "pyspark"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)


@pytest.fixture(scope="module")
def weak(tmp_path_factory):
    sparkfcm.train(RECORDS[::5], folder := tmp_path_factory.mktemp("weak") / "model", epochs=2)
    return folder


def test_the_pairs_that_go_unscored_would_give_no_row(weak):
    setup = Setup(*by_kind(StoredModel.load(weak)), ExtractOptions.of(min_probability=0.4))
    texts = [record["text"].lower() for record in RECORDS]
    [documents] = documents_table(texts, IngestOptions(**setup.annotation)).to_batches()

    def scored_and_chosen(**how):
        blocks = list(Extractor(setup).predict(documents, Tally(), **how).relations)
        chosen = [key for block in blocks for key in block.pairs.keys(block.chosen)]
        return sum(len(block.pairs.keys()) for block in blocks), chosen

    (every, rows), (fewer, same_rows) = scored_and_chosen(), scored_and_chosen(rows_only=True)
    assert 0 < len(rows) <= fewer < every
    assert same_rows == rows


def test_a_text_has_the_same_rows_alone_as_among_many(predictor):
    many = predictor.relations(TEXTS * 200).to_pylist()
    alone = predictor.relations(TEXTS).to_pylist()
    assert many[: len(alone)] == alone


def test_a_doubtful_mention_is_written_only_with_a_row_that_needs_it(weak):
    texts = [record["text"].lower() for record in RECORDS]
    sure = StoredModel.load(weak).entities.calibration.threshold

    def spans(predictor):
        rows, entities = predictor.relations(texts).to_pylist(), predictor.entities(texts)
        ends = {(r["doc_id"], r[f"{end}_id"]) for r in rows for end in ("subject", "object")}
        return ends, {
            (e["doc_id"], e["mention_id"]): e["probability"] for e in entities.to_pylist()
        }

    _, alone = spans(sparkfcm.load(weak, min_probability=1))
    in_rows, carried = spans(sparkfcm.load(weak, min_probability=0.01))
    added = carried.keys() - alone.keys()
    assert added
    assert added <= in_rows <= carried.keys()
    assert all(carried[mention] < sure for mention in added)


def test_a_rows_probability_takes_in_those_of_found_mentions(demo_extractor, predictor):
    text = "Lucien Abadie works for Tamarind Airlines."
    [found] = predictor.relations(text).to_pylist()
    [given] = predictor.relations(text, [(0, 13, "PERSON"), (24, 41, "ORG")]).to_pylist()
    joint = demo_extractor.relations.manifest.joint
    mentions = np.prod(predictor.entities(text)["probability"].to_pylist())
    expected = (
        joint.ceiling * given["probability"] ** joint.relation_power * mentions**joint.mention_power
    )
    assert found["probability"] == pytest.approx(expected, abs=0.01)
    [explanation] = predictor.explain(text)
    assert explanation.row == found
    assert explanation.words[np.argmax(explanation.shares)] == found["evidence_word"]


def test_evaluate_counts_the_rows_of_the_bare_texts(demo_extractor, predictor):
    scores = sparkfcm.evaluate(folder_of(demo_extractor), RECORDS)
    rows = predictor.relations([record["text"] for record in RECORDS])
    assert (scores["kind"], scores["model_id"]) == ("extractor", demo_extractor.id)
    assert scores["end_to_end"]["micro"]["output"] == len(rows)
    assert set(rows["model_id"].to_pylist()) == {demo_extractor.id}


def test_held_out_scores_are_those_of_evaluate_on_the_dev_data(tmp_path):
    train, dev = RECORDS[::3] + RECORDS[1::3], RECORDS[2::3]
    summary = sparkfcm.train(train, tmp_path / "model", dev=dev, **QUICK)
    scores = sparkfcm.evaluate(tmp_path / "model", dev)
    assert summary["relations"] == pytest.approx(scores["end_to_end"]["micro"])
    assert 0.3 < summary["relations"]["f1"] < 1
    assert "of the errors" in summary["advice"][0]


def test_the_held_out_text_was_not_trained_on(demo_extractor):
    summary = training_summary(demo_extractor.manifest)
    trained_on = sparkfcm.evaluate(folder_of(demo_extractor), RECORDS)["end_to_end"]["micro"]
    assert 0.15 < summary["held_out_sentences"] / len(RECORDS) < 0.4
    assert summary["relations"]["f1"] < trained_on["f1"] - 0.05


def test_one_big_document_holds_out_sentences(tmp_path):
    text, mentions, relations = "", [], []
    for record in RECORDS:
        name = record["doc_id"]
        for m in record["mentions"]:
            place = {"start": m["start"] + len(text), "end": m["end"] + len(text)}
            mentions.append(m | place | {"id": name + m["id"]})
        for r in record["relations"]:
            relations.append(r | {end: name + r[end] for end in ("subject", "object")})
        text += record["text"] + "\n\n"
    document = {"text": text, "mentions": mentions, "relations": relations}
    summary = sparkfcm.train([document], tmp_path / "model", **QUICK)
    assert 0.15 < summary["held_out_sentences"] / len(RECORDS) < 0.4
    assert 0.3 < summary["relations"]["f1"] < 0.95


def test_without_relations_it_finds_entities(tmp_path):
    records = [{"text": r["text"], "mentions": r["mentions"]} for r in RECORDS]
    summary = sparkfcm.train(records, tmp_path / "model", **QUICK)
    assert (summary["labels"], summary["relations"]) == (0, None)
    found = sparkfcm.load(tmp_path / "model").entities("Lucien Abadie joined Corvane.")
    assert found["entity_class"].to_pylist() == ["PERSON", "ORG"]


def test_mentions_without_types_are_found_all_the_same(tmp_path):
    records = [r | {"mentions": [m | {"type": None} for m in r["mentions"]]} for r in RECORDS]
    sparkfcm.train(records, tmp_path / "model", **QUICK)
    rows = sparkfcm.load(tmp_path / "model").relations("Lucien Abadie works for Corvane.")
    assert facts(rows) == [("Lucien Abadie", "works_for", "Corvane")]
    assert rows["subject_type"].to_pylist() == ["ENTITY"]


def test_it_keeps_the_tokenizer_of_its_documents_language(tmp_path):
    file = tmp_path / "labelled.jsonl"
    file.write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    german = sparkfcm.read(file, "jsonl", parse=False, annotator="blank:de")
    sparkfcm.train(german, tmp_path / "model", epochs=1)
    assert StoredModel.load(tmp_path / "model").tokenizer_rules.language == "de"


def test_it_is_no_model_of_another_kind(demo_extractor, demo_entity_model, tmp_path):
    with pytest.raises(UsageError, match="this is an extractor"):
        sparkfcm.load(folder_of(demo_extractor), folder_of(demo_entity_model))
    with pytest.raises(SparkfcmError, match="will not replace it"):
        sparkfcm.train(RECORDS, folder_of(demo_extractor), kind="entities")
    with pytest.raises(UsageError, match="no setting 'factors'"):
        sparkfcm.train(RECORDS, tmp_path / "model", factors=3)


def test_three_commands_go_from_files_to_facts(cli, tmp_path):
    labelled, model, tables = tmp_path / "labelled.jsonl", tmp_path / "model", tmp_path / "tables"
    labelled.write_text("".join(json.dumps(record) + "\n" for record in RECORDS))
    (tmp_path / "a.txt").write_text("Lucien Abadie works for Tamarind Airlines.")
    trained = cli(
        "train", "extractor", labelled, "--format", "jsonl", "--output", model, "--workers", 2
    )
    assert trained.status == 0, trained.stderr
    assert "End to end, on" in trained.stdout
    assert "What would most improve it" in trained.stdout
    extracted = cli(
        "extract", tmp_path / "a.txt", "--format", "text", "--model", model, "--output", tables
    )
    assert extracted.status == 0, extracted.stderr
    query = "SELECT subject, relation, object FROM facts"
    rows = cli("sql", tables, query, "--format", "csv").stdout.splitlines()
    assert rows[1:] == ["Lucien Abadie,works_for,Tamarind Airlines"]

    report = tmp_path / "report.html"
    evaluated = cli("evaluate", model, labelled, "--format", "jsonl", "--report", report)
    assert "With found mentions" in evaluated.stdout
    assert "works_for" in report.read_text()
    facts = json.loads(cli("inspect", model, "--json").stdout)
    assert (facts["workers"], [part["kind"] for part in facts["parts"]]) == (
        2,
        ["entities", "relations"],
    )
    assert "works_for" in cli("inspect", model).stdout
