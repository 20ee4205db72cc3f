import numpy as np
import pytest
from builders import PATTERNS, document, random_documents, toy_documents, train_tiny
from hypothesis import given, settings
from outcomes import extract, f1, summary, triples

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.evaluation.evaluator import FOUND
from sparkfcm.features.columns import emit
from sparkfcm.features.templates.table import PAIR_TEMPLATES, SPARSE, Template
from sparkfcm.models.recipe import MODELS
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel
from sparkfcm.training import local
from sparkfcm.training.distributed.collective import Supervisor

TRAIN, TEST = toy_documents(), toy_documents(60, seed=1)
JOINED, HIRED, _, MARRIED, IGNORED, _ = PATTERNS
TWO = [(0, 1, "PERSON"), (2, 3, "ORG")]


@pytest.fixture
def train(tmp_path):
    return lambda rows, *kind, **given: train_tiny(tmp_path, rows, *kind, **{"epochs": 8} | given)


@pytest.mark.parametrize(
    "given",
    [
        *({"model": name, "features": "paper"} for name in MODELS if name != "head-only"),
        *({"types": source} for source in ("given", "ner", "none")),
        {"fine_tune": True},
        {"loss": "hinge"},
        {"refit": False},
        {"l2": 1e-3},
    ],
    ids=str,
)
def test_each_relation_model_learns(train, given):
    assert f1(train(TRAIN, **given), TEST) == 1


@pytest.mark.parametrize(
    "given", [{}, {"factors": 0}, {"loss": "hinge"}, {"fine_tune": True}], ids=str
)
def test_each_entity_model_learns(train, given):
    model = train(TRAIN, "entities", **given)
    assert f1(model, TEST) == f1(model, TEST, setting=FOUND) == 1


def test_head_only_sees_the_heads_and_nothing_else(train):
    rows = [document(f"Ada {verb} Acme", TWO) for verb in ("joined", "ignored")]
    rows.append(document("Acme joined Ada", TWO))
    found = extract(rows, train(TRAIN, model="head-only"), min_probability=0)["relations"]
    assert found[0]["probability"] == found[1]["probability"] != found[2]["probability"]


def test_a_template_can_be_left_out(train):
    model = train(TRAIN, model="fcm", features="paper", without=["context", "on_path"])
    assert [template.name for template in model.recipe.templates] == ["heads", "in_between"]
    with pytest.raises(UsageError, match=r"--without contxt.*context"):
        train(TRAIN, without=["contxt"])
    with pytest.raises(UsageError, match="no templates"):
        train(TRAIN, model="head-only", without=["untyped_heads"])


def test_documents_without_a_parse_train_and_extract(train):
    bare = dict.fromkeys(["heads", "deps", "lemmas", "pos", "ner"])
    assert f1(train(toy_documents(**bare)), toy_documents(60, seed=1, **bare)) == 1


def test_a_new_template_needs_only_its_kernel_and_its_row(train):
    name = symbol("last word")

    @kernel
    def last_word(tokens, pairs, out):
        for p in range(len(pairs.first_mention)):
            token = pairs.first.sentence_end[p] - 1
            emit(out, p, token, name, tokens.word[token])

    rows = [
        document(f"Ada joined Acme{' ,' * 20} {word}", TWO, relations, doc_id=f"{word}{number}")
        for number in range(40)
        for word, relations in (("truly", [(0, "works_for", 1)]), ("not", []))
    ]
    assert f1(train(rows, features="paper"), rows) < 0.7
    PAIR_TEMPLATES.append(Template("last_word", last_word, SPARSE, "paper"))
    try:
        found = extract(rows[:2], train(rows, features="paper", epochs=30))["relations"]
    finally:
        PAIR_TEMPLATES.pop()
    assert [(row["doc_id"], row["evidence_word"]) for row in found] == [("truly0", "truly")]


