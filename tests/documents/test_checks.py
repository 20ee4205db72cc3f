import pytest
from drafts import PARSED

from sparkfcm.errors import DocumentError
from sparkfcm.formats.local import read_documents

RELATION = PARSED["relations"][0]


def row(**changes):
    return read_documents([PARSED | changes]).to_pylist()[0]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"mentions": [{"start": 30, "end": 40}]}, "not within the text's 32 characters"),
        ({"mentions": [{"id": "m", "start": 0, "end": 3}] * 2}, "2 mentions have the id 'm'"),
        ({"mentions": [{"start": 0, "end": 3, "head": 2}], "relations": None}, "lies outside"),
        ({"mentions": [{"start": 0, "end": 3}] * 1001}, "1,001 mentions and the limit is 1,000"),
        ({"relations": [RELATION | {"object": "m9"}]}, "'m9', which is not the id"),
        ({"relations": [RELATION | {"weight": float("nan")}]}, "weight nan"),
        ({"heads": [1, 0, -1, 2, 2, 6, -1, 6]}, "cycle; heads count tokens from 0"),
        ({"heads": [1, 2, -1, 2, 2, 6, -1, 8]}, "has head 8, of 8 tokens"),
        ({"heads": [2, 3, 0, 3, 3, 7, 0, 7]}, "labelled root but has head 0"),
        ({"sentences": [[0, 9], [10, 32]]}, "token 1 has head 2 in another sentence"),
        ({"sentences": [[0, 2], [2, 32]]}, "ends inside token 0"),
        ({"tokens": PARSED["tokens"][::-1]}, "must be in order"),
        ({"tokens": None}, "without tokens"),
        ({"pos": ["X"]}, "pos has 1 values for 8 tokens"),
        ({"ner": ["PER"] * 8}, "use IOB2"),
        ({"text": "x" * 10_000_001}, "limit is 10,000,000"),
    ],
)
def test_a_bad_document_is_named_with_its_cause(changes, cause):
    with pytest.raises(DocumentError, match=rf"documents\[0\]: document 'd1': .*{cause}"):
        row(**changes)


def test_a_root_may_be_null_or_its_own_head():
    assert row(heads=[1, 2, None, 2, 2, 6, 6, 6]) == row()


def test_a_given_parse_settles_sentences_and_mention_heads():
    found = row()
    assert [(s["token_start"], s["token_end"]) for s in found["sentences"]] == [(0, 5), (5, 8)]
    assert [mention["head"] for mention in found["mentions"]] == [1, 3]


def test_mentions_are_trimmed_and_sorted_and_not_headed_by_punctuation():
    spans = [{"start": 16, "end": 23}, {"start": 0, "end": 10, "head": 0}]
    found = [(m["id"], m["start"], m["end"], m["head"]) for m in row(mentions=spans)["mentions"]]
    assert found == [("m2", 0, 9, 0), ("m1", 17, 22, 3)]


def test_whitespace_tokens_are_dropped_from_every_layer():
    layers = {"lemmas": ["a", " ", "b"], "pos": ["X", "SPACE", "X"], "heads": [1, 2, 2]}
    tokens = [[0, 1], [2, 3], [3, 4]]
    found = row(text="a  b", tokens=tokens, deps=None, mentions=None, relations=None, **layers)
    assert (found["words"], found["pos"], found["heads"]) == (["a", "b"], ["X", "X"], [1, -1])


def test_spaces_around_a_type_or_label_do_not_make_a_new_one():
    mentions = [PARSED["mentions"][0] | {"type": " PER "}, PARSED["mentions"][1] | {"type": ""}]
    assert row(mentions=mentions, relations=[RELATION | {"label": "works_for "}]) == row()
