"""Lists and overlapping mentions give each row once."""

from itertools import cycle, product

import numpy as np
import pytest
from builders import corpus, document, random_documents
from hypothesis import given
from outcomes import extract, summary

from sparkfcm.features.list_items import find_list_items, in_different_items
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.formats.local import read_documents

TYPES = {"P": "PERSON", "O": "ORG", "L": "PLACE", "U": None}


def marked(text, relations=None):
    """A document in which each word such as P1 or O12 is a mention, typed by its letter."""
    words = enumerate(text.split())
    mentions = [(i, i + 1, TYPES[w[0]]) for i, w in words if w[0] in TYPES and w[1:].isdigit()]
    return document(text, mentions, relations)


def pairs_in(text):
    """The pairs that are formed, from the words and the types alone."""
    documents, words = corpus([marked(text)], layers=()), np.array(text.split())
    tokens, mentions = documents.tokens, documents.given_mentions
    blocks = pair_blocks(tokens, mentions, items=find_list_items(tokens, mentions))
    return {
        frozenset(pair)
        for pairs in blocks
        for pair in zip(words[pairs.first.head], words[pairs.second.head], strict=True)
    }


def listing(patterns, separator, count):
    return separator.join(p.format(n) for n, p in zip(range(count), cycle(patterns)))


@pytest.mark.parametrize("separator", [" , ", " ; ", " and ", " - ", " \u2022 ", " , and ", " "])
@pytest.mark.parametrize(
    "pattern",
    [
        "P{0} of O{0}",
        "P{0} ( O{0} )",
        "O{0} 's P{0}",
        "P{0} , O{0}",
        "P{0} - O{0}",
        "[ P{0} of O{0} ]",
        "Dr P{0} , chair of the O{0}",
        "U1{0} of U2{0}",
        "O1{0} bought O2{0}",
    ],
)
def test_only_the_mentions_of_one_item_pair(pattern, separator):
    for count in (3, 40):
        expected = set().union(*(pairs_in(pattern.format(n)) for n in range(count)))
        assert len(expected) == count
        assert pairs_in(f"Speakers : {listing([pattern], separator, count)} .") == expected


@pytest.mark.parametrize(
    "items",
    [
        ["P1 and P2 of O1", "P3 of O3 and O4", "P5 , P6 and P7 of O5"],
        ["P1 of O1", "O2 's P2", "P3 ( O3 )", "P4 from O4 in L4", "P5 of O5"],
        ["O1 makes L1 , L2 and L3", "O2 makes L4", "O3 makes L5 and L6"],
        ["P1 of O1 on the future of very small robots", "P2 of O2 on what else", "P3 of O3"],
        ["P1 of O1", "P2 of L2", "P3 of O3", "P4 of O4"],
    ],
)
def test_items_may_differ(items):
    assert pairs_in(" , ".join(items)) == set().union(*map(pairs_in, items))


def test_a_missed_mention_costs_only_its_neighbours():
    whole = f"Speakers : {listing(['P{0} of O{0}'], ' , ', 20)} ."
    for missed in ("P0", "O0", "P7", "O7", "P19", "O19"):
        pairs = pairs_in(whole.replace(f" {missed} ", " someone "))
        assert {frozenset({f"P{n}", f"O{n}"}) for n in range(20) if n != int(missed[1:])} <= pairs
        assert len(pairs) <= 21


@pytest.mark.parametrize(
    ("text", "ones", "others"),
    [
        ("P1 , P2 and P3 work for O1 and O2", "P1 P2 P3", "O1 O2"),
        ("O1 owns O2 , O3 , O4 and O5", "O1", "O2 O3 O4 O5"),
        ("O1 serves L1 , O2 , L2 and O3", "O1", "L1 O2 L2 O3"),
        ("P1 , P2 and P3 , O1 's founders", "P1 P2 P3", "O1"),
        ("P1 and P2 ( O1 and O2 )", "P1 P2", "O1 O2"),
        ("O1 , founded by P1 , bought O2 , founded by P2", "O1", "O2 P1"),
        ("P1 of O1 and P2 of O2 married", "P1", "P2 O1"),
        ("O9 hired P1 of O1 , P2 of O2 and P3 of O3", "O9", "P1 P2 P3"),
        ("P1 of O1 and P2 of O2 met P3 of O3 and P4 of O4", "P1 P2", "P3 P4"),
        (f"O1 : {listing(['P{0}'], ' , ', 30)} in L1", "O1 L1", "P0 P15 P29"),
    ],
)
def test_a_list_still_pairs_with_what_is_said_of_it(text, ones, others):
    assert set(map(frozenset, product(ones.split(), others.split()))) <= pairs_in(text)


