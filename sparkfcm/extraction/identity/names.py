"""The mentions of a batch by name, so that work on a name is done once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.documents.names import PRONOUNS, fold
from sparkfcm.primitives.distinct import distinct_strings, find_distinct
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import booleans
from sparkfcm.primitives.strings import Strings, as_strings

NONE = -1
"""In place of the number of a mention."""

_PRONOUNS = hash_strings(pa.array(PRONOUNS))
_ARTICLES = ("the ", "a ", "an ")
_SPACE, _ZERO, _NINE, _A, _Z = b" 09az"


class Names:
    """`written` and `folded` have a value for each distinct name; the rest, for each mention."""

    def __init__(self, docs: DocumentBatch, mentions: Mentions) -> None:
        self.docs, self.mentions = docs, mentions
        self.document = docs.document_of(mentions)
        texts = docs.texts.cut(self.document, mentions.start, mentions.end)
        self.number, self.written = distinct_strings(texts.cast(pa.string()))
        self.folded = fold_names(self.written)
        self.key = hash_strings(self.folded)[self.number]
        self.type = hash_strings(mentions.types)
        self.is_pronoun = among(hash_strings(self.written), _PRONOUNS)[self.number]

    def word_at(self, tokens: np.ndarray, mentions: np.ndarray) -> np.ndarray:
        """The hash of a token near each of some mentions, or 0 outside the mention's sentence."""
        spans = self.mentions.spans
        first, limit = spans.sentence_start[mentions], spans.sentence_end[mentions]
        inside = (first <= tokens) & (tokens < limit)
        return self.words(tokens * inside) * inside

    def words(self, tokens: np.ndarray) -> np.ndarray:
        """The hashes of some tokens, in lower case."""
        return hash_strings(pc.utf8_lower(self.docs.words.values.take(tokens)))


def fold_names(names: pa.Array) -> pa.Array:
    """`fold` for an array. Most names need only lower case."""
    lower, odd = pc.ascii_lower(names), np.empty(len(names), np.bool_)
    _mark_odd(as_strings(lower), odd)
    for article in _ARTICLES:
        odd |= booleans(pc.starts_with(lower, article))
    folded = pa.array(map(fold, names.filter(odd).to_pylist()), pa.string())
    places = np.arange(len(names))
    places[odd] = len(names) + np.arange(len(folded))
    return pa.concat_arrays([lower, folded]).take(places)


def among(hashes: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """`np.isin`, by a hash table and with no sort."""
    found = find_distinct(np.concatenate([wanted, hashes])).numbers
    return found[len(wanted) :] <= found[: len(wanted)].max(initial=NONE)


def sole_meaning(keys: np.ndarray, meanings: np.ndarray, wanted: np.ndarray) -> np.ndarray:
    """For each wanted key, its first place in `keys`, or NONE unless it has just one meaning."""
    numbers = find_distinct(np.concatenate([keys, wanted])).numbers
    own, places = numbers[: len(keys)], np.full(len(numbers), NONE)
    places[own] = len(keys)
    np.minimum.at(places, own, np.arange(len(keys)))
    places[own[meanings != meanings[places[own]]]] = NONE
    return places[numbers[len(keys) :]]


@kernel
def _mark_odd(names: Strings, odd: np.ndarray) -> None:
    """Mark those that are anything but words of a-z and 0-9 with one space between them."""
    for i in range(len(odd)):
        plain, last = True, _SPACE
        for byte in names.data[names.offsets[i] : names.offsets[i + 1]]:
            in_word = (byte >= _A) & (byte <= _Z) | (byte >= _ZERO) & (byte <= _NINE)
            plain &= in_word | (byte == _SPACE) & (last != _SPACE)
            last = byte
        odd[i] = not plain or last == _SPACE
