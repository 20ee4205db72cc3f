"""Data that would give a flattering score: no negatives, nothing to hold out, or soft labels."""

import pytest
from builders import NAMES, PATTERNS, document, table, tiny_request, toy_documents, train_tiny
from outcomes import extract, f1

from benchmarks.simulated_ranks import train_on_threads
from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.evaluator import FOUND

TRAIN, TEST = toy_documents(), toy_documents(60, seed=1)
JOINED, _, _, _, IGNORED, _ = PATTERNS
RELATED, UNRELATED = (toy_documents(patterns=part) for part in (PATTERNS[:4], PATTERNS[4:]))
TWO = [(0, 1, "PERSON"), (2, 3, "ORG")]
BARE_NAMES = [
    document(f"{name} {name}", [(0, 2, kind)], doc_id=f"{name}{copy}")
    for kind, names in NAMES.items()
    for name in names
    for copy in range(5)
]


@pytest.fixture
def train(tmp_path):
    return lambda rows, *kind, **given: train_tiny(tmp_path, rows, *kind, **{"epochs": 8} | given)


def joined(rows, doc_id="big"):
    """One document that has each toy document as a sentence."""
    mentions, relations = [], []
    for at, row in enumerate(rows):
        for m in row["mentions"]:
            mentions.append((6 * at + m[3], 6 * at + m[4], m[6]))
        relations += [
            (2 * at + int(s[1]), y, 2 * at + int(o[1])) for s, o, y, _ in row["relations"]
        ]
    return document("\n".join(row["text"] for row in rows), mentions, relations, doc_id=doc_id)


@pytest.mark.parametrize(
    "others",
    [
        [],
        toy_documents(3, seed=2, patterns=[IGNORED]),
        toy_documents(seed=2, patterns=[IGNORED], labelled_pairs="listed"),
        toy_documents(seed=2, patterns=[(*IGNORED[:3], (0, None, 1, 0.0))]),
    ],
    ids=["none", "three", "unjudged", "weightless"],
)
def test_training_data_needs_unrelated_pairs(train, others):
    with pytest.raises(SparkfcmError, match=r"training data's labelled pairs are unrelated.*add"):
        train(RELATED + others)


def test_a_taggers_mistakes_do_not_pass_for_unrelated_pairs(train, toy_entity_model):
    rows = [
        document("Ada joined Acme with Bob .", TWO, [(0, "works_for", 1)], doc_id=str(n))
        for n in range(40)
    ]
    with pytest.raises(SparkfcmError, match="labelled pairs are unrelated"):
        train(rows, entities=toy_entity_model)


@pytest.mark.parametrize(
    ("kind", "dev", "message"),
    [
        ("relations", RELATED, "dev data's labelled pairs are unrelated"),
        ("relations", UNRELATED, "dev data has no example of a label"),
        ("entities", BARE_NAMES, "dev data's words are outside entities"),
        ("entities", [document("Ada joined Acme", [])], "dev data has no example of a label"),
    ],
    ids=range(4),
)
def test_dev_data_needs_positives_and_negatives(train, kind, dev, message):
    with pytest.raises(SparkfcmError, match=f"{message}.*leave --dev out"):
        train(TRAIN, kind, dev=dev)


def test_a_list_of_names_trains_no_entity_model(train):
    with pytest.raises(SparkfcmError, match=r"outside entities.*whole sentences"):
        train(BARE_NAMES, "entities")


def test_an_entity_model_gets_negatives_where_the_finder_is_always_right(train):
    model = train(TRAIN, "entities")
    assert model.manifest.training.examples >= 1.25 * 2 * len(TRAIN)


@pytest.mark.parametrize("kind", ["relations", "entities"])
@pytest.mark.parametrize("small", [0, 3])
def test_one_big_document_has_sentences_held_out(train, kind, small):
    model = train([joined(TRAIN), *toy_documents(small, seed=2)], kind)
    training = model.manifest.training
    assert training.dev_examples == pytest.approx(training.examples / 4, rel=0.1)
    assert training.refit
    assert training.dev_f1 == f1(model, TEST) == 1


def test_ranks_with_no_document_agree_to_hold_out_sentences(tmp_path):
    request, rows = tiny_request(tmp_path, epochs=8), table([joined(TRAIN)])
    model = train_on_threads(request, rows, tmp_path / "model", dev=None, ranks=3)
    assert model.manifest.training.dev_f1 == f1(model, TEST) == 1


@pytest.mark.parametrize("seed", range(2, 8))
def test_rare_positives_land_on_both_sides(train, seed):
    model = train(UNRELATED + toy_documents(4, seed=seed, patterns=[JOINED]))
    assert model.manifest.training.dev_f1 > 0


def test_too_little_to_hold_out_is_refused(train):
    with pytest.raises(SparkfcmError, match=r"too few.*label more sentences, or give --dev"):
        train([TRAIN[0], TRAIN[4]])


@pytest.mark.parametrize("count", [1, 100])
def test_one_documents_o_mentions_are_just_negatives(train, count):
    mentions = [(3 * at, 3 * at + 1, "O") for at in range(count)]
    stray = document("\n".join(["so quietly ."] * count), mentions, doc_id="stray")
    model = train([*TRAIN, stray], "entities")
    assert not model.manifest.listed_candidates
    assert f1(model, TEST, setting=FOUND) == 1


def test_o_mentions_throughout_list_the_candidates(train):
    rows = [document("Ada joined Acme", [*TWO, (1, 2, "O")], doc_id=str(n)) for n in range(40)]
    assert train(rows, "entities").manifest.listed_candidates


def test_one_document_does_not_decide_whether_pairs_are_listed(train):
    patterns = [JOINED, (*IGNORED[:3], (0, None, 1))]
    listed = toy_documents(seed=2, patterns=patterns, labelled_pairs="listed")
    assert train([*listed, TRAIN[4]]).manifest.labelled_pairs == "listed"
    assert train([*TRAIN, listed[1]]).manifest.labelled_pairs == "all"


@pytest.mark.parametrize(("loss", "slack"), [("softmax", 0.05), ("hinge", 0.15)])
@pytest.mark.parametrize("share", [0.1, 0.8])
def test_a_soft_label_is_learnt_as_its_probability(train, loss, slack, share):
    soft = [(0, "works_for", 1, share), (0, None, 1, 1 - share)]
    rows = [document("Eve met Bolt", TWO, soft, doc_id=str(n)) for n in range(400)]
    model = train(TRAIN + rows, loss=loss)
    [found] = extract(rows[:1], model, min_probability=0)["relations"]
    assert found["probability"] == pytest.approx(share, abs=slack)
    assert len(extract(rows[:1], model).get("relations", [])) == (share > 0.5)
    assert model.manifest.training.dev_f1 == 1