def test_a_model_depends_on_the_seed_but_not_on_order_or_batching(train, monkeypatch):
    kinds = ("relations", "entities")
    first = [train(TRAIN, kind).id for kind in kinds]
    monkeypatch.setattr(local, "_DOCUMENTS_AT_ONCE", 50)
    assert [train(TRAIN[::-1], kind).id for kind in kinds] == first
    assert train(TRAIN, seed=1).files["weights"].name != train(TRAIN).files["weights"].name


class Recorder(Supervisor):
    def __init__(self, resume_from=None):
        self.resume_from, self.saved = resume_from, []

    def save_checkpoint(self, state):
        self.saved.append({name: array.copy() for name, array in state.items()})

    def load_checkpoint(self):
        return self.resume_from


@pytest.mark.parametrize("kind", ["relations", "entities"])
def test_resuming_from_any_checkpoint_gives_the_same_model(train, kind):
    def run(supervisor):
        return train(TRAIN[:60], kind, supervisor=supervisor, epochs=3, fine_tune=True)

    model = run(whole := Recorder())
    assert len(whole.saved) > 3  # so some are of the refit
    for done, checkpoint in enumerate(whole.saved, start=1):
        assert run(resumed := Recorder(checkpoint)).id == model.id
        assert len(resumed.saved) == len(whole.saved) - done


def test_a_symmetric_label_has_one_class(train):
    rows = toy_documents(patterns=[MARRIED, (*MARRIED[:3], (1, "spouse", 0)), IGNORED])
    model = train(rows, symmetric=["spouse"])
    assert (model.classes.names, f1(model, rows)) == ((None, "spouse"), 1)
    assert extract(rows[:1], model)["relations"][0]["symmetric"]
    with pytest.raises(SparkfcmError, match="--symmetric spose: the labels are spouse"):
        train(rows, symmetric=["spose"])


def test_max_between_limits_training_extraction_and_recall(train):
    mentions, relations = [*TWO, (4, 5, "ORG")], [(0, "works_for", 1), (0, "works_for", 2)]
    row = document("Ada joined Acme and Bolt", mentions, relations)
    model = train([*TRAIN, row], max_between=0)
    assert model.manifest.training.examples == len(TRAIN) + 2
    assert len(triples([row], model, min_probability=0)) == 2
    assert summary(model, [row])["unreachable"]["beyond a limit"] == 1


def test_of_several_labels_on_a_pair_the_heaviest_is_output(train):
    relations = [(0, "works_for", 1, 1.0), (0, "founded", 1, 3.0)]
    rows = [document("Ada joined Acme", TWO, relations, doc_id=str(n)) for n in range(800)]
    rows += toy_documents(patterns=[IGNORED])
    [found] = extract(rows[:1], train(rows), min_probability=0)["relations"]
    assert found["relation"] == "founded"
    assert found["probability"] > 0.9  # of being one of the pair's labels


def test_a_rare_label_is_learnt(train):
    rare = toy_documents(4, seed=2, patterns=[MARRIED])
    model = train([*toy_documents(patterns=[JOINED, HIRED, IGNORED]), *rare])
    assert f1(model, toy_documents(10, seed=3, patterns=[MARRIED])) == 1


def test_one_pair_in_a_hundred_is_enough(train):
    patterns = [JOINED] + [IGNORED] * 99
    model = train(toy_documents(1000, patterns=patterns))
    assert f1(model, toy_documents(500, seed=1, patterns=patterns)) == 1


def test_a_dev_label_that_training_never_saw_is_a_miss(train):
    dev = toy_documents(20, seed=1, patterns=[JOINED, (*IGNORED[:3], (0, "snubbed", 1))])
    dev += toy_documents(10, seed=2, patterns=[IGNORED])
    model = train(TRAIN, dev=dev)
    assert "snubbed" not in model.classes.labels
    assert model.manifest.training.examples == len(TRAIN)
    assert model.manifest.training.dev_f1 == f1(model, dev) == pytest.approx(2 / 3)


