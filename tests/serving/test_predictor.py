import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa
import pytest
from builders import batch, document, folder_of, table, toy_documents

import sparkfcm
from sparkfcm.errors import DocumentError, SparkfcmError, UsageError

TEXT = "Ada Byron joined Acme Robotics in March."


@pytest.fixture
def toy(toy_relation_model):
    return sparkfcm.load(folder_of(toy_relation_model))


def triples(rows):
    return [(r["subject_text"], r["relation"], r["object_text"]) for r in rows.to_pylist()]


def test_a_text_with_given_mentions(demo_relation_model):
    predictor = sparkfcm.load(folder_of(demo_relation_model))
    rows = predictor.relations(TEXT, [(0, 9, "PERSON"), {"start": 17, "end": 30, "type": "ORG"}])
    assert triples(rows) == [("Ada Byron", "works_for", "Acme Robotics")]


def test_an_entity_model_finds_the_mentions(toy_relation_model, toy_entity_model):
    documents = batch(
        [document("Crux hired Eve this year .", ner=["B-ORG", "O", "B-PERSON", *"OOO"])]
    )
    predictor = sparkfcm.load(folder_of(toy_relation_model), folder_of(toy_entity_model))
    assert triples(predictor.relations(documents)) == [("Eve", "works_for", "Crux")]
    alone = sparkfcm.load(folder_of(toy_entity_model))
    assert alone.entities(documents)["entity_class"].to_pylist() == ["ORG", "PERSON"]
    with pytest.raises(UsageError, match="an entity model"):
        alone.relations(documents)


def test_an_explanation_goes_with_each_row_and_peaks_at_its_evidence(toy):
    documents = table(toy_documents(12, seed=1))
    explanations = toy.explain(documents)
    assert [one.row for one in explanations] == toy.relations(documents).to_pylist()
    assert len(explanations) == 8
    for row, words, shares in explanations:
        assert words == row["sentence_text"].split()
        assert words[shares.index(max(shares))] == row["evidence_word"]


def test_controls_reach_rows_and_explanations(toy_relation_model):
    everything = sparkfcm.load(folder_of(toy_relation_model), min_probability=0)
    documents = table(toy_documents(12))
    assert len(everything.relations(documents)) == len(everything.explain(documents)) == 12
    with pytest.raises(UsageError, match=r"no option 'threshold'.*min_probability"):
        sparkfcm.load(folder_of(toy_relation_model), threshold=0.5)


def test_the_guards_of_extract_apply_and_controls_lift_them(toy, toy_relation_model):
    renamed = batch([document("Ada joined Acme last week .", [(0, 1, "PER"), (2, 3, "ORG")])])
    for call in (toy.relations, toy.explain):
        with pytest.raises(SparkfcmError, match="never saw: PER"):
            call(renamed)
        with pytest.raises(SparkfcmError, match="scheme 'ud'"):
            call(table(toy_documents(2, parse_scheme="ud")))
    mapped = sparkfcm.load(folder_of(toy_relation_model), type_map={"PER": "PERSON"})
    assert triples(mapped.relations(renamed)) == [("Ada", "works_for", "Acme")]


def test_threads_get_what_one_caller_would(toy):
    inputs = [table(toy_documents(30 + seed, seed)) for seed in range(8)] * 8
    with ThreadPoolExecutor(8) as pool:
        together = list(pool.map(toy.relations, inputs))
    assert [triples(rows) for rows in together] == [triples(toy.relations(one)) for one in inputs]


def test_no_documents_give_an_empty_table(toy):
    assert toy.relations([]).num_rows == toy.relations(table([])).num_rows == 0


def test_unusable_input_is_refused_by_name(toy):
    cyclic = document("Ada joined Acme", [], doc_id="d7") | {"heads": [1, 0, 1]}
    with pytest.raises(DocumentError, match=r"'d7'.*cycle"):
        toy.relations(batch([cyclic]))
    with pytest.raises(SparkfcmError, match=r"lack the columns .*sentences"):
        toy.relations(pa.table({"words": [["Ada"]]}))
    with pytest.raises(SparkfcmError, match="lists no mentions"):
        toy.relations(batch([document("Ada joined Acme")]))


def test_scoring_documents_imports_no_engine(toy_relation_model):
    script = f"""
import sys, sparkfcm
assert "numpy" not in sys.modules
sparkfcm.load({str(folder_of(toy_relation_model))!r}).relations([])
print(sorted({{"pyspark", "py4j", "torch", "horovod", "spacy"}} & set(sys.modules)))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "[]\n"
