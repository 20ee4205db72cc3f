import json
import subprocess
import sys
from pathlib import Path

import pytest
from builders import batch, document, folder_of, table, toy_documents

import sparkfcm
from sparkfcm.demo_corpus import labelled_records
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.primitives.local_files import BOOKKEEPING, os_lock
from sparkfcm.serving.calls import flags_as_keywords

TRAIN, TEST = table(toy_documents()), table(toy_documents(24, seed=1))
QUICK = {"kind": "relations", "model": "loglinear", "epochs": 2}


def files_in(folder):
    return {file.name: file.read_bytes() for file in folder.glob("*.*")}


def test_read_takes_files_folders_and_globs(tmp_path):
    (tmp_path / "2027").mkdir()
    for name in ("a.txt", "b.txt", ".hidden.txt"):
        (tmp_path / "2027" / name).write_text("Ada sings.\nBob hums.\n")

    def ids(inputs, **options):
        return sparkfcm.read(inputs, format="text", **options)["doc_id"].to_pylist()

    assert len(ids(tmp_path)) == 2
    assert all(name.startswith("2027/") for name in ids(tmp_path))
    assert ids(f"{tmp_path}/*/*.txt") == ids(tmp_path)
    assert ids(sorted(tmp_path.glob("*/[ab].txt"))) == ids(tmp_path / "2027")
    assert len(ids(tmp_path, per_line=True)) == 4
    with pytest.raises(SparkfcmError, match="matches no file"):
        ids(tmp_path / "2028")


def test_a_trained_model_loads_and_is_scored_with_no_engine(tmp_path):
    script = f"""
import json, sys, sparkfcm
sys.path.insert(0, {str(Path(__file__).parent)!r})
from builders import table, toy_documents
summary = sparkfcm.train(table(toy_documents()), "model", seed=1, **{QUICK})
test = table(toy_documents(24, seed=1))
scores = sparkfcm.evaluate("model", test)
assert not {{"pyspark", "py4j", "torch", "horovod"}} & set(sys.modules)
print(json.dumps([summary, scores, len(sparkfcm.load("model").relations(test))]))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)
    summary, scores, rows = json.loads(printed)
    assert (summary["model_id"], summary["workers"]) == (scores["model_id"], 1)
    assert (scores["micro"]["f1"], scores["micro"]["output"]) == (1, rows)


def test_the_calls_give_what_the_jobs_print(cli, tmp_path):
    records = tmp_path / "labelled.jsonl"
    records.write_text("".join(json.dumps(record) + "\n" for record in labelled_records()))
    stored, documents = tmp_path / "docs", sparkfcm.read(records, format="jsonl")
    cli("ingest", records, "--format", "jsonl", "--output", stored)
    summary = sparkfcm.train(documents, tmp_path / "model", **QUICK)
    manifest = json.loads((tmp_path / "model" / "manifest.json").read_text())
    assert manifest["annotators"] == documents["annotator"].unique().to_pylist()

    flags = "--model", "loglinear", "--epochs", 2, "--json", "--output", tmp_path / "model"
    assert json.loads(cli("train", "relations", stored, *flags).stdout) == summary
    printed = json.loads(cli("evaluate", tmp_path / "model", stored, "--json").stdout)
    scores = json.loads(json.dumps(sparkfcm.evaluate(tmp_path / "model", documents)))
    assert scores.keys() == printed.keys()
    for name in ("model_id", "micro", "macro", "labels", "end_to_end"):
        assert scores[name] == printed[name]


def test_evaluate_takes_an_entity_model_and_options(toy_relation_model, toy_entity_model):
    relations, entities = folder_of(toy_relation_model), folder_of(toy_entity_model)
    assert sparkfcm.evaluate(relations, TEST, entities=entities)["end_to_end"]["micro"]["f1"] == 1
    assert sparkfcm.evaluate(relations, TEST, max_token_distance=0)["micro"]["output"] == 0
    assert sparkfcm.evaluate(entities, TEST)["kind"] == "entities"


def test_train_replaces_a_model_and_keeps_other_files(tmp_path):
    sparkfcm.train(TRAIN, tmp_path, **QUICK)
    (tmp_path / "notes.txt").write_text("mine")
    new = sparkfcm.train(TRAIN, tmp_path, dev=TEST, **QUICK)
    assert sorted(name.rpartition(".")[2] for name in files_in(tmp_path)) == [
        "arrays",
        "json",
        "txt",
    ]
    assert (sparkfcm.evaluate(tmp_path, TEST)["model_id"], new["refit"]) == (new["model_id"], False)


def test_train_replaces_nothing_else(tmp_path):
    (tmp_path / "notes.txt").write_text("mine")
    for output in (tmp_path, tmp_path / "notes.txt"):
        with pytest.raises(SparkfcmError, match="is not a sparkfcm model"):
            sparkfcm.train(TRAIN, output, **QUICK)
    assert files_in(tmp_path) == {"notes.txt": b"mine"}

    sparkfcm.train(TRAIN, model := tmp_path / "model", **QUICK)
    before = files_in(model)
    with pytest.raises(SparkfcmError, match="a model of entities will not replace it"):
        sparkfcm.train(TRAIN, model, kind="entities")
    with pytest.raises(SparkfcmError, match="no labels"):
        sparkfcm.train(TRAIN[:0], model, **QUICK)
    with os_lock(model, model / BOOKKEEPING), pytest.raises(SparkfcmError, match="Another run"):
        sparkfcm.train(TRAIN, model, seed=1, **QUICK)
    assert files_in(model) == before


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"epochs": 0}, "epochs=0: .* greater than or equal to 1"),
        ({"rate": float("nan")}, "rate=nan"),
        ({"factors": 3}, "no setting 'factors'; use model, "),
        ({"kind": "events"}, "use one of extractor, relations, entities"),
        ({"kind": "entities", "entities": "other"}, "`entities` goes with"),
        ({"types": "brown"}, "go with `lexicon`, and only"),
        ({"symmetric": ["spose"], **QUICK}, "`symmetric` spose: the labels are"),
    ],
)
def test_an_error_in_training_names_the_keyword(tmp_path, keywords, message):
    with pytest.raises(SparkfcmError, match=message):
        sparkfcm.train(TRAIN, tmp_path, **{"kind": "relations"} | keywords)


def test_other_errors_name_the_keyword_too(toy_relation_model, tmp_path):
    predictor = sparkfcm.load(folder_of(toy_relation_model))
    with pytest.raises(SparkfcmError, match="pass `any_parse=True`"):
        predictor.relations(table(toy_documents(2, parse_scheme="ud")))
    with pytest.raises(SparkfcmError, match=r'drop it with `type_map={"OLD": "O"}`'):
        predictor.explain(batch([document("Ada joined Acme", [(0, 1, "PER"), (2, 3, "ORG")])]))
    with pytest.raises(UsageError, match="`columns` goes with `format` table"):
        sparkfcm.read(tmp_path, format="text", columns={"text": "body"})


def test_what_is_not_our_flag_stays_as_it_is():
    message = "document 'a--seed' --seeds --master"
    with pytest.raises(SparkfcmError, match=f"^{message}$"), flags_as_keywords():
        raise SparkfcmError(message)
