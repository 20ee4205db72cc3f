import pytest
from drafts import mention_texts, read_drafts
from format_samples import CONLLU

from sparkfcm.errors import DocumentError


def rows(*lines):
    """Rows of an id, a form and a MISC column, with nothing between."""
    return "".join("{}\t{}\t_\t_\t_\t_\t_\t_\t_\t{}\n".format(*line.split()) for line in lines)


def test_multiword_tokens_keep_the_text_and_the_words():
    given = rows(
        *("1-2 dalla _", "1 da _", "2 la _", "2.1 è _"),
        *("3-4 du SpaceAfter=No", "3 de _", "4 le _", "5-6 à _", "5 a _", "6 a _"),
    )
    [draft] = read_drafts(given, "conllu")
    assert (draft.text, draft.words) == ("dalla duaa", ["da", "la", "de", "le", "a", "a"])
    assert [draft.text[start:end] for start, end in draft.tokens[:4]] == ["da", "lla", "d", "u"]
    assert (draft.heads, draft.lemmas, draft.mentions) == (None, None, None)
    assert +draft.skipped == {"empty nodes": 1}


def test_nested_and_discontinuous_mentions():
    given = rows(
        *("1 a Entity=(1-X(1-Y)", "2 b Entity=1)"),
        *("3 c Entity=(e2[1/2]-Z)", "4 d _", "5 e Entity=(e2[2/2]-Z)"),
    )
    [draft] = read_drafts(given, "conllu")
    assert mention_texts(draft) == [("a", "Y"), ("a b", "X"), ("c d e", "Z")]


def test_newdoc_groups_sentences():
    sentence = CONLLU.partition("etype\n")[2]
    loose, named = read_drafts(f"{sentence}\n{CONLLU}\n{sentence}", "conllu")
    assert (len(loose.sentences), named.doc_id, named.heads[5:]) == (1, "d1", [7, 5, -1, 7, 7])


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("Entity=e1)", "_", "in:3: entity e1 opens but never closes"),
        ("\t3\tobj", "\t6\tobj", "in:6: the head '6'"),
        ("5\t.", "1\t.", "in:7: expected word 5"),
        ("\tjoin\t", "\t", "in:5: expected 10 columns"),
    ],
)
def test_a_bad_line_is_named(old, new, cause):
    with pytest.raises(DocumentError, match=cause):
        read_drafts(CONLLU.replace(old, new), "conllu")
