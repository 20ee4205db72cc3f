"""Where word vectors come from. Each source is converted once a host."""

import hashlib
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparkfcm.cache import filled_folder
from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import require_pipeline
from sparkfcm.vectors.files import read_vector_file
from sparkfcm.vectors.spacy_pipelines import load_spacy
from sparkfcm.vectors.table import FORMAT_VERSION, write_vectors

Source = tuple[pa.Array, np.ndarray, np.ndarray]
"""Words, the row of each, and the matrix."""


def load_vectors(name: str) -> Path:
    """Return our file for a spaCy pipeline's name or folder, or for a local file of vectors."""
    path = Path(name).expanduser()
    if path.is_dir():
        return _converted(_stamp(path / "vocab" / "vectors"), lambda: _from_spacy(str(path)))
    if path.exists() or not name.isidentifier():
        return _converted(_stamp(path), lambda: _from_file(path))
    require_pipeline(name)
    return _converted(f"{name} {metadata.version(name)}", lambda: _from_spacy(name))


def _stamp(path: Path) -> str:
    if not path.is_file():
        raise SparkfcmError(
            f"there are no word vectors at {path}; give a local file, or a spaCy pipeline"
        )
    return f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}"


def _converted(stamp: str, read: Callable[[], Source]) -> Path:
    key = hashlib.sha256(f"{FORMAT_VERSION} {stamp}".encode()).hexdigest()[:16]
    folder = filled_folder(f"vectors/{key}")
    return next(folder.glob("*.arrays"), None) or write_vectors(folder, *read())


def _from_file(path: Path) -> Source:
    words, matrix = read_vector_file(path)
    return pa.array(words), np.arange(len(words)), matrix


def _from_spacy(name: str) -> Source:
    vocabulary = load_spacy(name, enable=[]).vocab
    vectors = vocabulary.vectors
    if not vectors.key2row:
        raise SparkfcmError(f"the spaCy pipeline {name!r} has no word vectors; name one that has")
    words = pa.array([vocabulary.strings[key] for key in vectors.key2row])
    return words, np.fromiter(vectors.key2row.values(), np.int64), np.asarray(vectors.data)
