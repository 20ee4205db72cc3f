import pytest
from builders import batch, document, toy_documents

from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.extractor import ExtractOptions, Extractor, Setup
from sparkfcm.models.model import Model
from sparkfcm.tally import Tally

THREE = document("Ada joined Acme in Oslo", [(0, 1, "PERSON"), (2, 3, "ORG"), (4, 5, "PLACE")])
PEOP = document("Ada joined Acme last week .", [(0, 1, "Peop"), (2, 3, "ORG")])


def altered(model, **facts):
    return Model.open(model.manifest.replace(**facts), model.files["weights"].parent.joinpath)


def run(model, rows, entities=None, **options):
    """The relations' labels, and the tally."""
    tally = Tally()
    parts = list(
        Extractor(Setup(model, entities, ExtractOptions(**options))).extract(batch(rows), tally)
    )
    return [r["relation"] for t, p in parts if t == "relations" for r in p.to_pylist()], tally


def test_unseen_types_are_counted_and_refused_above_a_fifth(toy_relation_model):
    assert run(toy_relation_model, [PEOP, *toy_documents(2)])[1].unseen_types == {"Peop": 1}
    with pytest.raises(SparkfcmError, match=r"Peop\. It knows ORG, PERSON, PLACE.*--type-map"):
        run(toy_relation_model, [PEOP, *toy_documents(1)])
    assert run(toy_relation_model, [PEOP], type_map={"Peop": "PERSON"})[0] == ["works_for"]
    assert run(toy_relation_model, [PEOP], type_map={"Peop": "O"})[1].counts["pairs"] == 0


@pytest.mark.parametrize(
    ("fields", "message"), [({"deps": None}, "layer 'deps'"), ({"parse_scheme": "ud"}, "'ud'")]
)
def test_other_annotation_is_refused(toy_relation_model, fields, message):
    with pytest.raises(SparkfcmError, match=message):
        run(toy_relation_model, toy_documents(1, **fields))


def test_the_entity_model_must_fit(toy_relation_model, toy_entity_model):
    other = altered(toy_relation_model, mention_types={"Peop": 1})
    with pytest.raises(SparkfcmError, match=r"classes \(ORG, PERSON, PLACE\).*\(Peop\)"):
        Extractor(Setup(other, toy_entity_model))
    recipe = toy_relation_model.recipe.replace(types="entities")
    with pytest.raises(SparkfcmError, match="--entities MODEL"):
        Extractor(Setup(altered(toy_relation_model, recipe=recipe), None))


def test_a_model_of_listed_pairs_takes_all_pairs_on_request(toy_relation_model):
    listed = altered(toy_relation_model, labelled_pairs="listed")
    assert run(listed, [toy_documents(1)[0] | {"relations": None}])[0] == ["works_for"]
    with pytest.raises(SparkfcmError, match="--all-pairs"):
        run(listed, [THREE])
    assert run(listed, [THREE], all_pairs=True)[1].counts["pairs"] == 3


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ({"allowed_types": [("works_for", "PERSON", "*")]}, "works_for works_for based_in"),
        ({"allowed_types": [("works_for", "ORG", "PERSON")]}, "based_in"),
        ({"label_probabilities": {"works_for": 1.0}}, "based_in"),
        ({"min_probability": 1.0, "label_probabilities": {"based_in": 0.1}}, "based_in"),
        ({"max_token_distance": 1, "max_dependency_distance": 2}, "works_for works_for based_in"),
        ({"max_token_distance": 0}, ""),
        ({"max_dependency_distance": 1}, ""),
    ],
)
def test_controls_choose_the_rows(toy_relation_model, options, kept):
    assert run(toy_relation_model, toy_documents(3), **options)[0] == kept.split()


def test_a_misspelled_rule_is_refused(toy_relation_model):
    with pytest.raises(SparkfcmError, match="no relation 'work_for'"):
        run(toy_relation_model, [], label_probabilities={"work_for": 0.5})


def test_too_many_found_mentions_reject_their_document(toy_relation_model):
    crowded = document(" ".join(["Ada"] * 1001), ner=["B-PERSON"] * 1001)
    labels, tally = run(toy_relation_model, [crowded, *toy_documents(1)], mentions_from_ner=True)
    assert (labels, tally.counts["documents"], tally.counts["pairs"]) == (["works_for"], 1, 1)
