"""Pairs across sentences, and learning from the facts of whole documents."""

import random
from collections import Counter

import pytest
from builders import NAMES, corpus, document, folder_of, table, toy_documents, train_tiny

import sparkfcm
from sparkfcm.documents.raw_document import Fact
from sparkfcm.evaluation.evaluator import FOUND, GIVEN, Evaluator
from sparkfcm.evaluation.report import render_report
from sparkfcm.extraction.identity.resolution import identified
from sparkfcm.extraction.relations import WindowPairs
from sparkfcm.features.facts import GoldFacts
from sparkfcm.models.recipe import make_recipe
from sparkfcm.models.summary import training_summary

KINDS = {name: kind for kind, names in NAMES.items() for name in names}


def marked(text, relations=None, **fields):
    """Every name is a mention."""
    words = text.split()
    mentions = [(i, i + 1, KINDS[word]) for i, word in enumerate(words) if word in KINDS]
    return document(text, mentions, relations, **fields)


def pairs_of(texts, **settings):
    docs = corpus(map(marked, texts))
    pairing = WindowPairs(make_recipe("relations", **settings))
    blocks = pairing(docs, identified(docs, docs.given_mentions))
    return [pair for b in blocks for pair in zip(b.first_mention, b.second_mention, strict=True)]


def test_a_window_ends_with_its_document():
    texts = ["Ada joined Acme\nso quietly\nBob entered\nCy entered", "Dee entered"]
    assert pairs_of(texts) == pairs_of(texts, window=0) == [(0, 1)]
    assert pairs_of(texts, window=1) == [(0, 1), (2, 3)]
    assert pairs_of(texts, window=2) == [(0, 1), (0, 2), (1, 2), (2, 3)]


def test_a_model_of_facts_crosses_sentences_only_where_entities_come_nearest():
    text = "Ada joined Acme\nAda entered\nBob entered\nBob entered"
    assert pairs_of([text], window=2, from_facts=True) == [(0, 1), (1, 3), (2, 3)]


def test_pairs_grow_linearly_with_a_document():
    assert len(pairs_of(["Ada entered\n" * 3_000], window=2)) == 2 * 3_000 - 3


def test_a_facts_end_is_an_id_or_a_name():
    facts = [("ADA", "r", "Q1"), ("Q1", "r", "Oslo"), ("Ada", "r", "Nobody")]
    row = marked("Ada joined Acme\nso\nOslo", facts=[Fact(*fact) for fact in facts])
    row["mentions"][1] = (*row["mentions"][1][:-1], "Q1")
    docs = corpus([row])
    gold = GoldFacts(docs, identified(docs, docs.given_mentions))
    assert (gold.subject.tolist(), gold.object.tolist()) == ([0, 1, 0], [1, 2, -1])
    assert gold.distances()[:2].tolist() == [0, 2]


def two_sentences(count, seed):
    draw = random.Random(seed)
    for number in range(count):
        person, firm = draw.choice(NAMES["PERSON"]), draw.choice(NAMES["ORG"])
        verb = draw.choice(["hired", "ignored"])
        relations = [(0, "works_for", 1)] * (verb == "hired")
        yield marked(f"{person} entered .\n{firm} {verb} .", relations, doc_id=f"{seed}-{number}")


@pytest.mark.parametrize(("kind", "settings"), [("extractor", {}), ("relations", {"window": 1})])
def test_relations_across_sentences_are_learnt_and_explained(tmp_path, kind, settings):
    model = train_tiny(tmp_path, two_sentences(200, 0), kind, epochs=4, **settings)
    rows = list(two_sentences(40, 1))
    rows.append(marked("Ada entered .\nso .\nAcme hired .", [(0, "works_for", 1)]))
    scores = sparkfcm.evaluate(folder_of(model), table(rows))
    assert scores["micro"]["output"] == scores["micro"]["right"] == scores["micro"]["gold"] - 1
    assert scores["unreachable"]["across sentences"] == 1
    text = "Ada entered .\nAcme hired ."
    [explanation] = sparkfcm.load(folder_of(model)).explain(table([marked(text)]))
    assert explanation.row["sentence_text"] == text
    assert explanation.words == text.split()


