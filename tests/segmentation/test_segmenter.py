import unicodedata
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sparkfcm.documents.schema import DOCUMENTS, MAX_TOKENS_PER_SENTENCE
from sparkfcm.segmentation import cutters
from sparkfcm.segmentation.rules import load_rules
from sparkfcm.segmentation.segmenter import Segmenter

PARTS = [
    *"<>&;#[]()*_`~|•-=.!?\"'\\/:,1²aAé😀。 \t\n\r\f\0\x1f\xad\u0301\u200d",
    *["<b>", "</b>", "<p>", "<br>", "<td>", "<sup>", "</sup>", "<script>", "</script>", "<x>"],
    *["</x>", "<!--", "-->", "&amp;", "&#10;", "&#769;", "[1]", "](a.b)", "\n- ", "\n# ", "\n1. "],
    *["Dr.", "don't", " the ", "Turin", "works", "U.S.", ". ", "\n\n"],
]
texts = st.lists(st.sampled_from(PARTS), max_size=30).map("".join)


def rows(segmenter, batch, sentences=None):
    found = segmenter.segment(pa.array(batch, pa.string()), sentences)
    return pa.table(found.columns()).to_pylist()


def spans(sentences):
    return [(sentence["start"], sentence["end"]) for sentence in sentences]


def test_columns_have_the_schemas_types(segmenter):
    found = segmenter.segment(pa.array(["a b a.", None, "", " <p> ", "b"]))
    assert all(column.type == DOCUMENTS.field(n).type for n, column in found.columns().items())
    assert found.words.to_pylist() == [["a", "b", "a."], [], [], [], ["b"]]
    assert found.vocabulary.to_pylist() == ["a", "b", "a."]
    assert found.word_numbers.tolist() == [0, 1, 2, 1]
    assert rows(segmenter, []) == []


def test_any_kind_of_string_array_will_do(segmenter):
    plain = pa.array(["Zoë left.", "Ada stayed."])
    expected = segmenter.segment(plain).columns()
    sliced = pa.array(["é", *plain.to_pylist(), "z"])[1:3]
    for array in (sliced, plain.cast(pa.large_string())):
        assert segmenter.segment(array).columns() == expected


@settings(max_examples=400)
@given(st.lists(texts, max_size=4))
def test_any_text_gives_a_sound_row_whatever_its_batch(segmenter, batch):
    for text, row in zip(batch, rows(segmenter, batch), strict=True):
        assert [row] == rows(segmenter, [text])
        starts, ends, words = row["token_starts"], row["token_ends"], row["words"]
        assert all(start < end for start, end in zip(starts, ends, strict=True))
        assert all(end <= start for end, start in zip(ends, [*starts[1:], len(text)], strict=False))
        assert all(w.split() == [w] and unicodedata.is_normalized("NFC", w) for w in words)
        edges = [sentence["token_start"] for sentence in row["sentences"]] + [len(words)]
        assert edges[0] == 0
        assert [tuple(sentence.values()) for sentence in row["sentences"]] == [
            (starts[first], ends[last - 1], first, last) for first, last in pairwise(edges)
        ]


def test_neither_the_cache_nor_threads_change_a_result(segmenter, monkeypatch):
    batch = [f"({n}-year-old) Ada's well-known {'x' * n}, isn't it? Yes." for n in range(200)]
    monkeypatch.setattr(cutters, "CACHED_OUTLINES", 2)
    forgetful = [Segmenter(load_rules("blank:en")) for _ in range(3)]
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(lambda own: rows(own, batch), forgetful))
    assert results == [rows(segmenter, batch)] * 3


def test_given_sentences_stay_whole_and_the_rest_is_split(segmenter):
    text = "Ada left. Omar stayedLena came. We met. It rained."
    listed = pa.array([None, [{"start": 0, "end": 21}, {"start": 21, "end": 31}]])
    free, held = rows(segmenter, [text, text], listed)
    assert spans(free["sentences"]) == [(0, 9), (10, 31), (32, 39), (40, 50)]
    assert spans(held["sentences"]) == [(0, 21), (21, 31), (32, 39), (40, 50)]
    assert held["words"][4:6] == ["stayed", "Lena"]


@pytest.mark.parametrize(("start", "end"), [(-1, 2), (2, 1), (0, 4), (0, None)])
def test_a_span_outside_its_text_is_refused(segmenter, start, end):
    kind = pa.list_(pa.struct({"start": pa.int32(), "end": pa.int32()}))
    with pytest.raises(ValueError, match="is not in text 0"):
        rows(segmenter, ["abc"], pa.array([[{"start": start, "end": end}]], kind))


def split_tokenised(segmenter, text, words):
    starts, end = [], 0
    for word in words:
        starts.append(text.index(word, end))
        end = starts[-1] + len(word)
    ends = [start + len(word) for start, word in zip(starts, words, strict=True)]
    found = segmenter.split_sentences(*(pa.array([c]) for c in (text, starts, ends, words)))
    return [text[start:end] for start, end in spans(found[0].as_py())]


def test_tokenised_text_is_split_into_sentences(segmenter):
    expected = ['Dr. Voss said , " Go . "', '" Why ?! " he asked .', "( See Fig. 2 . )", "Done"]
    text = " ".join(expected)
    assert split_tokenised(segmenter, text, text.split()) == expected


def test_given_tokens_may_include_markup(segmenter):
    text = "Ada left.[1] Omar stayed\n- Lena came"
    words = ["Ada", "left", ".", "[", "1", "]", "Omar", "stayed", "-", "Lena", "came"]
    assert split_tokenised(segmenter, text, words) == ["Ada left.[1]", "Omar stayed", "- Lena came"]


def test_a_sentence_beyond_the_limit_is_cut(segmenter):
    (row,) = rows(segmenter, ["word " * (2 * MAX_TOKENS_PER_SENTENCE + 5)])
    sizes = [sentence["token_end"] - sentence["token_start"] for sentence in row["sentences"]]
    assert sizes == [MAX_TOKENS_PER_SENTENCE, MAX_TOKENS_PER_SENTENCE, 5]


RUNS = ["!", "a.", ":@", "<a ", "<!--", "<script>", "<sup>[", "<p># a", "[", "[1]", "[a](", "&amp"]
RUNS += ["*a ", "- ", "# ", "> ", "\n", "\f", "a\n", ". ", '" ', "\u0323\u0301", "\u200b", "\xad"]


@pytest.mark.parametrize("run", RUNS)
def test_text_around_a_hostile_run_survives(segmenter, run):
    """At this size, quadratic time would not end."""
    found = segmenter.segment(pa.array([f"First\n{run * 500_000} x\n\nLast"]))
    words = found.words.flatten()
    assert (words[0].as_py(), words[-1].as_py()) == ("First", "Last")
