import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.primitives.distinct import distinct_strings, find_distinct
from sparkfcm.primitives.lists import sort_by


@given(st.lists(st.integers(-(2**63), 2**63 - 1) | st.integers(-3, 3)))
def test_values_are_numbered_in_order_of_first_sight(values):
    numbers, samples = find_distinct(np.array(values, np.int64))
    distinct = list(dict.fromkeys(values))
    assert [values[sample] for sample in samples] == distinct
    assert numbers.tolist() == list(map(distinct.index, values))


@given(st.lists(st.none() | st.text("aé", max_size=3)))
def test_a_null_string_counts_as_empty(strings):
    numbers, distinct = distinct_strings(pa.array(strings, pa.string()))
    assert distinct.take(numbers).to_pylist() == [string or "" for string in strings]
    assert len(distinct) == len({string or "" for string in strings})


@given(st.lists(st.integers(0, 5)))
def test_a_counting_sort_is_stable(groups):
    offsets, order = sort_by(np.array(groups, np.int32), 6)
    assert order.tolist() == np.argsort(groups, kind="stable").tolist()
    assert offsets.tolist() == [sum(group < limit for group in groups) for limit in range(7)]
