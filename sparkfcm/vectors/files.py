"""Files of word vectors: word2vec's text and binary, GloVe's, and fastText's `.vec`."""

import codecs
import gzip
import io
import re
import zlib
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

import numpy as np

from sparkfcm.errors import SparkfcmError

MAX_DIMENSIONS = 4_096

_HEADER = re.compile(rb"\s*(\d{1,12})[ \t]+(\d{1,12})\s*")
_BINARY_NAME = re.compile(r"(?i)\.bin(\.gz)?$")
_FLOAT = np.dtype("<f4")

Entry = tuple[bytes, bytes]
"""A word, and its vector as little-endian floats."""


def read_vector_file(path: Path) -> tuple[list[str], np.ndarray]:
    """The words and their matrix. A name that ends in `.bin` or `.bin.gz` means binary."""
    words, values = [], bytearray()
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            for word, vector in _entries(file, binary=bool(_BINARY_NAME.search(path.name))):
                words.append(word.decode(errors="replace"))  # word2vec cuts long words anywhere
                values += vector
    except (OSError, EOFError, zlib.error, ValueError) as error:
        raise SparkfcmError(f"cannot read word vectors from {path}: {error}") from error
    if not words:
        raise SparkfcmError(f"{path} holds no word vectors")
    matrix = np.frombuffer(values, _FLOAT).reshape(len(words), -1)
    finite = np.isfinite(matrix.sum(axis=1))
    if not finite.all():
        raise SparkfcmError(f"in {path}, the vector of {words[finite.argmin()]!r} is not finite")
    return words, matrix


def _entries(file: io.BufferedIOBase, *, binary: bool) -> Iterator[Entry]:
    lines = ((number, line) for number, line in enumerate(file, 1) if line.strip())
    number, first = next(lines, (0, b""))
    first = first.removeprefix(codecs.BOM_UTF8)
    header = _HEADER.fullmatch(first)
    if binary and not header:
        raise ValueError("it lacks word2vec's header; of a fastText model, give the .vec file")
    if not first:
        return
    width = int(header[2]) if header else len(first.split()) - 1
    if not 0 < width <= MAX_DIMENSIONS:
        raise ValueError(f"line {number} implies {width} dimensions; use 1 to {MAX_DIMENSIONS:,}")
    if not header:
        yield from _text(chain([(number, first)], lines), width)
        return
    count = 0
    for entry in _binary(file, width) if binary else _text(lines, width):
        count += 1
        yield entry
    if count != int(header[1]):
        raise ValueError(f"its header promises {int(header[1]):,} words, and it has {count:,}")


def _text(lines: Iterable[tuple[int, bytes]], width: int) -> Iterator[Entry]:
    for number, line in lines:
        word, *cells = line.rsplit(None, width)  # some of GloVe's words hold spaces
        try:
            vector = np.array(cells, _FLOAT)
        except ValueError:
            vector = np.empty(0, _FLOAT)
        if len(vector) != width or re.search(rb"\s-?\d+\.\d+$", word):
            raise ValueError(
                f"line {number} is not a word and {width} numbers; a binary file's name must end "
                "in .bin"
            )
        yield word.strip(), vector.tobytes()


def _binary(file: io.BufferedIOBase, width: int) -> Iterator[Entry]:
    """A word, a space and its floats; word2vec itself adds a newline, and gensim does not."""
    entry = re.compile(rb"\n?([^ ]{0,2000}) (.{%d})" % (width * _FLOAT.itemsize), re.DOTALL)
    rest = b""
    while block := file.read(2**20):
        rest, end = rest + block, 0
        while found := entry.match(rest, end):
            end = found.end()
            yield found[1], found[2]
        rest = rest[end:]
        if len(rest) > len(block):
            break
    if rest.strip():
        raise ValueError("it is cut short, or is not in word2vec's binary format")
