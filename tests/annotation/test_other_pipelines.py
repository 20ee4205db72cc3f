"""Pipelines that users put together, from the default one's components."""

import pytest
import spacy
from spacy.language import Language
from spacy.tokens import Doc

from sparkfcm.annotation import pipeline
from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.segmentation import cutters
from sparkfcm.segmentation.rules import TokenizerRules

TEXT = "The drug Zorbex was sold by Ada Byron in Paris."
OWN_TOKENIZER = TokenizerRules("ja", pipeline="by characters")


@pytest.fixture(scope="module")
def english():
    return spacy.load(DEFAULT_PIPELINE)


@pytest.fixture
def nlp(english, monkeypatch):
    """A pipeline to change, which ingest then takes for its annotator."""
    names, tokenizer = english.pipe_names, english.tokenizer
    monkeypatch.setattr(pipeline, "load_spacy", lambda name: english)
    monkeypatch.setattr(pipeline, "_loaded", pipeline.Pipeline)
    yield english
    english.tokenizer = tokenizer
    for name in set(english.pipe_names) - set(names):
        english.remove_pipe(name)


def annotated(document, **settings):
    return read_documents([document], IngestOptions(**settings)).to_pylist()[0]


def test_a_ruler_before_the_recognizer_loses_no_entity(nlp):
    nlp.add_pipe("entity_ruler", before="ner").add_patterns(
        [{"label": "DRUG", "pattern": "Zorbex"}]
    )
    tags = [tag for tag in annotated(TEXT)["ner"] if tag != "O"]
    assert tags == ["B-DRUG", "B-PERSON", "I-PERSON", "B-GPE"]
    assert annotated(TEXT, ner=False)["ner"] is None


@pytest.mark.parametrize("component", ["merge_entities", "merge_noun_chunks"])
def test_components_that_merge_tokens_are_left_out(nlp, component):
    plain = annotated(TEXT)
    nlp.add_pipe(component)
    assert annotated(TEXT) == plain


@Language.component("merge_first_two")
def merge_first_two(doc):
    with doc.retokenize() as retokenizer:
        retokenizer.merge(doc[:2])
    return doc


def test_a_component_that_merges_tokens_undeclared_is_named(nlp):
    nlp.add_pipe("merge_first_two")
    with pytest.raises(SparkfcmError, match=r"'merge_first_two'.*retokenizes=True"):
        annotated(TEXT)


def use_dictionary_tokenizer(nlp):
    """Like the Japanese one, it gives the lemmas and refuses a long text. A character is a word."""

    def tokenize(text):
        if len(text.encode()) > 49_149:
            raise ValueError("input is too long")
        lemmas = [{"来": "来る"}.get(word, word) for word in text]
        return Doc(nlp.vocab, words=list(text), spaces=[False] * len(text), lemmas=lemmas)

    nlp.tokenizer = tokenize


def test_a_dictionary_tokenizers_lemmas_are_kept(nlp, monkeypatch):
    monkeypatch.setattr(cutters, "load_tokenizer_only", lambda name: nlp)
    use_dictionary_tokenizer(nlp)
    with nlp.select_pipes(enable=["tok2vec", "parser"]):
        assert annotated("彼が来た。", rules=OWN_TOKENIZER)["lemmas"] == [
            "彼",
            "が",
            "来る",
            "た",
            "。",
        ]
        given = {"text": "彼が来た。", "tokens": [[0, 2], [2, 3], [3, 5]]}
        assert annotated(given)["lemmas"] == ["彼が", "来る", "た。"]
        assert annotated("")["lemmas"] == []


@pytest.mark.parametrize(
    "text", ["彼が来た。" * 4_000, "彼" * 20_001], ids=["sentences", "one run"]
)
def test_a_dictionary_tokenizer_gets_a_long_text_in_parts(nlp, text):
    use_dictionary_tokenizer(nlp)
    spans, _ = pipeline.Pipeline("any").tokenize(text)
    assert spans.tolist() == [[start, start + 1] for start in range(len(text))]
