"""Raw texts in; the documents table's token and sentence columns out."""

from collections import deque
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from sparkfcm.documents.schema import MAX_TOKENS_PER_SENTENCE, SENTENCE
from sparkfcm.primitives.distinct import distinct_strings
from sparkfcm.primitives.lists import gather, integers, lengths_of, offsets_of, owners_of, ranges
from sparkfcm.segmentation.characters import HIDDEN, Characters
from sparkfcm.segmentation.cleaning import clean
from sparkfcm.segmentation.cues import CLOSER, CueTable
from sparkfcm.segmentation.cutters import make_cutter
from sparkfcm.segmentation.lines import (
    NEW_LINE,
    NEW_SENTENCE,
    SPACED,
    Stream,
    measure_gaps,
    read_lines,
)
from sparkfcm.segmentation.rules import TokenizerRules
from sparkfcm.segmentation.sentences import read_punctuation
from sparkfcm.segmentation.tokens import Tokens, tokenize

_NO_SPANS = np.empty((2, 0), np.int32)


@dataclass(frozen=True)
class Segments:
    """Columns of the documents table, with a row for each text."""

    token_starts: pa.ListArray
    token_ends: pa.ListArray
    sentences: pa.ListArray
    vocabulary: pa.Array  # the batch's distinct words
    word_numbers: np.ndarray  # each token's place in `vocabulary`, through all the texts

    @property
    def words(self) -> pa.ListArray:
        """Spelt out only on demand, since scoring needs just the numbers."""
        words = self.vocabulary.take(self.word_numbers)
        return pa.ListArray.from_arrays(self.token_starts.offsets, words)

    def columns(self) -> dict[str, pa.Array]:
        names = ("token_starts", "token_ends", "words", "sentences")
        return {name: getattr(self, name) for name in names}


class Segmenter:
    """Finds tokens and sentences. A text's result depends on that text and the rules alone.

    Words are NFC and free of markup. Offsets count code points of the text as given. A null text
    has no tokens. Threads may share a segmenter.
    """

    def __init__(self, rules: TokenizerRules) -> None:
        self._cutter = make_cutter(rules)
        self._cue_table = CueTable(rules)

    def segment(self, texts: pa.Array, sentences: pa.Array | None = None) -> Segments:
        """Split each text.

        `sentences` may give, for each text, null or a list of structs with `start` and `end`.
        These stay whole up to the schema's limit, and any text between them is split as usual.
        """
        characters = clean(texts)
        given = _given_spans(sentences, characters)
        tokens = tokenize(characters.points, np.union1d(characters.offsets, given), self._cutter)
        offsets = tokens.starts.searchsorted(characters.offsets).astype(np.int32)
        firsts = _sentence_starts(characters, tokens, self._cues(tokens), offsets, given)

        shifts = np.repeat(characters.offsets[:-1], np.diff(offsets))
        starts, ends = tokens.starts - shifts, tokens.ends - shifts
        return Segments(
            pa.ListArray.from_arrays(offsets, starts),
            pa.ListArray.from_arrays(offsets, ends),
            _sentence_column(firsts, offsets, starts, ends),
            tokens.vocabulary,
            tokens.numbers,
        )

    def split_sentences(
        self, texts: pa.Array, token_starts: pa.Array, token_ends: pa.Array, words: pa.Array
    ) -> pa.ListArray:
        """The `sentences` column for texts that have their tokens."""
        characters = clean(texts)
        counts = lengths_of(words)
        starts, ends = integers(token_starts.flatten()), integers(token_ends.flatten())
        if not all(np.array_equal(counts, lengths_of(c)) for c in (token_starts, token_ends)):
            raise ValueError("each word needs one start and one end")
        offsets = offsets_of(counts)
        _check_spans(starts, ends, owners_of(offsets), characters)
        shifts = np.repeat(characters.offsets[:-1], counts)
        tokens = Tokens(starts + shifts, ends + shifts, *distinct_strings(words.flatten()))
        cues = self._cues(tokens)
        cues[_is_markup(characters, tokens)] = CLOSER  # a footnote's mark stays with its sentence
        firsts = _sentence_starts(characters, tokens, cues, offsets, _NO_SPANS)
        return _sentence_column(firsts, offsets, starts, ends)

    def _cues(self, tokens: Tokens) -> np.ndarray:
        return gather(self._cue_table.cues(tokens.vocabulary), tokens.numbers)


