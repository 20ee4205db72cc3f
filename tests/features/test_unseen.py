from builders import corpus, document

from sparkfcm.features.unseen import noun_candidates

TEXT, MENTIONS = "Ada Byron saw one Cat", [(0, 2, "PERSON")]
UNIVERSAL = document(TEXT, MENTIONS)
PENN = document(TEXT, MENTIONS, tags={"xpos": ["NNP", "NNP", "VBD", "NN", "FW"]})


def candidates(*rows):
    found = noun_candidates(corpus(rows))
    spans = zip(found.start, found.end, found.types.to_pylist(), strict=True)
    return [(TEXT[start:end], kind) for start, end, kind in spans]


def test_candidates_are_the_entities_and_every_other_noun():
    assert candidates(UNIVERSAL) == [("Ada Byron", "PERSON"), ("Cat", "O")]
    assert candidates(PENN) == [("Ada Byron", "PERSON"), ("one", "O")]


def test_candidates_do_not_depend_on_the_rest_of_the_batch():
    assert candidates(PENN, UNIVERSAL) == candidates(PENN) + candidates(UNIVERSAL)
