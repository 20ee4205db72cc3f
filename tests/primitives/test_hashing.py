import literal
import numpy as np
import pyarrow as pa
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.primitives.hashing import hash_runs, hash_strings, symbol
from sparkfcm.primitives.index import SievedIndex, build_index, look_up
from sparkfcm.vectors.identity import identify

INT64 = st.integers(-(2**63), 2**63 - 1)


def test_the_hashes_that_key_stored_models_never_change():
    words = pa.array(["acme", "Acme", "東京😀", "", None])
    assert hash_strings(words).tolist() == [
        1824974491358987820,
        -7556136843838431932,
        -8280778848723627204,
        0,
        0,
    ]
    assert identify(words).tolist() == [
        1824974491358330880,
        1824974491358949939,
        -8280778848723795968,
        0,
        0,
    ]


@given(st.lists(st.text()), st.integers(0, 2))
def test_a_symbol_is_the_hash_of_its_string(strings, skipped):
    array = pa.array(strings, pa.string())[skipped:]
    assert hash_strings(array).tolist() == [symbol(string) for string in strings[skipped:]]


@given(INT64, INT64)
def test_a_run_is_mixed_in_order(one, other):
    [mixed] = hash_runs(np.array([one, other]), np.int32([0]), np.int32([2])).view(np.uint64)
    assert mixed == literal.mix(literal.mix(0, one), other)


@given(st.lists(INT64 | st.integers(-3, 3)), st.lists(INT64 | st.integers(-3, 3)))
def test_an_index_finds_the_first_of_equal_keys(keys, others):
    rows = look_up(build_index(np.array(keys, np.int64)), np.array(keys + others, np.int64))
    assert rows.tolist() == [keys.index(key) + 1 if key in keys else 0 for key in keys + others]


@given(st.lists(INT64, unique=True), st.lists(INT64 | st.integers(-3, 3)))
def test_a_sieved_index_finds_just_the_keys_that_it_holds(keys, others):
    wanted = others + keys[::-1]
    positions, rows = SievedIndex(np.array(keys, np.int64)).find(np.array(wanted, np.int64))
    expected = [(i, keys.index(key) + 1) for i, key in enumerate(wanted) if key in keys]
    assert list(zip(positions.tolist(), rows.tolist(), strict=True)) == expected
