"""Exports as the tools really write them. The files in `cases/` are model-labelled."""

import json
from pathlib import Path

import pytest
from drafts import mention_texts, read_drafts, relation_texts
from format_samples import JSONL, LINK, PRODIGY, REGIONS, SAMPLES, TEXT, label_studio_task

from sparkfcm.errors import DocumentError, SparkfcmError

CASES = Path(__file__).parent / "cases"


def case(pattern, format, **settings):
    files = {path.name: path.read_bytes() for path in CASES.glob(pattern)}
    return read_drafts(files, format, **settings)


def doccano(text, *spans, **fields):
    return json.dumps({"text": text, "label": [[*span, "X"] for span in spans], **fields}) + "\n"


def jsonl(text, *spans):
    mentions = [{"start": start, "end": end} for start, end in spans]
    return json.dumps({"doc_id": "d", "text": text, "mentions": mentions}) + "\n"


def texts(draft):
    return [text for text, _ in mention_texts(draft)]


@pytest.mark.parametrize(
    ("name", "format", "cause"),
    [
        ("token-offsets.jsonl", "jsonl", "2 of 2 mentions cut a word.*they count tokens"),
        ("inclusive-ends.jsonl", "jsonl", "the ends are inclusive"),
        ("doccano-shifted.jsonl", "doccano", r"shifted by \+2"),
        ("doccano-classes.jsonl", "doccano", "text classification"),
        ("label-studio-url.json", "label-studio", "holds a link.*not the text"),
        ("label-studio-paragraphs.json", "label-studio", "<Paragraphs>"),
        ("label-studio-html.json", "label-studio", "<HyperText>"),
        ("prodigy-binary.jsonl", "prodigy", "binary task"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(name, format, cause):
    with pytest.raises(SparkfcmError, match=cause):
        case(name, format)


@pytest.mark.parametrize("format", ["brat", "label-studio", "prodigy", "table"])
def test_wrong_offsets_are_refused_in_every_format(format):
    spans = [{"start": 0, "end": 8}, {"start": 17, "end": 20}]
    content = {
        "brat": {"a.txt": TEXT, "a.ann": "T1\tPER 0 8\nT2\tORG 17 20"},
        "label-studio": label_studio_task([{"type": "labels", "value": span} for span in spans]),
        "prodigy": json.dumps({"text": TEXT, "spans": spans}),
        "table": {"a.jsonl": json.dumps({"text": TEXT, "mentions": spans})},
    }
    with pytest.raises(SparkfcmError, match="the ends are inclusive"):
        read_drafts(content[format], format)


def test_wrong_offsets_show_over_a_batch_or_in_one_long_document():
    with pytest.raises(SparkfcmError, match=r"10 of 10 mentions.*they count bytes"):
        read_drafts(jsonl("Über Björk joined Acme today", (20, 24)) * 10, "jsonl")
    spans = [(start + 1, start + 5) for start in range(0, 25, 5)]
    with pytest.raises(DocumentError, match=r"such as 'nna ', 'ert '.*count from 1"):
        read_drafts(jsonl("Anna Bert Carl Dora Emil left", *spans), "jsonl")


@pytest.mark.parametrize(
    "content",
    [
        jsonl(TEXT, (0, 9), (17, 21)) * 20 + jsonl("antimalarial antiviral", (4, 12), (17, 22)),
        jsonl("Acmes Chef Ada", (0, 4), (11, 14)),
        jsonl("田中さんは東京で働く", (0, 2), (5, 7)) * 5,
        jsonl("김철수는 서울에서 일한다", (0, 3), (5, 7)) * 5,
        jsonl("ذهب لمحمد بالقاهرة", (5, 9), (11, 18)) * 5,
        jsonl("5mg #VisitOslo", (0, 1), (1, 3), (10, 14)) * 5,
        jsonl("unkind", (0, 2), (2, 6)).replace("{", '{"tokens": [[0, 2], [2, 6]], ', 1) * 5,
        jsonl("unkind", (2, 6)).replace('"end"', '"text": "kind", "end"') * 5,
    ],
)
def test_sound_mentions_within_words_load(content):
    assert all(draft.mentions for draft in read_drafts(content, "jsonl"))


def test_doccano_counts_emoji_in_several_ways():
    assert texts(*case("doccano-emoji.jsonl", "doccano")) == ["Corvane", "Acme", "Ada"]
    assert texts(*case("doccano-graphemes.jsonl", "doccano")) == ["Ada", "Acme"]


@pytest.mark.parametrize(
    ("before", "length"),
    [
        ("👩\u200d👩\u200d👧", 1),
        ("e\u0301e\u0301", 2),
        ("किताब", 3),
        ("1\ufe0f\u20e3", 1),
        ("😀\r\n\r\n\r\n", 5),
    ],
)
def test_other_clusters_and_line_ends(before, length):
    line = doccano(
        f"{before} Ada joined Acme now", (length + 1, length + 4), (length + 12, length + 16)
    )
    assert texts(*read_drafts(line, "doccano")) == ["Ada", "Acme"]


def test_a_blank_span_is_counted():
    [draft] = case("doccano-blank-span.jsonl", "doccano")
    assert (texts(draft), +draft.skipped) == (["Ada Byron", "Acme"], {"blank spans": 1})
    files = SAMPLES["brat"] | {
        "in.ann": SAMPLES["brat"]["in.ann"] + "T3\tX 3 4\t \nR2\tx A:T1 B:T3"
    }
    [draft] = read_drafts(files, "brat")
    assert len(draft.mentions) == 2
    assert relation_texts(draft) == [("Ada Byron", "works_for", "Acme")]
    assert +draft.skipped == {"blank spans": 1, "relations of blank spans": 1}


def test_a_relation_of_a_mention_to_itself_is_counted():
    line = json.dumps({"doc_key": "d", "sentence": ["a"], "relations": [[0, 0, 0, 0, "x"]]})
    for [draft] in (case("self-relation.jsonl", "jsonl"), read_drafts(line, "crossre")):
        assert (draft.relations, +draft.skipped) == (None, {"relations of a mention to itself": 1})


@pytest.mark.parametrize(
    ("format", "content"),
    [
        ("doccano", doccano(TEXT, (3, 4), relations=[])),
        ("jsonl", json.dumps({"doc_id": 1, "text": TEXT, "entities": [[0, 3]], "relations": []})),
        ("label-studio", label_studio_task([{"type": "choices", "value": {"choices": ["a"]}}])),
        ("prodigy", json.dumps({"text": TEXT, "answer": "accept", "label": "SPORT"})),
        ("prodigy", json.dumps(PRODIGY | {"_view_id": "classification"})),
        ("brat", {"a.txt": TEXT, "a.ann": "#1\tAnnotatorNotes T1\tlater"}),
        ("dygie", '{"doc_key": 1, "sentences": [["a"]], "ner": [[]], "events": [[[[0, "E"]]]]}'),
    ],
)
def test_labels_that_are_left_out_leave_a_document_unlabelled(format, content):
    [draft] = read_drafts(content, format)
    assert (draft.mentions, draft.relations) == (None, None)
    assert +draft.skipped


def test_unknown_keys_are_counted():
    line = JSONL | {"url": "x", "mentions": [m | {"label": "A"} for m in JSONL["mentions"]]}
    [draft] = read_drafts(json.dumps(line), "jsonl")
    assert +draft.skipped == {"values of the key url": 1, "values of the key mentions.label": 2}


def test_uploaded_fields_give_the_id_and_metadata():
    line = doccano(TEXT, (0, 9), id=1, doc_id="n-17", desk="business")
    for [draft] in (case("label-studio-fields.json", "label-studio"), read_drafts(line, "doccano")):
        assert (draft.doc_id, draft.metadata) == ("n-17", {"desk": "business"})


def test_a_label_studio_taxonomy_labels_a_span():
    value = {"start": 17, "end": 21, "taxonomy": [["Body", "Firm"]]}
    task = label_studio_task([REGIONS[0], {"id": "ORG", "type": "taxonomy", "value": value}, LINK])
    assert mention_texts(*read_drafts(task, "label-studio"))[1] == ("Acme", "Firm")


def test_conll_dialects():
    assert [d.text for d in case("numbered.conll", "conll")] == ["Ada Byron joined Acme"]
    assert len(case("one-docstart.conll", "conll")) == 3
    assert len(read_drafts((CASES / "one-docstart.conll").read_text() * 2, "conll")) == 6
    assert mention_texts(*case("label-space.conll", "conll"))[1] == ("chief engineer", "Job Title")
    [nested] = read_drafts("1\tFC\tB-ORG\tO\n2\tKöln\tI-ORG\tB-LOC", "conll")
    assert mention_texts(nested) == [("FC Köln", "ORG"), ("Köln", "LOC")]
    assert [d.text for d in read_drafts("1 CD B-NP O\n\nAda NNP B-NP B-PER", "conll")] == [
        "1",
        "Ada",
    ]


def test_dygie_brackets_weights_and_clusters():
    [draft] = case("dygie-brackets.jsonl", "dygie")
    assert texts(draft)[0] == "hidden Markov models ( HMMs )"
    assert (draft.relations[0].weight, +draft.skipped) == (0.1, {"coreference clusters": 1})


@pytest.mark.parametrize("format", ["conll", "conllu", "corenlp", "tacred", "crossre", "spert"])
def test_escaped_brackets_in_every_tokenised_format(format):
    files = {name: text.replace("joined", "-LRB-") for name, text in SAMPLES[format].items()}
    [draft] = read_drafts(files, format)
    assert (draft.text, texts(draft)) == ("Ada Byron ( Acme .", ["Ada Byron", "Acme"])


def test_corenlp_multiword_tokens():
    [draft] = case("corenlp-multiword.json", "corenlp")
    assert (draft.text, draft.words[1:3]) == ("Banque du Nord recrute Ada", ["de", "le"])
    assert [(m.start, m.end) for m in draft.mentions] == [(0, 14), (23, 26)]
    unknown = (CASES / "corenlp-multiword.json").read_text().replace('"le"', '"il"')
    assert texts(*read_drafts(unknown, "corenlp")) == ["Banque de il Nord", "Ada"]


def test_quotes_in_tables():
    assert len(case("open-quote.tsv", "table")) == 4
    assert case("leading-quote.tsv", "table")[0].text == '"We grew," said Ada Byron.'
    written = [draft.text for draft in case("spark-written.csv", "table")]
    assert written == ['"We grew," said Ada Byron.', "Omar Tell left Corvane."]
    with pytest.raises(DocumentError, match=r"a\.csv:2: a quote opens here"):
        read_drafts({"a.csv": (CASES / "open-quote.tsv").read_text().replace("\t", ",")}, "table")


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.tsv", 'id\ttext\n1\t"One\n""two"""\n2\tb', ['One\n"two"', "b"]),
        ("a.csv", 'id,text\n1,"Hello\nAda, come"', ["Hello\nAda, come"]),
        ("a.csv", 'id,text\n1,"a 5\\", b \\\\"\n2,C:\\dir', ['a 5", b \\', "C:\\dir"]),
        ("a.csv", 'id,text\n1,"a, C:\\"', ["a, C:\\"]),
        ("a.tsv", 'text\n"Go," she said.\nb', ['"Go," she said.', "b"]),
    ],
)
def test_each_way_of_quoting_keeps_its_text(name, content, expected):
    assert [draft.text for draft in read_drafts({name: content}, "table")] == expected


def test_columns_by_position():
    [draft] = case("no-header.csv", "table", columns={"text": "3", "doc_id": "1"}, metadata=["2"])
    assert (draft.doc_id, draft.text) == ("3", "Ada Byron joined Acme.")
    assert draft.metadata == {"2": "Robot maker hires"}
    [draft] = read_drafts({"a.csv": "0,1\na,b"}, "table", columns={"text": "1"})
    assert draft.text == "b"


def test_a_damaged_line_does_not_hide_the_numbering():
    sentence = (CASES / "numbered.conll").read_text()
    with pytest.raises(DocumentError, match="in:11: expected a word"):
        read_drafts(f"{sentence}\n{sentence}\n1\n", "conll")
    assert read_drafts(f"{sentence}\n{sentence}\nBo O", "conll")[0].words[0] == "Ada"


def test_an_explicit_empty_list_stays_a_label():
    line = {"doc_id": 1, "text": TEXT, "mentions": [], "relations": [], "links": [{"to": "x"}]}
    [draft] = read_drafts(json.dumps(line), "jsonl")
    assert (draft.mentions, draft.relations) == ([], [])


@pytest.mark.parametrize("above", ["sep=,\n", "News,,\n\n"])
def test_lines_above_the_rows_of_a_file_with_no_header(above):
    files = {"a.csv": above + (CASES / "no-header.csv").read_text()}
    [draft] = read_drafts(files, "table", columns={"text": "3"})
    assert draft.text == "Ada Byron joined Acme."


def test_another_field_does_not_stand_in_for_a_missing_text():
    with pytest.raises(DocumentError, match="'text' is None"):
        read_drafts('[{"data": {"text": null, "desk": "business"}}]', "label-studio")
