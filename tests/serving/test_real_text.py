"""The demo's models on text as it is really found."""

import json
from pathlib import Path

import pytest
from builders import folder_of

import sparkfcm

CASES = Path(__file__).with_name("cases")
MARKUP, LINES = (json.loads((CASES / f"{name}.json").read_bytes()) for name in ("markup", "lines"))


@pytest.fixture(scope="module", params=[["extractor"], ["relation_model", "entity_model"]], ids=str)
def predictor(request):
    return sparkfcm.load(*(folder_of(request.getfixturevalue(f"demo_{n}")) for n in request.param))


@pytest.mark.parametrize("text", MARKUP[1:])
def test_markup_changes_no_relation_and_offsets_point_into_the_text_as_given(predictor, text):
    [clean], [row] = (predictor.relations(one).to_pylist() for one in (MARKUP[0], text))
    for column in ("relation", "probability", "subject_type", "object_type", "evidence_word"):
        assert row[column] == clean[column]
    for role, first, last in (("subject", "Lucien", "Abadie"), ("object", "Tama", "lines")):
        covered = text[row[f"{role}_start"] : row[f"{role}_end"]]
        assert covered == row[f"{role}_text"]
        assert covered.startswith(first)
        assert covered.endswith(last)


@pytest.mark.parametrize("text", LINES)
def test_no_mention_or_relation_reaches_across_bullets_headlines_or_rows(predictor, text):
    mentions = predictor.entities(text)["mention_text"].to_pylist()
    assert "Corvane Bank" in mentions
    assert not any("\n" in mention or "|" in mention for mention in mentions)
    rows = predictor.relations(text).to_pylist()
    assert not any("\n" in row["sentence_text"] for row in rows)
    if "founded" in text:
        assert ("Omar Tell", "Corvane Bank") in {
            (r["subject_text"], r["object_text"]) for r in rows
        }
