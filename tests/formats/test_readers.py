"""What holds for every format."""

import json
from contextlib import suppress
from itertools import permutations

import pytest
from drafts import mention_texts, parsed_line, read_drafts
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.documents.draft import Relation
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import FORMAT_NAMES

WORDS = ["Ada", "Byron", "joined", "Acme", "."]
ENTITIES = [[0, 1, "PER"], [3, 3, "ORG"]]
LINK = [0, 1, 3, 3, "works_for"]
SAMPLES = {
    "jsonl": parsed_line(),
    "text": "Ada Byron joined Acme.",
    "semeval": '1\t"<e1>Ada Byron</e1> joined <e2>Acme</e2>."\nworks_for(e1,e2)\nComment:\n',
    "crossre": json.dumps(
        {
            "doc_key": "ai-dev-1",
            "sentence": WORDS,
            "ner": ENTITIES,
            "relations": [[*LINK, "", False]],
        }
    ),
    "dygie": json.dumps(
        {"doc_key": "d", "sentences": [WORDS], "ner": [ENTITIES], "relations": [[LINK]]}
    ),
    "conll": "Ada B-PER\nByron I-PER\njoined O\nAcme B-ORG\n. O\n",
}


@pytest.mark.parametrize("name", ["crossre", "dygie"])
def test_token_spans_are_inclusive(name):
    [draft] = read_drafts(SAMPLES[name], name)
    assert mention_texts(draft) == [("Ada Byron", "PER"), ("Acme", "ORG")]
    assert draft.relations == [Relation("m1", "m2", "works_for")]
    assert draft.domain == {"crossre": "ai", "dygie": None}[name]


def test_text_is_kept_as_given_whole_or_by_line():
    text = "One\u2028line.\r\n\r\nTwo."
    assert [d.text for d in read_drafts("\ufeff" + text, "text")] == [text]
    by_line = read_drafts(text, "text", per_line=True)
    assert [(d.doc_id, d.text) for d in by_line] == [("in:1", "One\u2028line."), ("in:3", "Two.")]


@pytest.mark.parametrize("name", sorted(set(FORMAT_NAMES) - {"text"}))
def test_a_file_saved_on_windows_reads_the_same(name):
    saved = "\ufeff" + (SAMPLES[name] + "\n\n").replace("\n", "\r\n")
    clean = read_drafts(SAMPLES[name], name)
    assert read_drafts(saved, name) == clean
    assert read_drafts(saved.encode("utf-16-le"), name, encoding="utf-16") == clean


def test_undecodable_bytes_name_the_option():
    with pytest.raises(DocumentError, match="--encoding"):
        read_drafts("café".encode("cp1252"), "text")


@pytest.mark.parametrize(
    ("written", "read"), [pair for pair in permutations(FORMAT_NAMES, 2) if pair[1] != "text"]
)
def test_another_format_is_refused(written, read):
    with pytest.raises(DocumentError):
        read_drafts(SAMPLES[written], read)


@pytest.mark.parametrize("name", FORMAT_NAMES)
@given(data=st.data())
def test_damage_gives_documents_or_a_document_error(name, data):
    sample = SAMPLES[name]
    start = data.draw(st.integers(0, len(sample)))
    patch = data.draw(st.text('019-"[]{},:<>/ \t\n\x1feO', max_size=3))
    with suppress(DocumentError):
        for draft in read_drafts(sample[:start] + patch + sample[start + len(patch) :], name):
            assert all(0 <= m.start < m.end <= len(draft.text) for m in draft.mentions or ())


def test_public_corpora_match_independent_counts(public_data):
    semeval = read_drafts((public_data / "semeval2010/TRAIN_FILE.TXT").read_bytes(), "semeval")
    assert (len(semeval), sum(d.relations[0].label == "Other" for d in semeval)) == (8000, 1410)

    wnut = (public_data / "wnut17/wnut17train.conll").read_text(encoding="utf-8")
    drafts = read_drafts(wnut, "conll")
    assert sum(len(d.mentions) for d in drafts) == wnut.count("\tB-")
    assert sum(len(d.words) for d in drafts) == sum(bool(x.strip()) for x in wnut.split("\n"))

    crossre = (public_data / "crossre/ai-train.json").read_bytes()
    for draft, line in zip(read_drafts(crossre, "crossre"), crossre.splitlines(), strict=True):
        fields = json.loads(line)
        assert len(draft.mentions) == len(fields["ner"])
        assert len(draft.relations) == len({tuple(link[:5]) for link in fields["relations"]})
