"""Word vectors, conditioned for SGD and stored at one byte a dimension."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.array_file import read_arrays, write_arrays
from sparkfcm.primitives.index import build_index, empty_index, look_up
from sparkfcm.primitives.lanes import LANES, padded
from sparkfcm.vectors.identity import LOWER_CASE, identify
from sparkfcm.vectors.traits import WordTraits, find_traits

FORMAT_VERSION = 4

_WHITENING_SAMPLE = 100_000
_PRESENCE = 0.1
_ROWS_AT_ONCE = 20_000
_NO_TRAITS = np.zeros((len(WordTraits._fields), 1), np.int16)


class Vectors(NamedTuple):
    """Word `row` has the vector `codes[row] * scales[row]`. Row 0 stands for unknown words."""

    codes: np.ndarray  # int8 (rows, dimensions)
    scales: np.ndarray  # float32 (rows,)
    index: np.ndarray  # type: ignore[assignment]  # word identity to row
    traits: np.ndarray = _NO_TRAITS  # int16 (4, rows); the files of older models lack them

    def rows_of(self, identities: np.ndarray) -> np.ndarray:
        """Find each word as it is spelled, else in lower case."""
        rows = look_up(self.index, identities)
        missing = np.flatnonzero(rows == 0)
        rows[missing] = look_up(self.index, identities[missing] & LOWER_CASE)
        return rows

    def traits_of(self, identities: np.ndarray) -> WordTraits:
        return WordTraits(*self.traits[:, self.rows_of(identities)])


def read_vectors(path: Path | None) -> Vectors:
    """Map a vectors file. No file gives a table in which every word is unknown."""
    if path is None:
        return Vectors(np.zeros((1, LANES), np.int8), np.zeros(1, np.float32), empty_index(0))
    arrays = read_arrays(path)
    return Vectors(**{name: arrays[name] for name in Vectors._fields if name in arrays})


def listed_words(path: Path) -> pa.Array:
    """The words of a vectors file, the frequent ones first."""
    listed = pa.array([read_arrays(path)["spellings"].tobytes()], pa.large_string())
    return pc.split_pattern(listed, "\n").flatten().cast(pa.string())


def spell_out(path: Path, identities: np.ndarray) -> dict[int, str]:
    """Find the words behind those of some identities that a vectors file lists."""
    words = listed_words(path)
    known = identify(words)
    found = np.flatnonzero(look_up(build_index(identities), known))
    return dict(zip(known[found].tolist(), words.take(found).to_pylist(), strict=True))


def write_vectors(folder: Path, words: pa.Array, rows: np.ndarray, matrix: np.ndarray) -> Path:
    """Condition and store `matrix`, in which `words[i]` has row `rows[i]`, frequent words first.

    Vectors become unit-length, centred and half-whitened. One more dimension is the same for every
    word, so that a role counts whatever fills it, and another marks the unknown word.
    """
    count, width = matrix.shape
    sample = _unit(matrix[:_WHITENING_SAMPLE])
    centre = sample.mean(axis=0)
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(sample.T, bias=True)))
    floor = variances.max() * 1e-3 + 1e-12
    whitening = (axes * np.maximum(variances, floor) ** -0.25).astype(np.float32)

    codes = np.zeros((count + 1, padded(width + 2)), np.int8)
    scales = np.empty(count + 1, np.float32)
    codes[0, width : width + 2] = 127 * _PRESENCE * 2, 127
    scales[0] = 0.5 / 127
    for start in range(0, count, _ROWS_AT_ONCE):
        block = _unit((_unit(matrix[start : start + _ROWS_AT_ONCE]) - centre) @ whitening)
        block = np.column_stack([block, np.full(len(block), _PRESENCE, np.float32)])
        target = slice(start + 1, start + 1 + len(block))
        scales[target] = np.abs(block).max(axis=1) / 127
        codes[target, : width + 1] = np.rint(block / scales[target, None])

    # A word that is listed only with capitals also answers for its lower-case form.
    identities = identify(words)
    uncased = np.setdiff1d(identities & LOWER_CASE, identities)
    listed, first = np.unique(identities & LOWER_CASE, return_index=True)
    keys = np.append(identities, uncased)
    key_rows = np.append(rows, rows[first[np.searchsorted(listed, uncased)]]).astype(np.int64) + 1
    traits = find_traits(words, key_rows[: len(words)], codes[:, :width])
    arrays = Vectors(codes, scales, build_index(keys, key_rows), traits)._asdict()
    arrays["spellings"] = np.frombuffer("\n".join(words.to_pylist()).encode(), np.uint8)
    return write_arrays(folder, arrays)


def _unit(matrix: np.ndarray) -> np.ndarray:
    matrix = matrix.astype(np.float32)
    return matrix / np.maximum(np.linalg.norm(matrix, axis=1, keepdims=True), 1e-12)
