import pytest
from drafts import read_drafts

from sparkfcm.errors import DocumentError, SparkfcmError, UsageError
from sparkfcm.formats.options import IngestOptions, table_kind

SETTINGS = {"columns": {"doc_id": "id", "text": "body"}, "metadata": ["url"]}


@pytest.mark.parametrize(
    "files",
    [
        {"a.csv": 'id,body,url,lang\n007,"One, two;\nthree",x,en\n'},
        {"a.csv": 'Posts;;;\r\n\r\nid; body;url;lang;\r\n;;;\r\n007;"One, two;\nthree";x;en;'},
        {"a.csv": 'ID, Body, URL, lang\n007, "One, two;\nthree", x, en\n'},
        {"a.jsonl": '{"id": "007", "body": "One, two;\\nthree", "url": "x", "lang": "en"}'},
    ],
)
def test_columns_are_renamed_kept_or_counted(files):
    [draft] = read_drafts(files, "table", **SETTINGS)
    assert (draft.doc_id, draft.text, draft.metadata) == ("007", "One, two;\nthree", {"url": "x"})
    assert +draft.skipped == {"values of the column lang": 1}


def test_only_a_cell_that_starts_with_a_quote_is_quoted():
    text = 'text\tdomain\n"Go," she said.\ta\n"One\ttwo"\tb\n'
    with pytest.raises(DocumentError, match=r"a\.tsv:2: broken quoting"):
        read_drafts({"a.tsv": text}, "table")
    [draft] = read_drafts({"a.tsv": 'text\tdomain\nShe said, "Go".\ta\n'}, "table")
    assert (draft.text, draft.domain) == ('She said, "Go".', "a")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("id,words\n1,a", "a.csv:1: has no column 'body'"),
        ("id,body,url\n1,a\nb,x", "a.csv:2: 2 cells"),
        ("id,body\n1,a", "has no column 'url'"),
        ('id,body,url\n1,"a\nb",x\n2,a,b,x', "a.csv:4: 4 cells"),
        ('id,body,url\n1,"a,x\n2,b,x', "a.csv:2: broken quoting"),
        ("id,body,url,mentions\n1,a,x,Ada", "'mentions' is not JSON"),
    ],
)
def test_a_bad_table_is_explained(content, cause):
    with pytest.raises(DocumentError, match=cause):
        read_drafts({"a.csv": content}, "table", **SETTINGS)


def test_wrong_calls_are_explained():
    with pytest.raises(UsageError, match="names none of doc_id"):
        IngestOptions("table", columns={"body": "text"})
    with pytest.raises(SparkfcmError, match=r"a\.csv and b\.parquet"):
        table_kind(["a.csv", "b.parquet"])
