"""Texts that travel as columns become exactly the documents that they would as records."""

import json
import pickle
import subprocess
import sys
from collections import Counter
from datetime import date, datetime

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.formats import conversion, table
from sparkfcm.formats.conversion import convert
from sparkfcm.formats.files import Content, cut_lines, cut_records
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import RawTexts, Record

LINES = IngestOptions("text", per_line=True, parse=False)
SPACES = [chr(point) for point in range(0x3001) if chr(point).isspace()]
PIECES = [
    "Ada",
    "é",
    "東",
    ".",
    "<b>",
    "\0",
    "\ufeff",
    "\u200b",
    '{"a":',
    "[",
    "-DOCSTART-",
    '7\t"<e1>',
]


def outcome(items, options):
    rows, errors, skipped = [], [], Counter()
    for converted in convert(items, options):
        rows += converted.documents.to_pylist()
        errors += map(str, converted.errors)
        skipped += converted.skipped
    return sorted(rows, key=lambda row: row["source"]), sorted(errors), skipped


def as_records(items, options):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(conversion, "_texts_joined", list)
        patch.setattr(conversion, "_is_raw", lambda draft: False)
        return outcome(items, options)


@given(st.lists(st.sampled_from(PIECES) | st.sampled_from(SPACES) | st.just("\n"), max_size=30))
def test_lines(pieces):
    block = Content("a.txt", 7, "".join(pieces).replace("\r", "").encode())
    expected = as_records(cut_records([block], "", LINES), LINES)
    assert outcome(cut_lines(block, "", LINES, LINES.reader), LINES) == expected


def test_whole_files_with_every_kind_of_space_and_one_that_is_too_long():
    texts = [f"{space}Ada{space}left{space * 2}Acme.{space}" for space in SPACES]
    texts.append("a" * (MAX_CHARACTERS + 1))
    records = [Record(f"{number}.txt", None, text) for number, text in enumerate(texts)]
    options = LINES.replace(per_line=False)
    rows, errors, _ = found = outcome(records, options)
    assert found == as_records(records, options)
    assert len({row["doc_id"].partition("#")[2] for row in rows}) == 1
    assert any("the limit is" in error for error in errors)


ROWS = pa.record_batch(
    {
        "body": pa.array(["Ada left. Omar came.", None, "<p>", "x"], pa.large_string()),
        "number": [1, 2, None, 4],
        "name": ["a", " ", "c", "d"],
        "domain": pa.array(["news", None, "web", "news"]).dictionary_encode(),
        "day": [date(2027, 1, 2), None, None, date(2027, 1, 3)],
        "time": [datetime(2027, 1, 2, 3, 4), None, None, None],
        "score": [1.0, 0.25, None, 1e30],
        "sure": [True, False, None, True],
        "mentions": pa.nulls(4),
    }
)


@pytest.mark.parametrize("ids", [{}, {"doc_id": "number"}, {"doc_id": "name"}])
@pytest.mark.parametrize("metadata", [[], ["number", "name", "day", "time", "score", "sure"]])
def test_rows(ids, metadata):
    options = IngestOptions("table", columns={"text": "body"} | ids, metadata=metadata, parse=False)
    sources = [f"a.parquet:{number}" for number in range(1, 5)]
    items = list(table.read_rows(pa.array(sources), ROWS, options))
    assert isinstance(items[0], RawTexts)
    objects = (json.dumps(row, default=table._as_json) for row in ROWS.to_pylist())
    records = [Record(source, None, row) for source, row in zip(sources, objects, strict=True)]
    assert outcome(items, options) == as_records(records, options)


def test_texts_dicts_and_arrow_rows_give_the_same_documents():
    texts, options = ["Ada left. Omar came.", "", "Zoë"], IngestOptions(parse=False)
    labelled = [{"text": text, "sentences": []} for text in texts]
    for documents in ([{"text": text} for text in texts], labelled, pa.table({"text": texts})):
        assert read_documents(documents, options) == read_documents(texts, options)


def test_with_no_parse_neither_spacy_nor_torch_is_imported():
    code = (
        "import pickle, sys; from sparkfcm.formats.local import read_documents; "
        "read_documents(['A text.', {'text': 'Two'}], pickle.load(sys.stdin.buffer)); "
        "assert not {'spacy', 'torch'} & set(sys.modules)"
    )
    options = pickle.dumps(IngestOptions(parse=False, annotator="blank:de").for_workers())
    subprocess.run([sys.executable, "-c", code], input=options, check=True)
