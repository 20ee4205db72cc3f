"""Finds where tokens start inside chunks, the runs of text without spaces.

Rules tell few words apart: "(Turin-based)," and "(Oslo-born)," split alike. So a kernel reduces
each chunk to an outline, here "(Qqq-qqq),", in which only the words that the rules name are spelt
out. Python sees each distinct outline once, and there are few however large the vocabulary is.
"""

import re
import threading
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise
from typing import Protocol

import numpy as np

from sparkfcm.primitives.distinct import find_distinct
from sparkfcm.primitives.hashing import hash_runs
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lists import offsets_of, ranges
from sparkfcm.segmentation.affixes import MAX_CHUNK, AffixSplitter
from sparkfcm.segmentation.characters import (
    COMBINING,
    DIGIT,
    LETTER,
    LOWER,
    UPPER,
    Characters,
    as_text,
    at,
    find,
    hash_of,
    kind_of,
    name_table,
    skip,
)
from sparkfcm.segmentation.rules import TokenizerRules, load_tokenizer_only

CACHED_OUTLINES = 30_000

_HYPHEN, _SEVEN, _ALEF = map(ord, "-7\u05d0")
_GREEK, _CYRILLIC, _ARMENIAN = 0x370, 0x400, 0x530
_LATIN_Q, _GREEK_PSI, _CYRILLIC_ZHE = map(ord, "Q\u03a8\u0416")

_RUN = re.compile(r"[^\W\d_]{2,}|\d{2,}")
_ESCAPE = re.compile(r"\\(?:u\w{4}|U\w{8}|.)")

# Sudachi refuses long input, so Japanese goes to its tokenizer about a sentence at a time.
_PASSAGE = re.compile("[^\u3002]{1,4000}\u3002?|\u3002")


class Cutter(Protocol):
    def token_starts(self, chunks: Characters) -> np.ndarray:
        """For each of `chunks.points`, whether a token starts there."""


def make_cutter(rules: TokenizerRules) -> Cutter:
    return RuleCutter(rules) if rules.pipeline is None else SpacyCutter(rules.pipeline)


class RuleCutter:
    def __init__(self, rules: TokenizerRules) -> None:
        splitter = AffixSplitter(rules)
        patterns = " ".join(filter(None, (rules.prefixes, rules.suffixes, rules.infixes)))
        named = _RUN.findall(" ".join([_ESCAPE.sub(" ", patterns), *splitter.exceptions]))
        self._named = name_table(dict.fromkeys(named, 1))
        # French names hundreds of hyphenated words, in patterns that cannot be read as a list.
        self._spell_hyphenated = rules.whole_tokens is not None
        self._split = lru_cache(CACHED_OUTLINES)(lambda outline: _flags(splitter.split(outline)))

    def token_starts(self, chunks: Characters) -> np.ndarray:
        outlines = Characters(np.zeros_like(chunks.offsets), np.empty_like(chunks.points))
        sources = np.empty_like(chunks.points)
        _outline(chunks, self._named, self._spell_hyphenated, outlines, sources)
        firsts, lasts = outlines.offsets[:-1], outlines.offsets[1:]
        numbers, samples = find_distinct(hash_runs(outlines.points, firsts, lasts))

        lengths = (lasts - firsts)[samples]
        offsets = offsets_of(lengths)
        text = as_text(outlines.points[ranges(firsts[samples], lengths)])
        flags = b"".join([self._split(text[a:b]) for a, b in pairwise(offsets.tolist())])

        starts = np.zeros(len(chunks.points), np.bool_)
        _copy_flags(np.frombuffer(flags, np.bool_), offsets[numbers], outlines, sources, starts)
        return starts


class SpacyCutter:
    """For languages without spaces, whose tokenizers are dictionaries or models."""

    def __init__(self, pipeline: str) -> None:
        self._nlp = load_tokenizer_only(pipeline)
        self._one_thread = threading.Lock()

    def token_starts(self, chunks: Characters) -> np.ndarray:
        text, starts = as_text(chunks.points), np.zeros(len(chunks.points), np.bool_)
        # Outside a memory zone, spaCy would keep every word that it has met.
        with self._one_thread, self._nlp.memory_zone():
            for start, end in pairwise(chunks.offsets.tolist()):
                for passage in _PASSAGE.finditer(text, start, end):
                    found = self._nlp.tokenizer(passage[0]).to_array("IDX").astype(np.int64)
                    starts[passage.start() + found[found < len(passage[0])]] = True
        starts[chunks.offsets[:-1]] = True
        return starts


def _flags(tokens: Iterable[str]) -> bytes:
    """A byte for each character, which is 1 where a token starts."""
    return b"".join([b"\1".ljust(len(token), b"\0") for token in tokens])


@inline
def _stand_in(point: int) -> int:
    """One character for all those of the same script and case."""
    kind = kind_of(point)
    if kind == DIGIT:
        return _SEVEN if point < _GREEK else point
    if not kind & (UPPER | LOWER) and not (kind & COMBINING and point < _GREEK):
        return _ALEF
    capital = _LATIN_Q
    if _GREEK <= point < _ARMENIAN:
        capital = _GREEK_PSI if point < _CYRILLIC else _CYRILLIC_ZHE
    return capital if kind == UPPER else capital + 32


@kernel
def _outline(
    chunks: Characters,
    named: np.ndarray,
    spell_hyphenated: bool,
    outlines: Characters,
    sources: np.ndarray,
) -> None:
    """A run of letters or digits that is not `named` keeps stand-ins for its first and last two.

    `sources` gets the position in `chunks.points` of each character of an outline.
    """
    size = 0
    for number in range(len(chunks.offsets) - 1):
        base, limit = chunks.offsets[number], size + MAX_CHUNK
        chunk, start = chunks.points[base : chunks.offsets[number + 1]], 0
        while start < len(chunk) and size < limit:
            kind = kind_of(chunk[start])
            end = max(skip(chunk, start, LETTER if kind & LETTER else kind & DIGIT), start + 1)
            spelt = end - start == 1 or find(named, hash_of(chunk, start, end, False)) != 0
            if spell_hyphenated and end - start < 30:
                spelt |= at(chunk, start - 1) == _HYPHEN or at(chunk, end) == _HYPHEN
            position = start
            while position < end:
                outlines.points[size] = chunk[position] if spelt else _stand_in(chunk[position])
                sources[size] = base + position
                size += 1
                position = position + 1 if spelt else max(position + 1, end - 2)
            start = end
        outlines.offsets[number + 1] = size


@kernel
def _copy_flags(
    flags: np.ndarray,
    first_flags: np.ndarray,
    outlines: Characters,
    sources: np.ndarray,
    starts: np.ndarray,
) -> None:
    for number, first_flag in enumerate(first_flags):
        first = outlines.offsets[number]
        for position in range(first, outlines.offsets[number + 1]):
            starts[sources[position]] = flags[first_flag + position - first]
