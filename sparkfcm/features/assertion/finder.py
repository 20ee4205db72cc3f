"""The cue that decides each pair's assertion."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Spans
from sparkfcm.features.assertion.cues import ASSERTED, BUILT_IN, ENGLISH, KINDS, Cues, read_cues
from sparkfcm.features.assertion.phrases import Marks, PhraseTable, phrase_table
from sparkfcm.features.assertion.scope import NO_CUE, find_cues
from sparkfcm.primitives.lists import offsets_of, ranges


class FoundCues(NamedTuple):
    """One value per pair."""

    kind: np.ndarray  # a number in KINDS, or the next if no cue governs the pair
    start: np.ndarray  # the cue's first token
    length: np.ndarray

    def kinds(self) -> pa.Array:
        return pa.array([*KINDS, ASSERTED]).take(self.kind)

    def texts(self, docs: DocumentBatch) -> pa.Array:
        """Each cue's words in lower case, or null."""
        words, none = docs.words.values.take(ranges(self.start, self.length)), self.length == 0
        cues = pa.ListArray.from_arrays(offsets_of(self.length), words, mask=pa.array(none))
        return pc.utf8_lower(pc.binary_join(cues, " "))


class CueFinder:
    """Reads a language's built-in cues, if it has any, and over them the user's `own`."""

    def __init__(self, language: str = ENGLISH, own: Cues = ()) -> None:
        self._table = _table(language, own)

    def find(
        self, docs: DocumentBatch, first: Spans, second: Spans, wanted: np.ndarray | bool = True
    ) -> FoundCues:
        """Take the first of KINDS that governs each pair, if `wanted[pair, kind]`."""
        words = docs.written_words
        marks = Marks(*np.zeros((2, len(words)), np.int32))
        found = np.full((len(first.start), len(KINDS)), NO_CUE, np.int32)
        find_cues(self._table, words, first, second, marks, found)
        governs = (found != NO_CUE) & wanted
        has_cue, kind = governs.any(axis=1), governs.argmax(axis=1)
        start = found[np.arange(len(kind)), kind]
        length = (marks.end[start] - start) * has_cue
        return FoundCues(np.where(has_cue, kind, len(KINDS)), start, length)


@lru_cache(maxsize=4)
def _table(language: str, own: Cues) -> PhraseTable:
    return phrase_table(read_cues(BUILT_IN[language]) if language in BUILT_IN else (), own)
