import json
import subprocess
import sys
from importlib import import_module
from importlib.util import find_spec

import pyarrow as pa
import pytest
import spacy

from sparkfcm.errors import SparkfcmError
from sparkfcm.segmentation.rules import TokenizerRules, load_rules
from sparkfcm.segmentation.segmenter import Segmenter

AWKWARD = (
    "I can't, cannot (won't) pay US$5,000.50/day for 10km at 3pm; it's 20°C and/or 1990-95... "
    '"Calif.-based" Ph.D.s, e.g. [3H]thymidine, C++ :-) https://example.org/a-b?c=d, a@b.org 5*3'
)
FRENCH = "L'anti-héros d'aujourd'hui, va-t-il à Saint-Étienne ?"


@pytest.mark.parametrize("language", ["en", "de", "fr", "es", "it", "nl", "ru", "el", "tr", "hi"])
def test_tokens_are_spacys(language):
    examples = import_module(f"spacy.lang.{language}.examples").sentences
    texts = [*examples, AWKWARD, *([FRENCH] if language == "fr" else [])]
    stored = json.loads(json.dumps(vars(load_rules(f"blank:{language}"))))
    found = Segmenter(TokenizerRules(**stored)).segment(pa.array(texts))
    docs = map(spacy.blank(language).tokenizer, texts)
    assert found.words.to_pylist() == [[t.text for t in doc if not t.is_space] for doc in docs]


def test_contractions_split_in_capitals_too(read):
    assert read("WE DON'T KNOW ACME'S.") == ["WE DO N'T KNOW ACME 'S ."]


@pytest.mark.parametrize(
    ("language", "expected"),
    [
        ("de", ["Dr. Voss kam am 3. Oktober bzw. Montag.", "Er blieb bis 2019.", "Omar ging."]),
        ("fr", ["M. Abadie dit : « Partez. »", "Il resta."]),
        ("es", ["El Sr. Tell llegó.", "¿Quién es?", "¡Nadie!"]),
        ("hi", ["वह घर गया।", "वह सो गया।"]),
    ],
)
def test_sentences_of_other_languages(read, language, expected):
    found = read(" ".join(expected), Segmenter(load_rules(f"blank:{language}")))
    assert [s.replace(" ", "") for s in found] == [s.replace(" ", "") for s in expected]


def test_a_language_without_spaces_uses_its_own_tokenizer(read):
    chinese = Segmenter(load_rules("blank:zh"))
    assert read("<p>他来了。“我<b>走</b>。”好</p>", chinese) == [
        "他 来 了 。",
        "“ 我 走 。 ”",
        "好",
    ]


@pytest.mark.skipif(find_spec("sudachipy") is not None, reason="the tokenizer is installed")
def test_a_missing_tokenizer_is_named():
    with pytest.raises(SparkfcmError, match="SudachiPy"):
        load_rules("blank:ja")


def test_a_pipelines_own_rules_are_read_again_when_they_change(read, tmp_path, monkeypatch):
    monkeypatch.setenv("SPARKFCM_CACHE", str(tmp_path / "cache"))
    nlp, folder = spacy.blank("en"), tmp_path / "pipeline"
    nlp.to_disk(folder)
    assert "gimme" not in load_rules(str(folder)).exceptions
    nlp.tokenizer.add_special_case("gimme", [{"ORTH": "gim"}, {"ORTH": "me"}])
    nlp.to_disk(folder)
    assert read("gimme, now", Segmenter(load_rules(str(folder)))) == ["gim me , now"]


def test_cached_rules_need_neither_spacy_nor_torch(segmenter):
    program = """
import sys, pyarrow
from sparkfcm.segmentation.rules import load_rules
from sparkfcm.segmentation.segmenter import Segmenter
print(Segmenter(load_rules("blank:en")).segment(pyarrow.array(["It's"])).words.to_pylist())
print({"spacy", "torch"} & set(sys.modules))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.splitlines() == ["""[['It', "'s"]]""", "set()"]
