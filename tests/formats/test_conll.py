import pytest
from drafts import mention_texts, read_drafts

from sparkfcm.errors import DocumentError


@pytest.mark.parametrize(
    "tags",
    [
        "B-PER I-PER B-PER O B-ORG",
        "I-PER I-PER B-PER O I-ORG",
        "B-PER E-PER S-PER O S-ORG",
        "B-PER L-PER U-PER O U-ORG",
    ],
)
def test_every_tagging_scheme_gives_the_same_mentions(tags):
    words = ["Ada", "Byron", "Bob", "at", "Acme"]
    [draft] = read_drafts("\n".join(map(" ".join, zip(words, tags.split(), strict=True))), "conll")
    assert mention_texts(draft) == [("Ada Byron", "PER"), ("Bob", "PER"), ("Acme", "ORG")]
    assert draft.relations is None


def test_docstart_groups_sentences_and_four_columns_give_tags():
    text = "-DOCSTART- -X- O O\n\nAda NNP I-NP I-PER\n\nBob NNP I-NP I-PER\n\n-DOCSTART- -X- O O\n"
    [draft] = read_drafts(text, "conll")
    assert draft.sentences == [(0, 3), (4, 7)]
    assert mention_texts(draft) == [("Ada", "PER"), ("Bob", "PER")]
    assert draft.tags == {"xpos": ["NNP", "NNP"], "chunk": ["I-NP", "I-NP"]}


def test_without_docstart_each_sentence_is_a_document():
    drafts = read_drafts("# a note\n\n# text = plan B\n# O\n\t\n\nNew York\tB-LOC", "conll")
    assert [(d.doc_id[:4], d.words) for d in drafts] == [("in:3", ["#"]), ("in:7", ["New York"])]


@pytest.mark.parametrize(
    ("line", "cause"), [("Ada", "expected a word"), ("Ada PER", "tag"), ("A B B-PER", "3 columns")]
)
def test_a_bad_line_is_named(line, cause):
    with pytest.raises(DocumentError, match=f"in:4: .*{cause}"):
        read_drafts(f"a O\n\nb O\n{line}\n", "conll")
