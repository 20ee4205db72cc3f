import pytest
from drafts import PARSED

from sparkfcm.annotation import boundaries
from sparkfcm.annotation.pipeline import load_pipeline
from sparkfcm.errors import SparkfcmError
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.segmentation.spacing import spaces_after

TEXT = "Ada Byron didn't join Acme. She moved to Paris."
LAYERS = ["words", "lemmas", "pos", "heads", "deps", "ner", "tags"]


def annotated(document, **settings):
    return read_documents([document], IngestOptions(**settings)).to_pylist()[0]


def sentences(row):
    return [row["text"][sentence["start"] : sentence["end"]] for sentence in row["sentences"]]


def test_raw_text_gets_every_layer_and_no_mentions():
    row = annotated(TEXT)
    assert sentences(row) == ["Ada Byron didn't join Acme.", "She moved to Paris."]
    assert row["lemmas"][2:5] == ["do", "not", "join"]
    assert row["heads"][7:] == [8, -1, 8, 9, 8]
    assert row["ner"][:3] == ["B-PERSON", "I-PERSON", "O"]
    assert (row["mentions"], row["parse_scheme"]) == (None, "spacy-english")
    assert annotated(TEXT, ner=False) == row | {"ner": None}


@pytest.mark.parametrize("space", ["\r\n", "  ", "\n  ", "\t", "\xa0"])
def test_whitespace_does_not_change_the_analysis(space):
    clean, messy = (
        read_documents([TEXT, f" {TEXT} ".replace(" ", space)]).select(LAYERS).to_pylist()
    )
    assert messy == clean


@pytest.mark.parametrize("blank", ["\n\n", "\r\n \r\n"])
def test_a_blank_line_ends_a_sentence(blank):
    assert sentences(annotated(f"She moved to{blank}Paris")) == ["She moved to", "Paris"]


CUT_AND_JOINED = {
    "text": "A Paris-based antihero left.\n\nShe came back. It rained.",
    "mentions": [{"start": 18, "end": 22}, {"start": 30, "end": 33}, {"start": 39, "end": 54}],
    "relations": [{"subject": "m1", "object": "m2", "label": "is"}],
}
ACROSS_TREES = PARSED | {
    "mentions": [{"start": 0, "end": 2}, {"start": 17, "end": 26}, {"start": 27, "end": 31}],
    "relations": [{"subject": "m1", "object": "m3", "label": "is"}],
}


@pytest.mark.parametrize(
    ("document", "settings"),
    [(CUT_AND_JOINED, {}), (ACROSS_TREES, {}), (ACROSS_TREES, {"reparse": True})],
)
def test_labels_shape_neither_tokens_nor_sentences_nor_the_parse(document, settings):
    labelled = annotated(document, **settings)
    blind = annotated(document | {"mentions": None, "relations": None}, **settings)
    assert len(blind["sentences"]) > 1
    for column in [*LAYERS, "token_starts", "token_ends", "sentences"]:
        assert labelled[column] == blind[column]


def test_a_mention_has_the_tokens_that_it_touches_and_keeps_its_characters():
    row = annotated(CUT_AND_JOINED)
    hero, _, straddling = row["mentions"]
    assert row["words"][hero["token_start"] : hero["token_end"]] == ["antihero"]
    assert row["text"][hero["start"] : hero["end"]] == "hero"
    assert row["text"][straddling["start"] : straddling["end"]] == "back. It rained"
    assert row["words"][straddling["head"]] == "rained"


def test_a_given_sentence_still_cuts_a_token():
    assert annotated({"text": "antihero", "sentences": [[0, 4], [4, 8]]})["words"] == [
        "anti",
        "hero",
    ]


def test_accents_may_be_composed_or_not():
    table = read_documents(["Zo\xeb left the caf\xe9.", "Zoe\u0308 left the cafe\u0301."])
    composed, decomposed = table.select(LAYERS).to_pylist()
    assert decomposed == composed


