"""Gives relations their `assertion` and `assertion_cue`."""

from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Spans
from sparkfcm.extraction.assertion.cues import (
    ASSERTED,
    BUILT_IN,
    EXEMPT,
    HEDGED,
    KINDS,
    NEGATED,
    Cues,
    language_of,
    read_cues,
)
from sparkfcm.extraction.assertion.phrases import Marks, PhraseTable, phrase_table
from sparkfcm.extraction.assertion.scope import NO_CUE, find_cues
from sparkfcm.features.pairs import Pairs
from sparkfcm.models.model import RelationModel
from sparkfcm.primitives.lists import offsets_of, ranges

_VALUES = pa.array([HEDGED, NEGATED, NEGATED, ASSERTED])  # by kind, and then for no cue

_RARE = 0.05
"""Up to this share of a label's examples may have a kind of cue by accident."""


class Assertions(NamedTuple):
    """One value per relation."""

    assertion: pa.Array
    cue: pa.Array  # null if it is asserted


class Found(NamedTuple):
    """The cue that governs each pair. A hedge outranks a negation."""

    kind: np.ndarray  # its number in KINDS, or one past them if there is none
    start: np.ndarray  # a token
    length: np.ndarray


class CueFinder:
    """Reads a language's built-in cues, if it has any, and over them the user's `own`."""

    def __init__(self, language: str, own: Cues = ()) -> None:
        self._table = _table(language, own)

    def find(
        self, docs: DocumentBatch, first: Spans, second: Spans, counts: np.ndarray | bool = True
    ) -> Found:
        """`counts[pair, kind]` says whether a cue of that kind counts."""
        words = docs.written_words
        marks = Marks(*np.zeros((2, len(words)), np.int32))
        found = np.full((len(first.start), len(KINDS)), NO_CUE, np.int32)
        find_cues(self._table, words, first, second, marks, found)
        governs = (found != NO_CUE) & counts
        has_cue, kind = governs.any(axis=1), governs.argmax(axis=1)
        start = found[np.arange(len(kind)), kind]
        length = (marks.end[start] - start) * has_cue
        return Found(np.where(has_cue, kind, len(KINDS)), start, length)


class AssertionDetector:
    """Judges a model's rows."""

    def __init__(self, model: RelationModel, own: Cues) -> None:
        self._finder = CueFinder(model_language(model), own)
        examples = model.manifest.assertions
        self._counts = np.array(
            [
                np.logical_and(
                    kinds_that_count(examples.get(name or "", {})), (EXEMPT, name) not in own
                )
                for name in model.classes.names
            ]
        )

    def judge(
        self, docs: DocumentBatch, pairs: Pairs, labels: np.ndarray, chosen: np.ndarray
    ) -> Assertions:
        """Judge the `chosen` pairs. `labels` has every pair's class."""
        spans = pairs.first.take(chosen), pairs.second.take(chosen)
        return describe(docs, self._finder.find(docs, *spans, self._counts[labels[chosen]]))


def describe(docs: DocumentBatch, found: Found) -> Assertions:
    words, none = docs.words.values.take(ranges(found.start, found.length)), found.length == 0
    phrases = pa.ListArray.from_arrays(offsets_of(found.length), words, mask=pa.array(none))
    return Assertions(_VALUES.take(found.kind), pc.utf8_lower(pc.binary_join(phrases, " ")))


def kinds_that_count(examples: Mapping[str, int]) -> list[bool]:
    """For each of KINDS. A kind that is usual in a label's examples is part of its meaning."""
    total = max(sum(examples.values()), 1)
    hedged, negated, opposed = (examples.get(kind, 0) / total for kind in KINDS)
    is_negative = negated + opposed > 0.5
    return [
        hedged <= 0.5,
        not (is_negative and negated > _RARE),
        not (is_negative or opposed > _RARE),
    ]


def model_language(model: RelationModel) -> str:
    rules, manifest = model.tokenizer_rules, model.manifest
    return rules.language if rules else language_of([*manifest.annotators, manifest.vectors])


@lru_cache(maxsize=4)
def _table(language: str, own: Cues) -> PhraseTable:
    return phrase_table(read_cues(BUILT_IN[language]) if language in BUILT_IN else (), own)
