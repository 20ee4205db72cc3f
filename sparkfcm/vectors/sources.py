"""Where word vectors come from. Each source is converted once a host."""

import hashlib
from collections.abc import Callable
from importlib import metadata
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparkfcm.cache import cache_folder
from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import require_pipeline
from sparkfcm.vectors.table import FORMAT_VERSION, write_vectors

Source = tuple[pa.Array, np.ndarray, np.ndarray]
"""Words, the row of each, and the matrix."""


def load_vectors(name: str) -> Path:
    """Return the vectors file for a spaCy pipeline, given by name or by folder."""
    if Path(name).is_dir():
        return _converted(_stamp(Path(name, "vocab", "vectors")), lambda: _from_spacy(name))
    require_pipeline(name)
    return _converted(f"{name} {metadata.version(name)}", lambda: _from_spacy(name))


def _stamp(path: Path) -> str:
    if not path.is_file():
        raise SparkfcmError(f"there are no word vectors at {path}")
    return f"{path.resolve()} {path.stat().st_size} {path.stat().st_mtime_ns}"


def _converted(stamp: str, read: Callable[[], Source]) -> Path:
    key = hashlib.sha256(f"{FORMAT_VERSION} {stamp}".encode()).hexdigest()[:16]
    folder = cache_folder(f"vectors/{key}")
    return next(folder.glob("*.arrays"), None) or write_vectors(folder, *read())


def _from_spacy(name: str) -> Source:
    import spacy

    vocabulary = spacy.load(name, enable=[]).vocab
    vectors = vocabulary.vectors
    if not vectors.key2row:
        raise SparkfcmError(f"the spaCy pipeline {name!r} has no word vectors; name one that has")
    words = pa.array([vocabulary.strings[key] for key in vectors.key2row])
    return words, np.fromiter(vectors.key2row.values(), np.int64), np.asarray(vectors.data)
