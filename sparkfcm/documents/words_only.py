"""A batch as the fast model reads it: words, their spelling and their vectors, and no annotation.

Word classes stand in for tags. A sentence in capitals or in lower case first gets each word's
usual case back, marked as a guess.
"""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions, Tokens, WordClasses
from sparkfcm.documents.spelling import CAPITALISED, DIGIT, LOWER, UPPER, Spelling, spell
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import gather, join
from sparkfcm.vectors.identity import LOWER_CASE, identify
from sparkfcm.vectors.table import Vectors
from sparkfcm.vectors.traits import ACRONYM, FUNCTION_WORD, MOSTLY_CAPITALISED, WordTraits

GUESSED_CASE = 64
"""A bit of `Spelling.case`: the text did not show this word's case."""

_LETTERS = UPPER | LOWER
_SHORTEST_HEADLINE = 4

# By usual case: how surely a capital marks a name. 0 is for a word without a vector.
_NAME_LIKENESS = np.array([0, 1, 1, 2, 2, 3, 3, 3])

# The only tags that are worked out: those by which lists and heads are found.
_LIST_WORDS = [symbol(w) & LOWER_CASE for w in "and or nor but the a an und oder et ou y".split()]  # noqa: SIM905
_TAGS = [symbol(tag) for tag in ("CCONJ", "PUNCT", "NUM")]


class WordsOnlyBatch(DocumentBatch):
    """With `hide_case`, every sentence is read as if it lacked case, which training asks for."""

    def __init__(self, docs: DocumentBatch, vectors: Vectors, *, hide_case: bool = False) -> None:
        vars(self).update(vars(docs))  # whatever has been worked out already
        for name in ("tokens", "given_mentions"):
            vars(self).pop(name, None)
        self._written, self._vectors, self._hide_case = docs, vectors, hide_case

    @cached_property
    def sentence_keys(self) -> np.ndarray:
        return self._written.sentence_keys

    @property
    def written_words(self) -> np.ndarray:
        return self._written.written_words

    @cached_property
    def tokens(self) -> Tokens:
        numbers, identities, spelling, traits = self._with_case_restored()
        case, lower = spelling.case, identities & LOWER_CASE
        is_symbol = case & (_LETTERS | DIGIT) == 0
        tags = np.select([np.isin(lower, _LIST_WORDS), is_symbol, case & _LETTERS == 0], _TAGS)
        likeness = _NAME_LIKENESS[traits.usual_case] * (case & CAPITALISED != 0)
        kind = np.where(
            is_symbol | (traits.rarity == FUNCTION_WORD),
            lower + (case & CAPITALISED),
            case + 2 * GUESSED_CASE * likeness,
        )
        return self._written.tokens._replace(
            word=gather(identities, numbers),
            pos=gather(tags, numbers),
            spelling=Spelling(*(gather(field, numbers) for field in spelling)),
            classes=WordClasses(*(gather(f.astype(np.int64), numbers) for f in (*traits, kind))),
            word_number=numbers,
            distinct_words=identities,
        )

    @cached_property
    def given_mentions(self) -> Mentions:
        """With the heads that they would have if they were found."""
        given = self._written.given_mentions
        return replace(given, spans=self.new_spans(given.spans.start, given.spans.end))

    def _with_case_restored(self) -> tuple[np.ndarray, np.ndarray, Spelling, WordTraits]:
        """Each token's number in a vocabulary, and its words' identities, spelling and traits."""
        (numbers, words), bounds = self._written.vocabulary, self.sentence_bounds
        identities = self._written.tokens.distinct_words
        spelling, traits = spell(words), self._vectors.traits_of(identities)
        caseless = np.zeros(len(bounds) - 1, np.bool_)
        _mark_caseless(numbers, spelling.case, traits.rarity == FUNCTION_WORD, bounds, caseless)
        caseless |= self._hide_case
        if not caseless.any():
            return numbers, identities, spelling, traits
        tokens, numbers = np.flatnonzero(caseless.repeat(np.diff(bounds))), numbers.copy()
        lacking, new_numbers = np.unique(numbers[tokens], return_inverse=True)
        numbers[tokens] = len(words) + new_numbers
        usual = _in_usual_case(words.take(lacking), traits.usual_case[lacking])
        return (
            numbers,
            np.append(identities, identify(usual)),
            join([spelling, _as_guessed(spell(usual))]),
            join([traits, WordTraits(*(field[lacking] for field in traits))]),
        )


def _in_usual_case(words: pa.Array, usual_case: np.ndarray) -> pa.Array:
    """A word without a vector is taken for a name."""
    lower, capitalised = (
        pc.utf8_lower(words),
        (usual_case == 0) | (usual_case >= MOSTLY_CAPITALISED),
    )
    others = pc.if_else(capitalised, pc.utf8_capitalize(lower), lower)
    return pc.if_else(usual_case == ACRONYM, pc.utf8_upper(words), others)


def _as_guessed(spelling: Spelling) -> Spelling:
    """Give guesses features of their own, so that a model learns how far to trust them."""
    is_word = spelling.case & _LETTERS != 0
    case = spelling.case | GUESSED_CASE * is_word
    return spelling._replace(shape=spelling.shape + is_word, case=case)


@kernel
def _mark_caseless(
    numbers: np.ndarray,
    case: np.ndarray,
    is_function_word: np.ndarray,
    bounds: np.ndarray,
    caseless: np.ndarray,
) -> None:
    """All in lower case, all in capitals, or a headline that capitalises even "The" and "Of"."""
    for sentence in range(len(caseless)):
        seen = words = capitalised = inner_function_words = 0
        for word in numbers[bounds[sentence] : bounds[sentence + 1]]:
            is_word = case[word] & _LETTERS != 0
            inner_function_words += is_word & is_function_word[word] & (words > 0)
            seen, words = seen | case[word], words + is_word
            capitalised += case[word] & CAPITALISED != 0
        is_headline = words == capitalised >= _SHORTEST_HEADLINE and inner_function_words > 0
        caseless[sentence] = words > 1 and (is_headline or seen & _LETTERS != _LETTERS)
