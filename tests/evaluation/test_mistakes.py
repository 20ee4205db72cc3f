import pytest
from builders import batch, document, toy_documents

from sparkfcm.evaluation.evaluator import FOUND, GIVEN, Evaluator

TWO = [(0, 1, "ORG"), (2, 3, "PERSON")]


def mistakes(model, *batches, keep=5):
    evaluator = Evaluator(model, keep=keep)
    evaluator.count(map(batch, batches))
    return evaluator.mistakes


def test_a_wrong_output_and_a_miss_are_explained(toy_relation_model):
    rows = [
        *toy_documents(6),
        document("Hello .\nAcme hired Ada last week .", [(2, 3, "ORG"), (4, 5, "PERSON")], []),
        document("Acme ignored Oslo", [(0, 1, "ORG"), (2, 3, "PLACE")], [(0, "based_in", 1)]),
    ]
    wrong, missed = mistakes(toy_relation_model, rows)[GIVEN]
    assert (wrong.output, wrong.gold) == ("works_for", None)
    assert {word.text: word.mention for word in wrong.words if word.mention} == {
        "Ada": 1,
        "Acme": 2,
    }
    assert max(wrong.words, key=lambda word: word.share).text == "hired"
    assert (missed.output, missed.gold, missed.explained) == (None, "based_in", "based_in")
    assert min(missed.words, key=lambda word: word.share).text == "ignored"


def test_the_most_confident_are_kept_however_the_documents_are_batched(toy_relation_model):
    rows = [row | {"relations": []} for row in toy_documents(30)]
    everything = mistakes(toy_relation_model, rows, keep=30)[GIVEN]
    kept = mistakes(toy_relation_model, rows[:7], rows[7:], keep=3)[GIVEN]
    assert len(everything) == 20
    assert [m.confidence for m in kept] == pytest.approx([m.confidence for m in everything[:3]])


def test_a_very_long_sentence_is_shortened_and_keeps_its_mentions(toy_relation_model):
    rows = [document("Acme hired Ada" + " again" * 500, TWO, [(1, "never_seen", 0)])]
    [mistake] = mistakes(toy_relation_model, rows)[GIVEN]
    assert [word.text for word in mistake.words] == ["Acme", "hired", "Ada", *["again"] * 20, "…"]


def test_an_entity_that_was_no_candidate_is_a_miss(toy_entity_model):
    rows = [document("Acme hired Ada last week .", [*TWO, (3, 5, "PLACE")])]
    [missed] = mistakes(toy_entity_model, rows)[FOUND]
    assert (missed.output, missed.gold) == (None, "PLACE")
    assert [word.text for word in missed.words if word.mention] == ["last", "week"]
