import numpy as np
import pytest
from builders import batch, document, random_documents, toy_documents, train_tiny
from hypothesis import given, settings
from outcomes import extract, triples

from sparkfcm.documents.schema import MAX_MENTIONS_PER_SENTENCE
from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.extractor import ExtractOptions, Extractor, Setup
from sparkfcm.features.lists import find_lists
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.paths import find_paths
from sparkfcm.serving.calls import rows_of
from sparkfcm.tally import Tally

RAW = document("Acme hired Ada last week .", ner=["B-ORG", "O", "B-PERSON", *"OOO"])


def test_a_row_points_into_its_text_with_the_subject_first(toy_relation_model):
    mentions = [(2, 3, "ORG"), (4, 5, "PERSON")]
    row = document("😀 é\nAcme hired Ada last week .", mentions, metadata={"é": "😀"})
    [found] = extract([document("東京", []), row], toy_relation_model)["relations"]
    expected = {
        "sentence_index": 1,
        "sentence_text": "Acme hired Ada last week .",
        "relation": "works_for",
        "subject_id": "m1",
        "subject_text": "Ada",
        "subject_type": "PERSON",
        "subject_start": row["text"].index("Ada"),
        "object_text": "Acme",
        "object_end": row["text"].index(" hired"),
        "model_id": toy_relation_model.id,
        "metadata": [("é", "😀")],
    }
    assert {name: found[name] for name in expected} == expected


def test_mentions_are_found_by_a_model_or_by_ner_or_else_asked_for(
    toy_relation_model, toy_entity_model
):
    expected = [("Ada", "works_for", "Acme")]
    assert triples([RAW], toy_relation_model, toy_entity_model) == expected
    assert triples([RAW], toy_relation_model, mentions_from_ner=True) == expected
    with pytest.raises(SparkfcmError, match="--entities MODEL"):
        triples([RAW], toy_relation_model)


def test_ner_spans_stop_at_a_new_name_a_new_type_and_a_new_sentence():
    row = document("a b c d\ne f g", ner=["I-X", "B-X", "I-X", "I-Y", "I-Y", "O", "I-X"])
    found = extract([row, document("h", [], ner=["B-X"])], mentions_from_ner=True)["entities"]
    assert [entity["mention_text"] for entity in found] == ["a", "b c", "d", "e", "g"]


def test_an_untyped_mention_takes_its_class_and_a_typed_one_keeps_its_type(
    toy_relation_model, toy_entity_model
):
    row = document(RAW["text"], [(0, 1, "PLACE"), (2, 3, None)], ner=RAW["ner"])
    tables = extract([row], toy_relation_model, toy_entity_model, min_probability=0)
    classes = [(entity["given_type"], entity["entity_class"]) for entity in tables["entities"]]
    assert classes == [("PLACE", "ORG"), (None, "PERSON")]
    assert [(r["subject_type"], r["object_type"]) for r in tables["relations"]] == [
        ("PERSON", "PLACE")
    ]


@pytest.mark.parametrize("rows", [[], [document("")], [document("", [])], [RAW | {"words": None}]])
def test_an_empty_batch_gives_no_rows(rows, toy_relation_model, toy_entity_model):
    tables = extract(rows, toy_relation_model, toy_entity_model)
    assert tables["entities"] == tables["relations"] == []


@settings(max_examples=30)
@given(random_documents())
def test_rows_do_not_depend_on_the_rest_of_the_batch(toy_relation_model, toy_entity_model, rows):
    def run(some):
        models = toy_relation_model, toy_entity_model
        return extract(some, *models, min_probability=0, any_parse=True)

    rows = [*rows, RAW, rows[0] | {"mentions": None}]
    together, alone = run(rows), [run([row]) for row in rows]
    for name in ("entities", "relations"):
        assert sorted(map(str, together[name])) == sorted(
            str(r) for one in alone for r in one[name]
        )


def test_found_mentions_obey_the_limit_on_a_sentence(toy_relation_model):
    count = MAX_MENTIONS_PER_SENTENCE + 1
    row = document(" ".join(["Acme"] * count), doc_id="list", ner=["B-ORG"] * count)
    extractor = Extractor(Setup(toy_relation_model, None, ExtractOptions(mentions_from_ner=True)))
    names = (name for name, _ in extractor.extract(batch([row]), Tally()))
    assert next(name for name in names if name != "entities") == "rejected"


def test_a_model_that_takes_types_from_an_entity_model_needs_one(toy_entity_model, tmp_path):
    rows = toy_documents(30)
    model = train_tiny(tmp_path, rows, types="entities", entities=toy_entity_model, epochs=1)
    with pytest.raises(SparkfcmError, match="--entities"):
        extract(rows, model)


def test_predictions_hold_the_whole_distribution(toy_relation_model):
    predictions = Extractor(Setup(toy_relation_model, None)).predict(
        batch(toy_documents(6)), Tally()
    )
    [block] = predictions.relations
    chances, top = block.scores.distribution(np.arange(6)), block.scores.top
    assert chances.sum(axis=1) == pytest.approx(1)
    assert chances[:, 0] == pytest.approx(top.nothing, abs=1e-4)
    assert chances[range(6), top.label] == pytest.approx(top.probability, abs=1e-4)


def test_another_pairing_may_cross_sentences(toy_relation_model):
    def across(corpus, mentions, items, involving):
        first, second = np.array([[0], [1]], np.int32)
        one, other = mentions.spans.take(first), mentions.spans.take(second)
        paths = find_paths(corpus.tokens, one.head, one.head)
        yield Pairs(one, other, first, second, paths, find_lists(corpus.tokens, mentions))

    extractor = Extractor(Setup(toy_relation_model, None, ExtractOptions(min_probability=0)))
    extractor.predictor.pairing = across
    documents = batch([document("Ada left .\nShe joined Acme", [(0, 1, "PERSON"), (5, 6, "ORG")])])
    [row] = dict(extractor.extract(documents, Tally()))["relations"].to_pylist()
    assert (row["sentence_text"], row["evidence_word"]) == (documents["text"][0].as_py(), "joined")


def test_entities_are_made_without_scoring_a_pair(toy_relation_model, toy_entity_model):
    extractor = Extractor(Setup(toy_relation_model, toy_entity_model))
    extractor.predictor.scorer = None
    assert sum(map(len, rows_of("entities", extractor, batch([RAW]), Tally()))) == 2