_made: deque[tuple[TokenizerRules, Segmenter]] = deque(maxlen=4)


def segmenter_for(rules: TokenizerRules) -> Segmenter:
    """One that lasts from call to call, since it takes a while to make and remembers outlines."""
    for known, segmenter in list(_made):
        if known is rules or known == rules:
            return segmenter
    _made.appendleft((rules, segmenter := Segmenter(rules)))
    return segmenter


def _sentence_starts(
    characters: Characters, tokens: Tokens, cues: np.ndarray, offsets: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """The tokens that start a sentence, then the number of tokens."""
    gaps = np.empty(len(cues) + 1, np.uint8)
    stream = Stream(tokens.starts, tokens.ends, cues, gaps)
    measure_gaps(characters.points, stream)
    gaps[offsets] = NEW_SENTENCE
    read_lines(stream, np.flatnonzero(gaps >= NEW_LINE))
    read_punctuation(cues, gaps, np.flatnonzero(gaps == NEW_SENTENCE))
    if given.size:
        firsts, lasts = tokens.starts.searchsorted(given)
        gaps[ranges(firsts, lasts - firsts)] = SPACED
        gaps[firsts] = gaps[lasts] = NEW_SENTENCE
    return _within_limit(np.flatnonzero(gaps == NEW_SENTENCE))


def _is_markup(characters: Characters, tokens: Tokens) -> np.ndarray:
    hidden = np.append(characters.points == HIDDEN, False)
    return hidden[tokens.starts] & hidden[tokens.ends - 1] & (tokens.starts < tokens.ends)


def _given_spans(sentences: pa.Array | None, characters: Characters) -> np.ndarray:
    """Starts and ends among the batch's code points, shaped (2, spans)."""
    if sentences is None:
        return _NO_SPANS
    if len(sentences) != len(characters.offsets) - 1:
        raise ValueError("each text needs one list of sentences, or null")
    spans, owners = sentences.flatten(), owners_of(offsets_of(lengths_of(sentences)))
    if not len(spans):
        return _NO_SPANS
    starts, ends = integers(spans.field("start")), integers(spans.field("end"))
    _check_spans(starts, ends, owners, characters)
    return np.stack([starts, ends]) + characters.offsets[owners]


def _check_spans(
    starts: np.ndarray, ends: np.ndarray, owners: np.ndarray, characters: Characters
) -> None:
    """Kernels check no bounds."""
    bad = (starts < 0) | (ends < starts) | (ends > np.diff(characters.offsets)[owners])
    for span in np.flatnonzero(bad)[:1]:
        raise ValueError(f"the span ({starts[span]}, {ends[span]}) is not in text {owners[span]}")


def _within_limit(firsts: np.ndarray) -> np.ndarray:
    """Cut the sentences that are too long for the schema."""
    too_long = np.flatnonzero(np.diff(firsts) > MAX_TOKENS_PER_SENTENCE)
    cuts = [np.arange(firsts[i], firsts[i + 1], MAX_TOKENS_PER_SENTENCE) for i in too_long]
    return np.union1d(firsts, np.concatenate(cuts)) if cuts else firsts


def _sentence_column(
    firsts: np.ndarray, offsets: np.ndarray, starts: np.ndarray, ends: np.ndarray
) -> pa.ListArray:
    """`offsets` has each text's first token."""
    by_text = firsts.searchsorted(offsets).astype(np.int32)
    first, last = firsts[:-1].astype(np.int32), firsts[1:].astype(np.int32)
    shifts = np.repeat(offsets[:-1], np.diff(by_text))
    fields = [starts[first], ends[last - 1], first - shifts, last - shifts]
    return pa.ListArray.from_arrays(by_text, pa.StructArray.from_arrays(fields, fields=SENTENCE))
