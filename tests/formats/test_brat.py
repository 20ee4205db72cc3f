import pytest
from drafts import mention_texts, read_drafts, relation_texts
from format_samples import ANN, TEXT

from sparkfcm.errors import DocumentError


def read(ann, text=TEXT):
    [draft] = read_drafts({"a.ann": ann, "a.txt": text, "annotation.conf": "[entities]"}, "brat")
    return draft


def test_fragments_equivalences_and_events():
    draft = read(
        "*\tSame T3 T1 T2\nT1\tA 0 3;10 16\tAda joined\nT2\tB 17 21\tAcme\nT3\tC 22 23\t.\n"
        "E1\tC:T3 Who:T1\nR1\tcauses Arg1:E1 Arg2:T2\t\nA1\tNegated E1\n#1\tNotes T1\thm"
    )
    assert mention_texts(draft)[0] == ("Ada Byron joined", "A")
    assert [r.subject + r.object for r in draft.relations] == ["T1T2", "T1T3", "T2T3"]
    kinds = ["events", "relations of events", "attributes", "notes", "gaps within mentions"]
    assert +draft.skipped == dict.fromkeys(kinds, 1)


def test_an_empty_ann_file_is_unlabelled():
    assert (read("\n").mentions, read("").relations) == (None, None)


def test_spaces_serve_for_tabs():
    assert relation_texts(read(ANN.replace("\t", "  "))) == relation_texts(read(ANN))


@pytest.mark.parametrize(
    ("text", "span"),
    [("a\r\nb\r\nAda", "4 7"), ("a\r\nb\r\nAda", "6 9"), ("\ufeffa Ada", "3 6"), ("😀 Ada", "3 6")],
)
def test_the_quoted_text_tells_how_offsets_were_counted(text, span):
    assert mention_texts(read(f"T1\tPER {span}\tAda", text)) == [("Ada", "PER")]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("T3\tX 10 15\tjoined", "holds 'joine'"),
        ("R2\tx Arg1:T1 Arg2:T9", "no line defines T9"),
        ("T3\tX ten", "expected a line"),
    ],
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(DocumentError, match=f"a.ann:4: .*{cause}"):
        read(ANN + line)


def test_annotations_without_their_text_are_rejected():
    with pytest.raises(DocumentError, match=r"a\.ann: its \.txt file"):
        read_drafts({"a.ann": ANN}, "brat")
