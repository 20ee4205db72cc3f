import pytest
from drafts import mention_texts, read_drafts

from sparkfcm.documents.raw_document import Relation
from sparkfcm.errors import DocumentError

SENTENCE = '7\t"The <e1>leak</e1> came from a "cracked <e2>pipe</e2>"."\n'


def test_the_direction_picks_the_subject():
    [draft] = read_drafts(SENTENCE + "Cause-Effect(e2,e1)\nComment: see <e1>\n", "semeval")
    assert (draft.doc_id, draft.text) == ("7", 'The leak came from a "cracked pipe".')
    assert mention_texts(draft) == [("leak", None), ("pipe", None)]
    assert draft.relations == [Relation("e2", "e1", "Cause-Effect")]
    assert draft.labelled_pairs == "listed"


def test_sentences_alone_are_unlabelled():
    assert [draft.relations for draft in read_drafts(SENTENCE * 2, "semeval")] == [None, None]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('1\t"No <e1>second</e1> one."', "needs one <e1>"),
        (SENTENCE + "Cause-Effect(e1,e3)", "in:2: expected a label"),
        (SENTENCE + "Other\nOther", "in:3: expected a comment"),
    ],
)
def test_a_bad_item_is_refused(text, cause):
    with pytest.raises(DocumentError, match=cause):
        read_drafts(text, "semeval")
