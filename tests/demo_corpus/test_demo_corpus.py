import re
from collections import Counter

from sparkfcm.demo_corpus import UNSEEN, labelled_records

ARGUMENT_TYPES = {
    "works_for": ("PERSON", "ORG"),
    "founded": ("PERSON", "ORG"),
    "based_in": ("ORG", "PLACE"),
    "acquired": ("ORG", "ORG"),
    "born_in": ("PERSON", "PLACE"),
}
RECORDS = list(labelled_records())
NAMES = {(r["text"][m["start"] : m["end"]], m["type"]) for r in RECORDS for m in r["mentions"]}


def test_sentences_are_distinct_and_free_of_markup():
    texts = [record["text"] for record in RECORDS]
    assert len(set(texts)) == len(texts) >= 290
    assert [text for text in texts if re.search(r"[<>\[\]{}|]", text)] == []


def test_each_relation_joins_its_own_pair_of_the_right_types():
    for record in RECORDS:
        types = {mention["id"]: mention["type"] for mention in record["mentions"]}
        pairs = [(relation["subject"], relation["object"]) for relation in record["relations"]]
        assert len({frozenset(pair) for pair in pairs if len(set(pair)) == 2}) == len(pairs)
        for relation, pair in zip(record["relations"], pairs, strict=True):
            assert tuple(map(types.get, pair)) == ARGUMENT_TYPES[relation["label"]], record["text"]


def test_every_label_and_unrelated_pairs_are_common():
    labels = Counter(relation["label"] for record in RECORDS for relation in record["relations"])
    pairs = sum(len(r["mentions"]) * (len(r["mentions"]) - 1) // 2 for r in RECORDS)
    assert min(labels[label] for label in ARGUMENT_TYPES) >= 35
    assert labels.total() < 0.6 * pairs


def test_a_name_has_one_type():
    assert len(dict(NAMES)) == len(NAMES)


def test_unseen_texts_use_new_names():
    unseen = UNSEEN.read_text(encoding="utf-8")
    assert [name for name, _ in NAMES if re.search(rf"\b{re.escape(name)}\b", unseen)] == []
