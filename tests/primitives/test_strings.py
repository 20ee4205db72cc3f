import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.primitives.strings import Texts


@given(st.lists(st.none() | st.text("a é東😀\u200d", max_size=5)), st.integers(0, 2))
def test_every_piece_is_cut_by_code_point(strings, skipped):
    texts = Texts(pa.array(strings, pa.string())[skipped:])
    strings = [string or "" for string in strings[skipped:]]
    pieces = [
        (number, start, end)
        for number, string in enumerate(strings)
        for end in range(len(string) + 1)
        for start in range(end + 1)
    ]
    cut = texts.cut(*np.array(pieces, np.int32).reshape(-1, 3).T)
    assert texts.lengths.tolist() == list(map(len, strings))
    assert cut.to_pylist() == [strings[number][start:end] for number, start, end in pieces]
