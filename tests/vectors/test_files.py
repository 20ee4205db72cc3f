import gzip
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.errors import SparkfcmError
from sparkfcm.vectors.files import read_vector_file
from sparkfcm.vectors.identity import identify
from sparkfcm.vectors.sources import load_vectors
from sparkfcm.vectors.table import read_vectors

WORDS = ["the", "café", "2"]
MATRIX = np.array([[1, 0.5], [-2, 0.25], [0, 3]], "<f4")
GLOVE = "the 1 0.5\ncafé -2 0.25\n2 0 3\n".encode()
ENTRIES = [f"{word} ".encode() + row.tobytes() for word, row in zip(WORDS, MATRIX, strict=True)]
FILES = {
    "glove.txt": GLOVE,
    "fasttext.vec": b"3 2\n" + GLOVE.replace(b"\n", b" \n"),
    "windows.txt": b"\xef\xbb\xbf3 2\r\n" + GLOVE.replace(b"\n", b"\r\n\r\n"),
    "word2vec.bin": b"3 2\n" + b"\n".join(ENTRIES) + b"\n",
    "gensim.bin.gz": gzip.compress(b"3 2\n" + b"".join(ENTRIES), mtime=0),
    "glove.txt.gz": gzip.compress(GLOVE, mtime=0),
}


@pytest.mark.parametrize("name", FILES)
def test_every_format_gives_the_same_vectors(name, tmp_path):
    (tmp_path / name).write_bytes(FILES[name])
    words, matrix = read_vector_file(tmp_path / name)
    assert (words, matrix.tolist()) == (WORDS, MATRIX.tolist())


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", GLOVE + b"short 1\n", "line 4 is not a word and 2 numbers"),
        ("a.txt", GLOVE + b"long 1.0 2.0 3.0\n", "line 4"),
        ("a.txt", GLOVE + b"odd nan 1\n", "'odd' is not finite"),
        ("a.vec", b"4 2\n" + GLOVE, "promises 4 words"),
        ("a.bin", FILES["word2vec.bin"][:-4], "cut short"),
        ("a.bin", b"\xba\x16O/\x0c", "give the .vec file"),
        ("a.txt", b"", "no word vectors"),
    ],
)
def test_a_bad_file_is_explained(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(SparkfcmError, match=cause):
        read_vector_file(tmp_path / name)


@given(name=st.sampled_from(list(FILES)), at=st.integers(0, 40), patch=st.binary(max_size=3))
def test_damage_gives_vectors_or_a_clear_error(tmp_path_factory, name, at, patch):
    path = tmp_path_factory.getbasetemp() / name
    path.write_bytes(FILES[name][:at] + patch + FILES[name][at + 2 :])
    with suppress(SparkfcmError):
        words, matrix = read_vector_file(path)
        assert len(words) == len(matrix)


def test_a_file_is_converted_once_and_again_when_it_changes(tmp_path, monkeypatch):
    monkeypatch.setenv("SPARKFCM_CACHE", str(tmp_path / "cache"))
    path = tmp_path / "glove.txt"
    path.write_bytes(GLOVE)
    converted = load_vectors(str(path))
    written = converted.stat().st_mtime_ns
    assert load_vectors(str(path)).stat().st_mtime_ns == written
    path.write_bytes(GLOVE + b"new york 1 1\nthe 2 2\n")
    wanted = identify(pa.array(["CAFÉ", "new york", "tea", "the"]))
    assert read_vectors(converted).rows_of(wanted).tolist() == [2, 0, 0, 1]
    assert read_vectors(load_vectors(str(path))).rows_of(wanted).tolist() == [2, 4, 0, 1]
