"""doccano, Label Studio and Prodigy."""

import json

import pytest
from drafts import mention_texts, read_drafts, relation_texts
from format_samples import LINK, PRODIGY, REGIONS, RELATIONS, TEXT, label_studio_task

from sparkfcm.errors import DocumentError


@pytest.mark.parametrize("start", [3, 5], ids=["code points", "UTF-16"])
def test_offsets_after_emoji(start):
    text = "😀😀 Ada joined"
    value = {"start": start, "end": start + 3, "text": "Ada", "labels": ["PER"]}
    files = {
        "doccano": json.dumps({"text": text, "label": [[start, start + 3, "PER"]]}),
        "label-studio": label_studio_task([{"type": "labels", "value": value}], text),
    }
    for name, content in files.items():
        assert mention_texts(*read_drafts(content, name)) == [("Ada", "PER")]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("doccano", json.dumps({"text": TEXT, "entities": [], "relations": []})),
        ("label-studio", label_studio_task(REGIONS, was_cancelled=True)),
        ("prodigy", json.dumps(PRODIGY | {"answer": "ignore"})),
    ],
)
def test_what_nobody_finished_is_unlabelled(name, content):
    [draft] = read_drafts(content, name)
    assert (draft.text, draft.mentions, draft.relations) == (TEXT, None, None)


@pytest.mark.parametrize("direction", ["left", "bi"])
def test_a_label_studio_arrow_may_point_back(direction):
    link = LINK | {"from_id": "ORG", "to_id": "PER", "direction": direction}
    [draft] = read_drafts(label_studio_task([link, *REGIONS]), "label-studio")
    assert relation_texts(draft) == RELATIONS


def test_a_relation_with_no_label_does_not_become_a_negative():
    [draft] = read_drafts(label_studio_task([*REGIONS, LINK | {"labels": []}]), "label-studio")
    assert (draft.relations, draft.labelled_pairs) == ([], "listed")
    assert +draft.skipped == {"relations with no label": 1}


def test_token_offsets_do_not_pass_for_character_offsets():
    task = PRODIGY | {"spans": [{"start": 3, "end": 4, "text": "Acme"}]}
    with pytest.raises(DocumentError, match=r"is 'Acme', but \[3, 4\) holds ' '"):
        read_drafts(json.dumps(task), "prodigy")
