from pathlib import Path

import pytest
from builders import document, table
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.accuracy.assertion import judge, read_sentences
from sparkfcm.errors import UsageError
from sparkfcm.features.assertion.cues import language_of, read_cues

DEVELOPMENT = Path(__file__).with_name("assertion_development.txt").read_text("utf-8")
WORDS = 'not no whether if was absent , and or ( ) who that the Acme ? ; " of may'.split()  # noqa: SIM905


def test_a_cue_counts_only_where_it_governs_the_pair():
    lines = [line for line in DEVELOPMENT.splitlines() if line[:1].isalpha()]
    found = judge(read_sentences(lines)).to_pylist()
    assertions = [row["kind"].replace("opposed", "negated") for row in found]
    judged = zip(lines, assertions, strict=True)
    assert [line for line, ours in judged if not line.startswith(ours)] == []


def test_the_cue_is_the_longest_phrase_and_a_hedge_outranks_a_negation():
    lines = [
        "negated: There was NO EVIDENCE of {rash} with {lithium}.",
        "hedged: {Acme} might not buy {Globex}.",
        "asserted: {Acme} bought {Globex}.",
    ]
    assert judge(read_sentences(lines))["cue"].to_pylist() == ["no evidence of", "might", None]


@given(st.lists(st.sampled_from(WORDS), min_size=1, max_size=12), st.data())
def test_a_pair_is_judged_alike_whatever_documents_lie_around_it(words, data):
    starts = sorted(data.draw(st.integers(0, len(words) - 1)) for _ in range(2))
    mentions = [(start, data.draw(st.integers(start + 1, len(words))), "T") for start in starts]
    row = document(" ".join(words), mentions, [(0, "r", 1)])
    other = document(" ".join(reversed(WORDS)), [], [], doc_id="other")
    assert judge(table([other, row, other])) == judge(table([row]))


def test_a_file_of_cues_may_be_typed_loosely(tmp_path):
    text = (
        "# German\r\n[ Negated ]\r\nnicht,  nie # never\r\n\r\n[hedged]\r\nsoll|könnte wohl|,\r\n"
    )
    (tmp_path / "cues").write_text(text, "utf-8-sig", newline="")
    hedges = [("hedged", phrase) for phrase in ("soll wohl", "soll", "könnte wohl", "könnte")]
    assert read_cues(tmp_path / "cues") == (("negated", "nicht"), ("negated", "nie"), *hedges)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"nicht,negated", r"line 1: expected one of the headings \[hedged\]"),
        (b"[negated]\nnie\n[negation]\nnicht", "line 3: expected one of the headings"),
        (b"[negated]\n", "has no cues"),
        (b"[negated]\n" + b"a|b " * 60, "line 2: there are more than 100,000 phrases"),
        (b"[hedged]\nk\xf6nnte", "UTF-8"),
        (None, "cannot read the cues"),
    ],
)
def test_a_bad_file_of_cues_is_refused(tmp_path, content, message):
    if content:
        (tmp_path / "cues").write_bytes(content)
    with pytest.raises(UsageError, match=message):
        read_cues(tmp_path / "cues")


def test_a_language_is_read_from_the_name_of_a_pipeline():
    assert language_of([None, "my_vectors.txt", "/opt/de_core_news_md"]) == "de"
    assert language_of(["blank:fr", "en_core_web_md"]) == "fr"
    assert language_of(["my_vectors.txt"]) == "en"
