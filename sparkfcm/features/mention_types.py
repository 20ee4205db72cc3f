"""Where the types that features are conjoined with come from (the FCM paper's Appendix 1)."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparkfcm.errors import SparkfcmError
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.vectors.identity import LOWER_CASE, identify

GIVEN, NER, WORDNET, BROWN, ENTITIES, NONE = "given", "ner", "wordnet", "brown", "entities", "none"
LAYERS_OF_SOURCE = {NER: {"ner"}, WORDNET: {"lemmas"}}

NO_LEXICON = np.zeros((0, 2), np.int64)

_BROWN_PREFIX = 5


class MentionTypes:
    """Gives each argument of a pair a type's hash, or 0 where it has none."""

    def __init__(self, source: str, lexicon: np.ndarray = NO_LEXICON) -> None:
        """`lexicon` has a (key, type) row per word."""
        self._source = source
        self._index = build_index(np.ascontiguousarray(lexicon[:, 0]))
        self._types = np.append(0, lexicon[:, 1])

    def of(self, arguments: pa.StructArray) -> np.ndarray:
        if self._source in (GIVEN, ENTITIES):
            return hash_strings(arguments.field("type"))
        word, lemma, ner = (np.array(arguments.field(name)) for name in ("word", "lemma", "ner"))
        if self._source == NER:
            return ner
        rows = look_up(self._index, word)
        rows = np.where(rows, rows, look_up(self._index, word & LOWER_CASE))
        if self._source == WORDNET:
            rows = np.where(rows, rows, look_up(self._index, lemma))
        return self._types[rows]


def read_lexicon(source: str, path: Path) -> np.ndarray:
    """Read a WordNet 3 folder or a file of Brown cluster paths."""
    try:
        entries = list((_supersenses if source == WORDNET else _clusters)(path))
        words, types = (pa.array(column) for column in zip(*entries, strict=True))
    except (OSError, ValueError, LookupError) as error:
        expected = "a WordNet 3 folder" if source == WORDNET else "a 'path word count' file"
        raise SparkfcmError(f"cannot read {path} as {expected}: {error}") from None
    return np.column_stack([identify(words), hash_strings(types)])


def _rows(path: Path) -> Iterator[list[str]]:
    # WordNet's files open with a licence, indented.
    with path.open(encoding="utf-8-sig") as lines:
        yield from (line.split() for line in lines if line.strip() and not line.startswith("  "))


def _supersenses(folder: Path) -> Iterator[tuple[str, str]]:
    """Each noun with the lexicographer file of its first sense."""
    file_of_synset = {row[0]: row[1] for row in _rows(folder / "data.noun")}
    for row in _rows(folder / "index.noun"):
        yield row[0], "supersense " + file_of_synset[row[-int(row[2])]]


def _clusters(path: Path) -> Iterator[tuple[str, str]]:
    for bits, word, *_ in _rows(path):
        if bits.strip("01"):
            raise ValueError(f"{bits!r} is not a path of bits")
        yield word, bits[:_BROWN_PREFIX]
