from itertools import product

import pytest
from builders import NAMES, batch, document, train_tiny

from sparkfcm.errors import UsageError
from sparkfcm.extraction import compatibility
from sparkfcm.extraction.assertion import kinds_that_count
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.models.model import RelationModel
from sparkfcm.tally import Tally

# The words between a person and a thing of some type, and their relation.
WORDINGS = [
    ("joined", "ORG", "works_for"),
    ("never entered", "PLACE", "shuns"),
    ("ruled out", "PERSON", "rules_out"),
    ("ignored", "ORG", None),
]


def sentence(between, kind, label=None, person="Ada", number=0):
    text, last = f"{person} {between} {NAMES[kind][number]} .", len(between.split()) + 1
    mentions, relations = [(0, 1, "PERSON"), (last, last + 1, kind)], [(0, label, 1)] * bool(label)
    return document(text, mentions, relations, doc_id=text)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    cases = product(WORDINGS, NAMES["PERSON"], range(6))
    rows = [sentence(*wording, person, number) for wording, person, number in cases]
    return train_tiny(tmp_path_factory.mktemp("assertion"), rows, epochs=5)


def judged(model, between, kind, **options):
    extractor = Extractor(Setup(model, None, ExtractOptions(min_probability=0, **options)))
    [row] = dict(extractor.extract(batch([sentence(between, kind)]), Tally()))[
        "relations"
    ].to_pylist()
    return row["relation"], row["assertion"], row["assertion_cue"]


def changed(model, **fields):
    return RelationModel(model.manifest.replace(**fields), model.arrays, model.files["vectors"])


def test_rows_have_their_assertion_and_its_cue(model):
    assert judged(model, "joined", "ORG") == ("works_for", "asserted", None)
    assert judged(model, "has NOT joined", "ORG") == ("works_for", "negated", "not")
    assert judged(model, "may have joined", "ORG") == ("works_for", "hedged", "may")


def test_a_label_is_exempt_from_the_kind_of_cue_that_its_examples_have(model):
    assert model.manifest.assertions == {
        "works_for": {"asserted": 36},
        "shuns": {"negated": 36},
        "rules_out": {"opposed": 36},
    }
    assert judged(model, "never entered", "PLACE") == ("shuns", "asserted", None)
    assert judged(model, "perhaps never entered", "PLACE") == ("shuns", "hedged", "perhaps")
    assert judged(model, "ruled out", "PERSON") == ("rules_out", "asserted", None)
    assert judged(model, "never ruled out", "PERSON") == ("rules_out", "negated", "never")


def test_a_few_examples_exempt_a_label_only_from_words_like_prevents():
    assert kinds_that_count({"asserted": 6, "hedged": 2, "negated": 2}) == [True, True, True]
    assert kinds_that_count({"asserted": 9, "opposed": 1}) == [True, True, False]
    assert kinds_that_count({"asserted": 4, "hedged": 6}) == [False, True, True]


def test_a_user_exempts_a_label_of_a_model_that_has_no_counts(model, tmp_path):
    old, cues = changed(model, assertions={}), tmp_path / "cues.txt"
    assert judged(old, "never entered", "PLACE")[1] == "negated"
    cues.write_text("[exempt]\nshuns")
    assert judged(old, "never entered", "PLACE", cues=cues)[1] == "asserted"
    cues.write_text("[exempt]\nshun")
    with pytest.raises(UsageError, match="no relation 'shun'"):
        judged(old, "never entered", "PLACE", cues=cues)


def test_a_users_cues_add_to_the_english_ones_and_overrule_them(model, tmp_path):
    (cues := tmp_path / "cues.txt").write_text("[negated]\nNearly, ain't\n[ignored]\nmay")
    expected = {"nearly": "negated", "ai n’t": "negated", "not": "negated", "may": "asserted"}  # noqa: RUF001
    for cue, assertion in expected.items():
        assert judged(model, f"{cue} joined", "ORG", cues=str(cues))[1] == assertion


def test_options_hold_a_files_cues_so_that_an_edit_outdates_a_batch(tmp_path):
    def options(text):
        (tmp_path / "cues.txt").write_text(text)
        return ExtractOptions(cues=tmp_path / "cues.txt")

    first = options("[negated]\nnie, nicht")
    assert first == options("[negated] # the same\nnicht\nnie") == ExtractOptions(**dict(first))
    assert first != options("[negated]\nnie")


def test_a_language_without_cues_is_announced_and_gets_no_english_ones(model, tmp_path, caplog):
    compatibility._warn_of_no_cues.cache_clear()
    german, cues = changed(model, annotators=["de_core_news_md"]), tmp_path / "cues.txt"
    cues.write_text("[negated]\nnicht")
    assert judged(german, "joined nicht", "ORG", cues=cues)[1:] == ("negated", "nicht")
    assert not caplog.text
    assert judged(german, "never joined", "ORG")[1] == "asserted"
    assert "no built-in cues for the model's language, 'de'" in caplog.text
