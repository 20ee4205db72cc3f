import numpy as np
import pyarrow as pa
from builders import tiny_vectors

from sparkfcm.vectors.identity import identify
from sparkfcm.vectors.table import read_vectors, write_vectors


def test_a_word_is_found_as_spelled_and_else_in_any_case(tmp_path):
    vectors = read_vectors(tiny_vectors(tmp_path, ["apple", "Apple", "NATO", "Nato", "école"]))
    words = pa.array(["apple", "Apple", "APPLE", "nato", "Nato", "ÉCOLE", "pear", ""])
    assert vectors.rows_of(identify(words)).tolist() == [1, 2, 1, 3, 4, 5, 0, 0]


def test_conditioning_evens_out_lengths_and_keeps_neighbours(tmp_path):
    matrix = np.random.default_rng(0).normal(size=(50, 15))
    matrix[1], matrix[2] = 100 * matrix[0] + matrix[3], 0
    words = pa.array(map(str, range(50)))
    vectors = read_vectors(write_vectors(tmp_path, words, np.arange(50), matrix))
    stored = (vectors.codes * vectors.scales[:, None])[1:]
    np.testing.assert_allclose(np.linalg.norm(stored, axis=1), 1, atol=0.02)
    assert np.argmax(stored[1:] @ stored[0]) == 0
