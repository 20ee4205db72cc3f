"""Cuts words into an encoder's word pieces, and long sentences into overlapping windows."""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.primitives.distinct import distinct_strings
from sparkfcm.primitives.lists import offsets_of, ranges

MAX_PIECES_PER_WORD = 24
_MAX_CHARACTERS_PER_WORD = 100


class Window(NamedTuple):
    """One input of the encoder."""

    ids: np.ndarray  # with the special tokens at both ends
    own: slice  # the pieces whose vectors come from this window; the others are context


class Pieces(NamedTuple):
    """A sentence. Its windows' own pieces, joined, are each of its pieces once."""

    windows: list[Window]
    per_word: np.ndarray  # (words,): how many pieces each has


class PieceTokenizer:
    """`definition` is the text of a tokenizer.json, and `window` the longest input to make."""

    def __init__(self, definition: str, window: int) -> None:
        from tokenizers import Tokenizer

        self.definition, self.window = definition, window
        self._tokenizer = Tokenizer.from_str(definition)
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a document is only text
        sample = self._tokenizer.encode(" -")
        plain = np.flatnonzero(np.equal(sample.special_tokens_mask, 0))
        self._opening, self._blank, self._closing = np.split(sample.ids, [plain[0], plain[-1] + 1])

    def split(self, corpus: DocumentBatch, sentences: np.ndarray) -> list[Pieces]:
        tokens, bounds = tokens_of(corpus, sentences)
        numbers, distinct = distinct_strings(corpus.words.values.take(tokens))
        spelt = [self._spell(word or "") for word in distinct.to_pylist()]
        lengths = np.array([len(ids) for ids in spelt], np.int32)
        per_word = lengths[numbers]
        ids = np.concatenate([self._blank[:0], *spelt])
        ids, offsets = ids[ranges(offsets_of(lengths)[numbers], per_word)], offsets_of(per_word)
        return [
            Pieces(self._windows(ids[offsets[start] : offsets[end]]), per_word[start:end])
            for start, end in pairwise(bounds.tolist())
        ]

    def _spell(self, word: str) -> list[int]:
        # Always after a space, so that tokenised training text looks the same as raw text.
        text = " " + word[:_MAX_CHARACTERS_PER_WORD]
        ids = self._tokenizer.encode(text, add_special_tokens=False).ids
        return ids[:MAX_PIECES_PER_WORD] or self._blank.tolist()

    def _windows(self, ids: np.ndarray) -> list[Window]:
        """Every piece has a sixth of a window on each side, as far as the sentence goes."""
        room = self.window - len(self._opening) - len(self._closing)
        margin = room // 6
        cuts = [0, *range(room - margin, len(ids) - margin, room - 2 * margin), len(ids)]
        windows = []
        for own_start, own_end in pairwise(cuts):
            start = max(min(own_start - margin, len(ids) - room), 0)
            framed = np.concatenate([self._opening, ids[start : start + room], self._closing])
            shift = len(self._opening) - start
            windows.append(Window(framed, slice(own_start + shift, own_end + shift)))
        return windows


def tokens_of(corpus: DocumentBatch, sentences: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The tokens of some sentences, and where among them each sentence starts and the last ends."""
    starts = corpus.sentence_bounds[sentences]
    lengths = corpus.sentence_bounds[sentences + 1] - starts
    return ranges(starts, lengths), offsets_of(lengths)