def test_a_given_sentence_is_one_tree():
    row = annotated({"text": TEXT, "sentences": [[0, len(TEXT)]]})
    assert (sentences(row), row["heads"].count(-1)) == ([TEXT], 1)


def test_given_layers_are_kept_unless_reparsed():
    fine = ["NNP", "NNP", "VBZ", "NNP", ".", "PRP", "VBZ", "."]
    document = PARSED | {"pos": fine, "heads": [2, 0, -1, 2, 2, 6, -1, 6]}
    row = annotated(document)
    assert (row["pos"], dict(row["tags"])["xpos"]) == (PARSED["pos"], fine)
    assert (row["heads"], row["parse_scheme"]) == (document["heads"], "unknown")
    assert annotated(document, reparse=True)["heads"] == PARSED["heads"]


def test_a_long_text_is_cut_between_sentences(monkeypatch):
    monkeypatch.setattr(boundaries, "PIECE_TOKENS", 12)
    row = annotated("She moved to Paris. " * 6)
    assert sentences(row) == ["She moved to Paris."] * 6
    assert row["heads"][-5:] == [26, -1, 26, 27, 26]


def test_an_empty_text_has_empty_layers():
    row = annotated(" ")
    assert row["words"] == row["heads"] == row["sentences"] == []


def test_a_missing_pipeline_is_named():
    with pytest.raises(SparkfcmError, match="no_such_pipeline"):
        annotated(TEXT, annotator="no_such_pipeline")


def test_a_very_long_run_is_one_token():
    assert annotated("Stop " + "!" * 50_000)["words"] == ["Stop", "!" * 50_000]


def test_no_parse_gives_the_same_tokens_and_sentences_and_nothing_else():
    for document in (TEXT, CUT_AND_JOINED, {"text": PARSED["text"], "tokens": PARSED["tokens"]}):
        parsed, plain = annotated(document), annotated(document, parse=False)
        for column in ("words", "token_starts", "token_ends", "sentences"):
            assert plain[column] == parsed[column]
        assert len(plain["sentences"]) > 1
        assert not any(plain[name] for name in [*LAYERS[1:], "parse_scheme"])
    assert plain["annotator"] == "blank:en"
    assert annotated(PARSED, parse=False) == annotated(PARSED)


def test_no_parse_takes_the_rules_of_a_blank_language():
    row = annotated("Das gilt z.B. für Köln.", parse=False, annotator="blank:de")
    assert row["words"] == ["Das", "gilt", "z.B.", "für", "Köln", "."]


def test_the_parser_gets_the_norms_of_spacys_own_tokens():
    pipeline = load_pipeline(DEFAULT_PIPELINE)
    text = "I can't say (won't!) it's gonna be in Jan. or do n't; ca n't we? I'd've gone."
    tokens, expected = pipeline.tokenize(text)
    words = [text[start:end] for start, end in tokens]
    norms = pipeline.norms.of(words, spaces_after(text, tokens)).tolist()
    usual = [pipeline._nlp.vocab[word].norm for word in words]
    assert [a or b for a, b in zip(norms, usual, strict=True)] == expected[:, 0].tolist()
    assert usual != expected[:, 0].tolist()


def test_markup_does_not_change_the_analysis():
    marked = (
        '<p><a href="x y">Ada&nbsp;Byron</a> didn&#39;t join <b>Acme</b>.[1] She moved to Paris.'
    )
    clean, messy = read_documents([TEXT, marked]).select(LAYERS).to_pylist()
    assert messy == clean


def test_a_mention_snaps_to_its_tokens_and_one_inside_markup_is_counted(caplog):
    text = '<b>Ada Byron</b> joined <a href="acme">Acme</a>.'
    spans = [(0, 16), (33, 37), (35, 45)]
    row = annotated({"text": text, "mentions": [{"start": a, "end": b} for a, b in spans]})
    assert [text[m["start"] : m["end"]] for m in row["mentions"]] == ["Ada Byron", "Acme"]
    assert "spans inside markup, 1" in caplog.text
