import pytest
from builders import ALL_LAYERS, batch, document, random_documents
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkfcm.documents import schema
from sparkfcm.documents.validation import accept, sift
from sparkfcm.errors import DocumentError
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.tally import Tally

SOUND = document("Ada joined Acme\nShe left", [(0, 1, "PERSON"), (2, 3, "ORG")], [])
ADA, ACME = SOUND["mentions"]
LONG = schema.MAX_TOKENS_PER_SENTENCE + 1


def mention(start=0, end=3, token_start=0, token_end=1, head=0):
    return {"mentions": [("m", start, end, token_start, token_end, head, None, None, None, None)]}


DAMAGE = {
    "no text": ({"text": None}, "no text"),
    "no words": ({"words": None}, "no words"),
    "long text": ({"text": "a" * (schema.MAX_CHARACTERS + 1)}, "longer than"),
    "missing layer": ({"pos": None}, "lacks the layer 'pos'"),
    "ragged layer": ({"deps": ["dep"]}, "'deps' does not have one value per token"),
    "cycle": ({"heads": [1, 2, 0, 4, -1]}, "cycle"),
    "own head": ({"heads": [0, -1, 1, 4, -1]}, "cycle"),
    "head in another sentence": ({"heads": [1, -1, 1, 1, -1]}, "outside their sentence"),
    "null head": ({"heads": [None, -1, 1, 4, -1]}, "outside their sentence"),
    "token past the text": ({"token_ends": [3, 10, 15, 19, 99]}, "token lies outside"),
    "tokens backwards": ({"token_starts": [0, 4, 0, 16, 20]}, "out of order"),
    "uncovered tokens": ({"sentences": [(0, 15, 0, 3)]}, "do not cover"),
    "sentences backwards": ({"sentences": [(0, 1, 0, n) for n in (3, 2, 5)]}, "do not cover"),
    "sentence past the text": ({"sentences": [(0, 99, 0, 5)]}, "sentence lies outside"),
    "mention past the text": (mention(end=99), "mention lies outside"),
    "mention past the tokens": (mention(token_end=6), "lie outside"),
    "head outside its mention": (mention(head=1), "lie outside"),
    "unsorted mentions": ({"mentions": [ACME, ADA]}, "order"),
    "crowded sentence": (
        {"mentions": [(str(n), *ADA[1:]) for n in range(schema.MAX_MENTIONS_PER_SENTENCE + 1)]},
        "more than .* mentions",
    ),
    "long sentence": (
        {name: ["a"] * LONG for name in ("words", "lemmas", "pos", "deps", "ner")}
        | {name: [0] * LONG for name in ("token_starts", "token_ends")}
        | {"heads": [-1] * LONG, "sentences": [(0, 1, 0, LONG)]},
        "more than .* tokens",
    ),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_damage_is_named_and_spares_the_other_documents(name):
    changes, reason = DAMAGE[name]
    documents = batch([SOUND, SOUND | changes | {"doc_id": "bad"}, SOUND])
    with pytest.raises(DocumentError, match=f"'bad'.*{reason}"):
        accept(documents, ALL_LAYERS)
    corpus, [(rejected, _)] = sift(documents, ALL_LAYERS)
    assert (len(corpus), rejected["doc_id"].to_pylist()) == (2, ["bad"])


def test_a_layer_that_is_not_read_may_be_missing():
    assert len(accept(batch([SOUND | {"heads": None}]), ["pos"])) == 1


def damaged(draw, value):
    """`value` with one part, however deep, dropped, repeated, nulled or out of range."""
    if isinstance(value, list | tuple) and value and draw(st.integers(0, 4)):
        at = draw(st.integers(0, len(value) - 1))
        return type(value)([*value[:at], damaged(draw, value[at]), *value[at + 1 :]])
    if isinstance(value, int):
        return draw(st.integers(-3, 12) | st.sampled_from([None, 2**31 - 1, -(2**31)]))
    if isinstance(value, list | str):
        return draw(st.sampled_from([None, value[1:], value * 2, value[::-1]]))
    return None


@settings(max_examples=200)
@given(random_documents(), st.data())
def test_random_damage_never_crashes_extraction(toy_relation_model, toy_entity_model, rows, data):
    row, rows = data.draw(st.sampled_from(rows)), [*rows, SOUND]
    for name in ("token_starts", "token_ends"):
        row[name] = row[name].tolist()
    columns = ["text", "words", "token_starts", "token_ends", "heads", "ner", "sentences"]
    for name in data.draw(
        st.lists(st.sampled_from([*columns, "mentions"]), min_size=1, max_size=2)
    ):
        row[name] = damaged(data.draw, row[name])
    tally = Tally()
    # The random dependency labels are not those that the toy models know.
    extractor = Extractor(
        Setup(toy_relation_model, toy_entity_model, ExtractOptions(any_parse=True))
    )
    output = list(extractor.extract(batch(rows), tally))
    rejected = [d for name, part in output if name == "rejected" for d in part["doc_id"]]
    assert len(rejected) == len(rows) - tally.counts["documents"] <= 1
    for _, part in output:
        part.validate(full=True)
