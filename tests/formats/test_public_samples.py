"""Each public sample, against counts that are made without our readers."""

import json
import re
from collections import Counter
from math import comb

import pytest
from drafts import read_drafts


@pytest.fixture
def sample(public_data):
    """The drafts in the files that match a glob, and those files' text."""

    def read(pattern, format, **settings):
        files = {str(path): path.read_bytes() for path in sorted(public_data.glob(pattern))}
        assert files
        text = "\n".join(content.decode() for content in files.values())
        return read_drafts(files, format, **settings), text

    return read


def total(drafts, layer):
    return sum(len(getattr(draft, layer) or ()) for draft in drafts)


def skipped(drafts):
    return sum((draft.skipped for draft in drafts), Counter())


def lines(text, pattern):
    return len(re.findall(f"^{pattern}", text, re.MULTILINE))


def objects(text):
    return [json.loads(line) for line in text.split("\n") if line.strip()]


@pytest.mark.parametrize("name", ["TRAIN_FILE.TXT", "TEST_FILE_FULL.TXT", "TEST_FILE.txt"])
def test_semeval(sample, name):
    drafts, text = sample(f"semeval2010/{name}", "semeval")
    assert 2 * len(drafts) == total(drafts, "mentions") == 2 * lines(text, r'\d+\t"')
    assert total(drafts, "relations") == lines(text, r"(Other|\w+-\w+\(e\d,e\d\))\s*$")


@pytest.mark.parametrize("pattern", ["wnut17/[ew]*", "crossner/*/*.txt"])
def test_conll(sample, pattern):
    drafts, text = sample(pattern, "conll")
    assert len(drafts) == len(re.findall(r"\S\s*\n\s*\n", text + "\n\n"))
    assert total(drafts, "words") == lines(text, r".*\S")
    tags = [line.split()[-1] if line.strip() else "O" for line in text.split("\n")]
    pairs = zip(["O", *tags], tags, strict=False)
    assert total(drafts, "mentions") == sum(b[0] == "B" or a[1:] != b[1:] != "" for a, b in pairs)


def test_crossre(sample):
    drafts, text = sample("crossre/*.json", "crossre")
    given, repeated = objects(text), skipped(drafts)
    assert len(drafts) == len(given)
    assert total(drafts, "words") == sum(len(line["sentence"]) for line in given)
    to_itself = {
        (n, *r[:5]) for n, x in enumerate(given) for r in x["relations"] if r[:2] == r[2:4]
    }
    assert repeated["relations of a mention to itself"] == len(to_itself)
    for ours, theirs, dropped in [
        ("mentions", "ner", 0),
        ("relations", "relations", len(to_itself)),
    ]:
        kept = total(drafts, ours) + repeated[f"repeated {ours}"] + dropped
        assert kept == sum(len(line[theirs]) for line in given)


@pytest.mark.parametrize("pattern", ["gum/*.conllu", "formats/conllu/*/*.conllu"])
def test_conllu(sample, pattern):
    drafts, text = sample(pattern, "conllu")
    assert sum("#" not in draft.doc_id for draft in drafts) == lines(text, "# newdoc")
    assert total(drafts, "sentences") == lines(text, r"1\t")
    assert total(drafts, "words") == total(drafts, "heads") == lines(text, r"\d+\t")
    assert skipped(drafts)["empty nodes"] == lines(text, r"\d+\.\d+\t")
    opened = "".join(re.findall(r"Entity=([^|\n]*)", text)).count("(")
    assert total(drafts, "mentions") + skipped(drafts)["repeated mentions"] == opened
    written = [draft.text[start:end].split() for draft in drafts for start, end in draft.sentences]
    assert written == [line.split() for line in re.findall(r"^# text = (.*)", text, re.MULTILINE)]


def test_brat(sample, public_data):
    drafts, _ = sample("formats/brat/**/*.*", "brat")
    folder = public_data / "formats/brat"
    text = "\n".join(path.read_text("utf-8") for path in folder.rglob("*.ann"))
    assert len(drafts) == len(list(folder.rglob("*.txt")))
    assert total(drafts, "mentions") == lines(text, "T")
    members = [line.count(" T") for line in text.split("\n") if line.startswith("*")]
    assert total(drafts, "relations") == lines(text, "R") + sum(comb(n, 2) for n in members)
    kinds = {"events": "E", "attributes": "[AM]", "normalizations": "N", "notes": "#"}
    kinds["gaps within mentions"] = r"T\S+\t[^\t]*;"
    assert skipped(drafts) == {kind: lines(text, mark) for kind, mark in kinds.items()}


def test_prodigy(sample):
    drafts, text = sample("formats/prodigy/*.jsonl", "prodigy")
    tasks = objects(text)
    links = [(n, link) for n, task in enumerate(tasks) for link in task["relations"]]
    spans = [(n, span) for n, task in enumerate(tasks) for span in task["spans"]]
    spans += [(n, link[end]) for n, link in links for end in ("head_span", "child_span")]
    assert len(drafts) == len(tasks)
    assert total(drafts, "words") == sum(
        bool(t["text"].strip()) for x in tasks for t in x["tokens"]
    )
    assert total(drafts, "mentions") == len({(n, s["start"], s["end"]) for n, s in spans})
    assert total(drafts, "relations") + skipped(drafts)["repeated relations"] == len(links)


@pytest.mark.parametrize(
    ("format", "documents", "words", "mentions", "relations"),
    [
        ("doccano", '"text"', None, '"start_offset"', '"from_id"'),
        ("label-studio", '"data"', None, '"start"', '"from_id"'),
        ("tacred", '"id"', r"\n   \d", '_start"', '"relation"'),
        ("ace", "<DOC>", None, "<entity_mention ", "<relation_mention "),
        ("corenlp", '"sentences"', '"originalText"', '"docTokenBegin"', None),
    ],
)
def test_tools(sample, format, documents, words, mentions, relations):
    drafts, text = sample(f"formats/{format}/*.*", format)
    unlabelled = skipped(drafts)["relations with no label"]
    found = [len(drafts), total(drafts, "words"), total(drafts, "mentions")]
    marks = [documents, words, mentions, relations]
    expected = [len(re.findall(mark, text)) if mark else 0 for mark in marks]
    assert [*found, total(drafts, "relations") + unlabelled] == expected


def test_raw_text(sample, public_data):
    drafts, _ = sample("text/onestopenglish/*/*.txt", "text")
    assert len({draft.doc_id for draft in drafts}) == 567
    drafts, text = sample("text/wikitext-2/*", "text", per_line=True)
    assert len(drafts) == lines(text, r".*\S")