def test_labels_within_sentences_give_no_window(tmp_path):
    model = train_tiny(tmp_path, toy_documents(), "extractor", epochs=1)
    assert training_summary(model.manifest)["window"] == 0
    assert not model.relations.recipe.reads_documents


def with_facts(count, seed):
    """One sentence states a fact. Another has the same two names, and states nothing."""
    draw = random.Random(seed)
    for number in range(count):
        (person, other), firm = draw.sample(NAMES["PERSON"], 2), draw.choice(NAMES["ORG"])
        joined = number % 4 > 0
        lines = [f"{person} ignored {firm} .", f"{other} ignored {firm} ."] * draw.randint(1, 2)
        lines.append(f"{person} {'joined' if joined else 'ignored'} {firm} .")
        draw.shuffle(lines)
        facts = [Fact(person.upper(), "works_for", firm)] * joined
        yield marked("\n".join(lines), doc_id=f"{seed}-{number}", facts=facts)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return train_tiny(tmp_path_factory.mktemp("facts"), with_facts(200, 0), "extractor", epochs=6)


def test_facts_teach_which_sentence_states_them(model):
    summary = training_summary(model.manifest)
    assert summary["facts"]["f1"] > 0.95
    assert summary["threshold"] == summary["fact_threshold"]
    rows = sparkfcm.load(folder_of(model), min_probability=0).relations(table(with_facts(40, 1)))
    best = {row["doc_id"]: row for row in rows.sort_by("probability").to_pylist()}
    stated = [row for row in best.values() if row["probability"] > summary["fact_threshold"]]
    assert len(stated) == 30
    assert all("joined" in row["sentence_text"] for row in stated)


def test_evaluate_counts_the_distinct_asserted_facts_of_the_rows(model):
    fact = Fact("Ada", "works_for", "Acme")
    documents = table(
        [
            *with_facts(20, 2),
            marked("Ada joined Acme .\nAda joined Acme .", facts=[fact]),
            marked("Ada never joined Acme .", facts=[fact]),
            marked("Bob joined Acme .", facts=[fact]),
            marked("Ada entered .\nso .\nAcme entered .", facts=[fact]),
        ]
    )
    rows = sparkfcm.load(folder_of(model)).relations(documents).to_pylist()
    least = model.relations.manifest.fact_threshold
    facts = {
        (row["doc_id"], row["subject_entity"], row["relation"], row["object_entity"])
        for row in rows
        if row["assertion"] == "asserted" and row["probability"] > least
    }
    evaluator = Evaluator(model, keep=5)
    counts = evaluator.count(documents.to_batches())
    scores = evaluator.summarize(counts)
    assert [scores["micro"][name] for name in ("right", "output", "gold")] == [16, len(facts), 19]
    assert +Counter(scores["unreachable"]) == {"missing a mention": 1, "across sentences": 1}
    assert scores["scored_by_facts"] == 24
    assert scores["end_to_end"]["micro"]["right"] == 16
    assert evaluator.mistakes[GIVEN]
    assert evaluator.mistakes[FOUND]
    assert "Bob" in render_report(evaluator.model, counts, evaluator.mistakes, name="m", data="d")


def test_the_rows_do_not_depend_on_the_facts(model):
    predictor, rows = sparkfcm.load(folder_of(model)), list(with_facts(20, 3))
    unlabelled = [row | {"facts": None, "labelled_pairs": None} for row in rows]
    assert predictor.relations(table(rows)) == predictor.relations(table(unlabelled))


def test_only_listed_facts_are_judged_where_the_list_is_incomplete(model):
    text, facts = "Ada joined Acme .\nBob joined Bolt .", [Fact("Ada", "works_for", "Acme")]
    documents = table([marked(text, facts=facts, labelled_pairs="listed")])
    assert sparkfcm.evaluate(folder_of(model), documents)["micro"]["precision"] == 1


def test_documents_with_little_in_them_give_no_rows(model):
    predictor = sparkfcm.load(folder_of(model))
    for rows in ([marked("so quietly", facts=[])], [marked("Ada", facts=[Fact("a", "b", "c")])]):
        assert not len(predictor.relations(table(rows)))
        assert sparkfcm.evaluate(folder_of(model), table(rows))["micro"]["output"] == 0
