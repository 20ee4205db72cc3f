"""What holds for every format."""

import re
from contextlib import suppress
from itertools import permutations
from pathlib import Path

import pytest
from drafts import mention_texts, read_drafts, relation_texts
from format_samples import MENTIONS, RELATIONS, SAMPLES, TEXT
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.annotation.layers import add_missing_layers
from sparkfcm.documents.rows import to_row
from sparkfcm.errors import DocumentError, SparkfcmError
from sparkfcm.formats.files import Content, cut_records
from sparkfcm.formats.options import FORMAT_NAMES, IngestOptions
from sparkfcm.formats.records import Skipped

LABELLED = [name for name in FORMAT_NAMES if name != "text"]
LENIENT = {"text", "table", "brat", "ace"}  # these take any text, any row, or files by name
PATCHES = st.text('019-_.;=|()"[]{},:<>/& \t\n\r\x1feO', max_size=3) | st.sampled_from(
    ["null", "[]", "{}", '""', "-1", "9" * 30, "1e9", "true", "\\ud800", "\n\n", "😀"]
)


@pytest.mark.parametrize("name", LABELLED)
def test_one_corpus_reads_the_same_from_every_format(name):
    [draft] = read_drafts(SAMPLES[name], name)
    untyped = [(text, None) for text, _ in MENTIONS]
    assert draft.text == TEXT
    assert mention_texts(draft) == (untyped if name == "semeval" else MENTIONS)
    unrelated = ("conll", "conllu", "corenlp", "pubtator")
    assert relation_texts(draft) == (None if name in unrelated else RELATIONS)
    assert draft.facts == ([("Q1", "works_for", "Q2")] if name == "pubtator" else None)
    assert not +draft.skipped


def test_the_manual_has_a_row_and_a_section_for_each_format():
    page = (Path(__file__).parents[2] / "docs" / "formats.md").read_text(encoding="utf-8")
    assert tuple(re.findall(r"^\| \[`(.+?)`\]", page, re.MULTILINE)) == FORMAT_NAMES
    sections = dict(re.findall(r"^## (\S+)\n(.*?)(?=^## )", page, re.MULTILINE | re.DOTALL))
    for name in FORMAT_NAMES:
        for example in re.findall(r"```json\n(.*?)```", sections[name], re.DOTALL):
            assert read_drafts(example.replace("\n", " "), name)[0].mentions


def test_text_is_kept_as_given_whole_or_by_line():
    text = "One\u2028line.\r\n\r\nTwo."
    assert [d.text for d in read_drafts("\ufeff" + text, "text")] == [text]
    by_line = read_drafts(text, "text", per_line=True)
    assert [d.text for d in by_line] == ["One\u2028line.", "Two."]
    assert [d.doc_id.partition("#")[0] for d in by_line] == ["in:1", "in:3"]


@pytest.mark.parametrize("name", LABELLED)
def test_a_file_saved_on_windows_reads_the_same(name):
    padded = {file: text + "\n\n" for file, text in SAMPLES[name].items()}
    saved = {file: "\ufeff" + text.replace("\n", "\r\n") for file, text in padded.items()}
    wide = {file: text.encode("utf-16-le") for file, text in saved.items()}
    [clean] = read_drafts(SAMPLES[name], name)
    for [draft] in (read_drafts(saved, name), read_drafts(wide, name, encoding="utf-16")):
        draft.text = draft.text.rstrip()
        assert draft == clean


def test_an_undecodable_file_is_one_rejection_only_if_it_is_one_document():
    files = [Content("in", None, "café O".encode("cp1252")), Content("blank", None, b" \n")]
    rejection, blank = cut_records(files, "", IngestOptions("text"))
    assert "--encoding" in rejection.reason
    assert blank == Skipped("blank files")
    with pytest.raises(DocumentError, match="--encoding"):
        list(cut_records(files, "", IngestOptions("conll")))


def test_objects_that_share_a_line_are_told_apart():
    file = Content("in", None, b"[{}, {},\n{}, {}, {}]")
    sources = [record.source for record in cut_records([file], "", IngestOptions("spert"))]
    assert sources == ["in:1", "in:1:2", "in:2", "in:2:2", "in:2:3"]


@pytest.mark.parametrize(("cut", "cause"), [(-1, "never closes"), (-9, "is broken")])
def test_a_json_array_that_is_cut_short_stops_the_job(cut, cause):
    file = Content("in", None, b"\n" + SAMPLES["spert"]["in.json"][:cut].encode())
    with pytest.raises(DocumentError, match=f"in:2: .*{cause}"):
        list(cut_records([file], "", IngestOptions("spert")))


@pytest.mark.parametrize(
    ("written", "read"),
    [pair for pair in permutations(FORMAT_NAMES, 2) if pair[1] not in LENIENT],
)
def test_another_format_is_refused(written, read):
    with pytest.raises(DocumentError):
        read_drafts(SAMPLES[written], read)


@pytest.mark.parametrize("name", ["jsonl", "spert", "brat", "conllu", "semeval"])
def test_labelled_files_do_not_pass_for_raw_text(name):
    with pytest.raises(DocumentError, match="not with plain text"):
        read_drafts(SAMPLES[name], "text")


@pytest.mark.parametrize("name", FORMAT_NAMES)
@given(data=st.data())
def test_damage_gives_documents_or_a_message(name, data):
    file, sample = data.draw(st.sampled_from(list(SAMPLES[name].items())))
    pieces = re.findall(r'"[^"]*"|\w+|.', sample, re.DOTALL)
    for _ in range(data.draw(st.integers(1, 2))):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(PATCHES)
    with suppress(SparkfcmError):
        for draft in read_drafts(SAMPLES[name] | {file: "".join(pieces)}, name):
            assert all(0 <= m.start < m.end <= len(draft.text) for m in draft.mentions or ())
            if None not in (draft.lemmas, draft.pos, draft.heads):
                add_missing_layers([draft], annotator="none needed", ner=False)
                assert len(to_row(draft)["token_starts"]) == len(draft.words)
