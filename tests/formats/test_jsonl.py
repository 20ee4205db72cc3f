import pytest
from drafts import parsed_line, read_drafts

from sparkfcm.errors import DocumentError


def test_numeric_ids_and_nested_metadata_become_text():
    [draft] = read_drafts(parsed_line(doc_id=7, metadata={"a": "é", "b": {"c": [1]}}), "jsonl")
    assert (draft.doc_id, draft.metadata) == ("7", {"a": "é", "b": '{"c": [1]}'})


def test_a_missing_key_differs_from_an_empty_list():
    lines = '{"doc_id": "a", "text": "x"}\n' + parsed_line(mentions=[], relations=[])
    found = [(draft.mentions, draft.relations) for draft in read_drafts(lines, "jsonl")]
    assert found == [(None, None), ([], [])]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("[1]", "one JSON object on each line"),
        ('{"doc_id": "a", "text": "\\ud800"}', "one JSON object on each line"),
        ('{"doc_id": "a"}', "document 'a': text is missing"),
        (parsed_line(lemmas=[None]), "lemmas.0 is None"),
        (parsed_line(mentions=[{"start": 0, "end": 2, "text": "Ada"}]), "holds 'Ad'"),
        (parsed_line(mentions=[{"start": 0, "end": 3, "head": 8}]), "not an index into tokens"),
    ],
)
def test_a_bad_line_is_refused(line, cause):
    with pytest.raises(DocumentError, match=cause):
        read_drafts(line, "jsonl")
