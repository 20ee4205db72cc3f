import pytest
from builders import ALL_LAYERS, corpus, document, toy_documents, train_tiny

from sparkfcm.errors import SparkfcmError
from sparkfcm.features.examples import describe_arguments
from sparkfcm.features.mention_types import LAYERS_OF_SOURCE, MentionTypes, read_lexicon
from sparkfcm.primitives.hashing import symbol

ROW = document(
    "Ada Bob banks Acme zzz",
    [(0, 1, "A"), (1, 2, "B"), (2, 3, "A"), (3, 4, None), (4, 5, "B")],
    lemmas=["ada", "bob", "bank", "acme", "zzz"],
    ner=["B-PER", "I-PER", "O", "B-ORG", "O"],
)


@pytest.fixture
def lexicons(tmp_path):
    (tmp_path / "data.noun").write_text(
        "  1 A licence.\n001 18 n 01 ada 0 000 | one\n002 14 n 01 bank 0 000 | two\n"
    )
    (tmp_path / "index.noun").write_text(
        "  1 A licence.\nacme n 1 0 1 0 002\nada n 1 0 1 0 001\n"
        "bank n 2 1 @ 2 0 002 001\nbob n 2 0 2 0 001 002\n"
    )
    (tmp_path / "paths").write_text(
        "0000010\tAda\t9\n0000011\tbob\t5\n110\tbank\t4\n110\tAcme\t3\n"
    )
    return {"wordnet": tmp_path, "brown": tmp_path / "paths"}


def types_of(types, layers=ALL_LAYERS):
    documents = corpus([ROW], layers)
    return types.of(describe_arguments(documents, documents.given_mentions)).tolist()


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("given", ["A", "B", "A", "", "B"]),
        ("ner", ["PER", "PER", "", "ORG", ""]),
        ("wordnet", ["supersense 18"] * 2 + ["supersense 14"] * 2 + [""]),
        ("brown", ["00000", "00000", "", "110", ""]),
        ("none", [""] * 5),
    ],
)
def test_a_model_carries_its_source_of_types(source, expected, lexicons, tmp_path):
    settings = {"types": source, "lexicon": lexicons.get(source), "epochs": 1}
    model = train_tiny(tmp_path, toy_documents(30), model="fcm", features="paper", **settings)
    assert types_of(model.mention_types, model.recipe.layers) == list(map(symbol, expected))


@pytest.mark.parametrize("source", ["wordnet", "brown"])
def test_types_do_not_depend_on_undeclared_layers(source, lexicons):
    types = MentionTypes(source, read_lexicon(source, lexicons[source]))
    assert types_of(types, LAYERS_OF_SOURCE.get(source, ())) == types_of(types)


def test_the_wrong_kind_of_lexicon_is_named(lexicons):
    with pytest.raises(SparkfcmError, match="paths as a WordNet 3 folder"):
        read_lexicon("wordnet", lexicons["brown"])
    with pytest.raises(SparkfcmError, match="not a path of bits"):
        read_lexicon("brown", lexicons["wordnet"] / "index.noun")