def test_dev_data_without_labels_is_refused(train):
    with pytest.raises(SparkfcmError, match="dev"):
        train(TRAIN, dev=[document("Ada joined Acme", TWO)])


def test_unlisted_pairs_are_never_negatives(train):
    unlisted = toy_documents(600, seed=2, patterns=[(*JOINED[:3], None)], labelled_pairs="listed")
    assert train(TRAIN + unlisted).files["weights"].name == train(TRAIN).files["weights"].name


@pytest.mark.parametrize("kind", [None, "NEVER SEEN"])
def test_a_missing_or_unseen_type_backs_off(toy_relation_model, kind):
    mentions = [(0, 1, kind), (2, 3, kind)]
    rows = [document(f"Ada {verb} Acme last week .", mentions) for verb in ("joined", "ignored")]
    # Enough known types that the few others are no mismatch.
    rows += [document("Acme", [(0, 1, "ORG")], doc_id=f"known-{i}") for i in range(20)]
    assert triples(rows, toy_relation_model) == [("Ada", "works_for", "Acme")]


def test_relations_can_learn_from_an_entity_model(train, toy_entity_model):
    for types, setting in (("given", FOUND), ("entities", "given mentions")):
        model = train(TRAIN, entities=toy_entity_model, types=types)
        assert model.manifest.entity_model == toy_entity_model.id
        assert f1(model, TEST, toy_entity_model, setting) == 1


def test_the_unseen_protocol_drops_ambiguous_and_seen_strings(train):
    ambiguous = document("Ada met Zed", [(0, 1, "PLACE")], doc_id="ambiguous")
    nouns = [document("Ada met Zed", [(0, 1, "PERSON")], doc_id=str(n)) for n in range(50)]
    model = train([*TRAIN, *nouns, ambiguous], "entities", unseen=True, features="paper")
    adas = sum(row["words"].count("Ada") for row in TRAIN)
    assert model.manifest.training.examples == 2 * len(TRAIN) - adas + len(nouns) + 1
    scores = summary(model, [document("Gil joined ACME with Zed near Ys", TWO)])
    assert (scores["candidates"], scores["micro"]["gold"]) == (2, 1)  # Gil and Ys


@pytest.mark.parametrize(
    ("kind", "row"),
    [
        ("relations", document("Ada joined Acme", TWO)),
        ("relations", document("Ada joined Acme", TWO, [])),
        ("relations", document("Ada left\nAcme", TWO, [(0, "left", 1)])),
        ("relations", document("", [], [])),
        ("entities", document("Ada joined Acme")),
        ("entities", document("Ada joined Acme", [(0, 1, None), (2, 3, "O")])),
        ("entities", document("", [])),
    ],
)
def test_no_labels_is_one_clear_message(train, kind, row):
    with pytest.raises(SparkfcmError, match="there are no labels to train on"):
        train([row], kind)


@pytest.mark.parametrize(
    "given", [{"rate": 1e30}, {"l2": 1e3}, {"rate": 1e38, "loss": "hinge"}], ids=str
)
def test_diverging_weights_give_advice_and_no_model(train, tmp_path, given):
    with pytest.raises(SparkfcmError, match=r"diverged.*lower the rates"):
        train(TRAIN, **given)
    assert not list(tmp_path.glob("*/model"))


@settings(max_examples=15)
@given(random_documents())
def test_any_documents_train_and_extract(tmp_path_factory, rows):
    folder, rows = tmp_path_factory.mktemp("any"), [*rows, *TRAIN[:24]]
    entities = train_tiny(folder, rows, "entities", epochs=2, fine_tune=True)
    relations = train_tiny(folder, rows, epochs=2, fine_tune=True)
    raw = [row | {"mentions": None} for row in rows]
    found = extract(rows + raw, relations, entities, min_probability=0)["relations"]
    assert np.all([0 <= row["probability"] <= 1 for row in found])
    assert summary(relations, rows, entities, FOUND)["micro"]["gold"] > 0
