import pytest
from drafts import parsed_line, read_drafts

from sparkfcm.errors import DocumentError
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions


def test_numeric_ids_and_nested_metadata_become_text():
    [draft] = read_drafts(parsed_line(doc_id=7, metadata={"a": "é", "b": {"c": [1]}}), "jsonl")
    assert (draft.doc_id, draft.metadata) == ("7", {"a": "é", "b": '{"c": [1]}'})


def test_a_missing_key_differs_from_an_empty_list():
    lines = '{"doc_id": "a", "text": "x"}\n' + parsed_line(mentions=[], relations=[])
    found = [(draft.mentions, draft.relations) for draft in read_drafts(lines, "jsonl")]
    assert found == [(None, None), ([], [])]


def test_entity_ids_and_facts_reach_the_documents_table():
    fact = {"subject": "D1", "relation": "causes", "object": "rash"}
    mentions = [{"start": 0, "end": 7, "entity_id": " D1"}, {"start": 14, "end": 18}]
    given = [{"mentions": mentions, "facts": [fact, fact]}, {"facts": []}, {}]
    lines = [{"text": "Aspirin gives rash"} | fields for fields in given]
    rows = read_documents(lines, IngestOptions(parse=False, ner=False)).to_pylist()
    assert [row["facts"] for row in rows] == [[fact], [], None]
    assert [mention["entity_id"] for mention in rows[0]["mentions"]] == ["D1", None]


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