def test_in_a_long_list_of_single_names_only_neighbours_pair():
    assert len(pairs_in(listing(["P{0}"], " , ", 1000))) == 999


@given(random_documents())
def test_a_list_stays_in_its_sentence(rows):
    documents = corpus(rows)
    mentions = documents.given_mentions
    items = find_list_items(documents.tokens, mentions)
    first, second = np.triu_indices(len(mentions), 1)
    apart = in_different_items(items, first, second)
    assert (mentions.sentence[first] == mentions.sentence[second])[apart].all()


def test_evaluate_names_a_relation_across_items(toy_relation_model):
    row = marked("P1 of O1 , P2 of O2", [(0, "works_for", 3)])
    assert summary(toy_relation_model, [row])["unreachable"]["across list items"] == 1


FIRST, LAST = ["Maria", "John", "Priya", "Ahmed", "Laura"], ["Smith", "Garcia", "Patel", "Novak"]
PEOPLE = [f"{first} {last}" for first, last in product(FIRST, LAST)]
STEMS, TRADES = ["Velmora", "Tarnwick", "Ostrel", "Brindle"], "Systems Labs Bank Energy Foods"
FIRMS = [f"{stem} {trade}" for stem, trade in product(STEMS, TRADES.split())]


def speakers(count, frame="Speakers: {}."):
    people = list(zip(PEOPLE * 5, FIRMS * 5, strict=True))[:count]
    return people, frame.format(", ".join(f"{person} of {firm}" for person, firm in people))


@pytest.mark.parametrize("count", [2, 6, 20, 100])
@pytest.mark.parametrize("frame", ["Speakers: {}.", "Ada Byron welcomed {}."])
def test_a_list_of_speakers_gives_a_row_each(demo_relation_model, demo_entity_model, count, frame):
    people, text = speakers(count, frame)
    documents = read_documents([text]).to_pylist()
    rows = extract(documents, demo_relation_model, demo_entity_model)["relations"]
    right = sum((row["subject_text"], row["object_text"]) in people for row in rows)
    assert right >= 0.95 * count
    assert len(rows) <= 1.5 * right


def test_a_sure_relation_reaches_every_item_of_a_list(demo_relation_model, demo_entity_model):
    text = "Corvane has acquired " + ", ".join(f"{firm} of Oslo" for firm in FIRMS[:6]) + "."
    documents = read_documents([text]).to_pylist()
    rows = extract(documents, demo_relation_model, demo_entity_model, min_probability=0)
    bought = [row["object_text"] for row in rows["relations"] if row["relation"] == "acquired"]
    assert set(FIRMS[:6]) <= set(bought)


@pytest.mark.parametrize("block", [1, 100])
def test_overlapping_mentions_give_their_best_row(toy_relation_model, monkeypatch, block):
    def rows(mentions):
        row = document("young Ada joined the Acme", mentions, heads=[1, 2, -1, 4, 2])
        found = extract([row], toy_relation_model, min_probability=0)["relations"]
        return [
            (row["probability"], row["subject_text"], row["object_text"])
            for row in found
            if {row["subject_text"][-3:], row["object_text"][-3:]} == {"Ada", "cme"}
        ]

    monkeypatch.setattr("sparkfcm.features.pairs.BLOCK_PAIRS", block)
    both = [(0, 2, "PLACE"), (1, 2, "PERSON"), (3, 5, "ORG"), (4, 5, "ORG")]
    [best] = rows(both)
    monkeypatch.setattr("sparkfcm.extraction.relations.with_the_same_heads", lambda *_: [])
    assert len(rows(both)) == 4
    assert best == max(rows(both), key=lambda row: row[0])
