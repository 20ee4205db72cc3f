import gzip
import subprocess
import sys

import pytest
from drafts import PARSED, parsed_line

from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import DocumentError
from sparkfcm.formats.local import read_documents, read_files
from sparkfcm.formats.options import IngestOptions


def test_files_and_dicts_give_the_same_table(tmp_path):
    path = tmp_path / "a.jsonl.gz"
    path.write_bytes(gzip.compress(parsed_line().encode()))
    table = read_files([path], IngestOptions())
    assert table.schema == DOCUMENTS
    assert table["source"].to_pylist() == ["a.jsonl.gz:1"]
    assert table.drop_columns("source") == read_documents([PARSED]).drop_columns("source")


def test_a_default_id_follows_the_name_and_the_text_but_not_the_folder(tmp_path):
    def doc_id(folder, word):
        path = tmp_path / folder / "a.conllu"
        path.parent.mkdir()
        path.write_text(f"1 {word} be VERB _ _ 0 root _ _")
        return read_files([path], IngestOptions("conllu"))["doc_id"][0].as_py()

    first = doc_id("here", "is")
    assert first.startswith("a.conllu:1#")
    assert first == doc_id("moved", "is") != doc_id("next", "was")


def test_a_repeated_id_names_both_sources():
    with pytest.raises(DocumentError, match=r"documents\[1\].*'d1'.*documents\[0\]"):
        read_documents([PARSED, PARSED | {"domain": "other"}])


def test_an_identical_repeat_is_skipped():
    assert read_documents([PARSED, PARSED]) == read_documents([PARSED])


def test_no_relation_labels_and_pairs_can_be_set():
    options = IngestOptions(no_relation=("works_for",), pairs="listed")
    [row] = read_documents([PARSED], options).to_pylist()
    assert row["relations"] == [{"subject": "m1", "object": "m2", "label": None, "weight": 1}]
    assert row["labelled_pairs"] == "listed"


def test_annotated_input_never_imports_spacy():
    script = (
        "import sys; from sparkfcm.formats.local import read_documents;"
        f"read_documents([{PARSED!r}]); print('spacy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "False"
