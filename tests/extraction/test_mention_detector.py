from itertools import combinations, product

import numpy as np
from builders import NAMES, corpus, document, random_documents, train_tiny
from hypothesis import given
from hypothesis import strategies as st
from outcomes import extract

from sparkfcm.extraction.overlaps import resolve_overlaps


def found(model, row):
    entities = extract([row], entities=model)["entities"]
    return [(entity["mention_text"], entity["entity_class"]) for entity in entities]


def test_nested_mentions_are_found_if_training_had_them(tmp_path):
    rows = [
        document(
            f"{name} left Bank of {place} .",
            [(0, 1, "PERSON"), (2, 5, "ORG"), (4, 5, "PLACE")],
            doc_id=f"{name} {place} {copy}",
        )
        for name, place, copy in product(NAMES["PERSON"], NAMES["PLACE"], range(3))
    ]
    model = train_tiny(tmp_path, rows, "entities", epochs=8)
    expected = [("Ada", "PERSON"), ("Bank of Oslo", "ORG"), ("Oslo", "PLACE")]
    assert found(model, document("Ada left Bank of Oslo .")) == expected


def test_a_name_in_a_new_place_is_still_a_candidate(toy_entity_model):
    row = document("so , Ada , joined Acme", ner=["O", "O", "B-PERSON", "O", "O", "B-ORG"])
    assert found(toy_entity_model, row) == [("Ada", "PERSON"), ("Acme", "ORG")]


@given(random_documents(), st.booleans())
def test_a_span_is_kept_unless_it_clashes_with_a_better_one(rows, nests):
    documents = corpus(rows)
    spans = documents.given_mentions.spans
    tokens = [set(range(start, end)) for start, end in zip(spans.start, spans.end, strict=True)]
    order = np.random.default_rng(0).permutation(len(tokens))
    kept = resolve_overlaps(spans, order, nests=nests)

    expected = [True] * len(tokens)
    for better, worse in combinations(order, 2):
        one, other = tokens[better], tokens[worse]
        if expected[better] and one & other and not (nests and (one <= other or other <= one)):
            expected[worse] = False
    assert kept.tolist() == expected
