import pytest
from builders import batch, document, toy_documents
from outcomes import summary

from sparkfcm.errors import UsageError
from sparkfcm.evaluation.evaluator import FOUND, GIVEN, Evaluator
from sparkfcm.evaluation.metrics import UNREACHABLE, curve, summarize
from sparkfcm.extraction.options import ExtractOptions

TEXT = "Ada joined Acme last week .\nBob"
TWO, WORKS = [(0, 1, "PERSON"), (2, 3, "ORG")], (0, "works_for", 1)


@pytest.mark.parametrize(
    ("reason", "mentions", "relation"),
    [
        ("across sentences", [(6, 7, "PERSON")], (2, "works_for", 1)),
        ("self-relations", [], (0, "works_for", 0)),
        ("second labels", [], (0, "founded", 1)),
        ("second labels", [], (1, "works_for", 0)),
        ("missing a mention", [(4, 5, "O")], (0, "works_for", 2)),
    ],
)
def test_an_unreachable_relation_is_a_miss(toy_relation_model, reason, mentions, relation):
    scores = summary(toy_relation_model, [document(TEXT, TWO + mentions, [relation, WORKS])])
    assert (scores["micro"]["precision"], scores["micro"]["recall"]) == (1, 0.5)
    assert scores["unreachable"] == dict.fromkeys(UNREACHABLE, 0) | {reason: 1}


def test_a_mention_that_was_not_found_costs_its_relation(toy_relation_model, toy_entity_model):
    rows = [*toy_documents(1), document(TEXT, [(0, 1, "PERSON"), (3, 5, "ORG")], [WORKS])]
    scores = summary(toy_relation_model, rows, toy_entity_model, FOUND)
    assert (scores["micro"]["recall"], scores["unreachable"]["missing a mention"]) == (0.5, 1)


def test_a_repeated_relation_counts_once(toy_relation_model):
    micro = summary(toy_relation_model, [document(TEXT, TWO, [WORKS, WORKS])])["micro"]
    assert (micro["gold"], micro["f1"]) == (1, 1)


def test_only_a_labelled_pair_can_be_a_false_positive(toy_relation_model):
    def output(relations, **fields):
        rows = [*toy_documents(1), document(TEXT, TWO, relations, **fields)]
        return summary(toy_relation_model, rows)["micro"]["output"] - 1

    assert output([]) == output([(0, None, 1)], labelled_pairs="listed") == 1
    assert output(None) == output([], labelled_pairs="listed") == 0


def test_each_domain_has_its_score(toy_relation_model):
    backwards = document(TEXT, TWO, [(1, "works_for", 0)], domain="web")
    domains = summary(toy_relation_model, [*toy_documents(6, domain="news"), backwards])["domains"]
    assert {name: score["f1"] for name, score in domains.items()} == {"news": 1, "web": 0}


def test_text_that_was_trained_on_is_noticed(toy_relation_model, toy_entity_model):
    rows = [*toy_documents(3, doc_id="renamed"), document("Ada joined Acme long ago .", TWO, [])]
    for model in (toy_relation_model, toy_entity_model):
        assert summary(model, rows)["trained_on_share"] == 0.75


def test_counts_add_across_batches(toy_relation_model, toy_entity_model):
    rows = [*toy_documents(8, seed=1), document("", [], []), document(TEXT)]
    for evaluator in (Evaluator(toy_relation_model, toy_entity_model), Evaluator(toy_entity_model)):
        assert evaluator.count([batch(rows)]) == evaluator.count(batch([row]) for row in rows)


def test_an_entity_model_takes_no_entity_model(toy_entity_model):
    with pytest.raises(UsageError, match="goes with a relation model"):
        Evaluator(toy_entity_model, toy_entity_model)


def test_a_type_map_renames_given_types_and_found_classes(toy_relation_model, toy_entity_model):
    options = ExtractOptions(type_map={"PLACE": "O"})
    counts = Evaluator(toy_relation_model, toy_entity_model, options).count(
        [batch(toy_documents(4))]
    )
    for setting in (GIVEN, FOUND):
        scores = summarize(counts[setting], 0.5)
        assert (scores["micro"]["right"], scores["unreachable"]["missing a mention"]) == (3, 1)


def test_a_crowded_sentence_forms_no_pairs(toy_relation_model, toy_entity_model, monkeypatch):
    monkeypatch.setattr("sparkfcm.extraction.extractor.MAX_MENTIONS_PER_SENTENCE", 1)
    scores = summary(toy_relation_model, toy_documents(2), toy_entity_model, FOUND)
    assert (scores["candidates"], scores["unreachable"]["beyond a limit"]) == (0, 2)


def test_a_label_outweighed_by_no_relation_is_not_gold(toy_relation_model):
    def gold(weight):
        relations = [(*WORKS, weight), (0, None, 1, 1 - weight)]
        return summary(toy_relation_model, [document(TEXT, TWO, relations)])["micro"]["gold"]

    assert (gold(0.1), gold(0.9)) == (0, 1)


def test_what_a_rule_turns_away_is_in_no_curve_and_no_calibration(toy_relation_model):
    evaluator = Evaluator(toy_relation_model, None, ExtractOptions(max_token_distance=0))
    counts = evaluator.count([batch(toy_documents(6))])[GIVEN]
    assert (curve(counts), summarize(counts, 0.5)["row_calibration_error"]) == ([], 0)


def test_an_entity_model_takes_no_rules_for_relations(toy_entity_model):
    with pytest.raises(UsageError, match="--min-probability"):
        Evaluator(toy_entity_model, None, ExtractOptions(min_probability=0.9))
