"""What each distinct word says about the end of a sentence, as bits."""

from collections import defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.segmentation import english
from sparkfcm.segmentation.characters import (
    ALPHANUMERIC,
    DIGIT,
    LETTER,
    LOWER,
    UPPER,
    Characters,
    character_set,
    decode,
    is_in,
    kind_of,
)
from sparkfcm.segmentation.rules import TokenizerRules

# From its spelling. The low bits are the kinds of character that the word has.
(
    CAPITALISED,
    UNCAPITALISED,
    NUMBER,  # starts with a digit
    ITEM_NUMBER,  # "2", "3.1", "b" or "iv", with or without a full stop
    LONG,  # too long to be a likely abbreviation
    DOTTED,  # a word that ends in a full stop
    INITIALS,  # "J", "U.S." or "i.v"
    PERIOD,
    ELLIPSIS,
    EXCLAMATION,  # or a question mark
    FULL_STOP,  # of a script that uses it for nothing else
) = (1 << bit for bit in range(4, 15))

# From lists, whatever its case.
(
    OPENER,
    CLOSER,
    QUOTE,  # opens or closes
    PAUSE,  # no sentence starts with it
    BAR,
    STOP_WORD,
    EXCEPTION,  # with a full stop, an abbreviation to the tokenizer
    TITLE,
    ABBREVIATION,
    FINAL_ABBREVIATION,
    BEFORE_NUMBER,
    LETTERED,
    STARTER,
    LINK,
    REPORTING_VERB,
) = (1 << bit for bit in range(15, 30))

ENDING = DOTTED | PERIOD | ELLIPSIS | EXCLAMATION | FULL_STOP

_ANY_LANGUAGE = {
    OPENER: "( [ { `` ` ¿ ¡ „ \u201a 「 『 \uff08 《 -lrb- -lsb-",
    CLOSER: ") ] } '' ” \u2019 」 』 \uff09 》 -rrb- -rsb-",
    QUOTE: "\" ' “ \u2018 « »",
    PAUSE: ", ; : | \uff0c 、 ،",
    LINK: ", & ( / \uff0c 、 ،",
    BAR: "|",
    ITEM_NUMBER: "ii iii iv vi vii viii ix xi xii",
}
_ENGLISH = {
    TITLE: english.TITLES,
    ABBREVIATION: english.ABBREVIATIONS,
    FINAL_ABBREVIATION: english.FINAL_ABBREVIATIONS,
    BEFORE_NUMBER: english.BEFORE_NUMBERS,
    LETTERED: english.LETTERED,
    STARTER: english.STARTERS,
    LINK: english.LINKS,
    REPORTING_VERB: english.REPORTING_VERBS,
}

_DOT, _DOTS = map(ord, ".…")
_EXCLAMATIONS = character_set("!?‼⁇⁈⁉؟")
_FULL_STOPS = character_set("。\uff01\uff1f\uff0e｡।॥\u06d4\u0589።။។")
_LONG_LETTERS = 5


class CueTable:
    def __init__(self, rules: TokenizerRules) -> None:
        abbreviations = {word[:-1].lower() for word in rules.exceptions if word.endswith(".")}
        lists = [(cue, words.split()) for cue, words in _ANY_LANGUAGE.items()]
        if rules.language == "en":
            lists += [(cue, words.split()) for cue, words in _ENGLISH.items()]
            abbreviations -= set(english.ORDINARY_WORDS.split())
        lists += [(STOP_WORD, rules.stop_words)]
        lists += [(EXCEPTION, list(abbreviations - {"", *rules.stop_words}))]
        cues: dict[str, int] = defaultdict(int)
        for cue, words in lists:
            for word in words:
                cues[word] |= cue
        self._index = build_index(hash_strings(pa.array(list(cues))), np.array([*cues.values()]))

    def cues(self, words: pa.Array) -> np.ndarray:
        cues = look_up(self._index, hash_strings(pc.ascii_rtrim(pc.utf8_lower(words), ".")))
        _add_spelling(decode(words), cues)
        return cues


@kernel
def _add_spelling(words: Characters, cues: np.ndarray) -> None:
    for number in range(len(cues)):
        word = words.points[words.offsets[number] : words.offsets[number + 1]]
        if len(word):
            cues[number] |= _spelling(word)


@inline
def _spelling(word: np.ndarray) -> int:
    kinds = dots = others = run = longest = 0  # a run is of letters and digits
    for point in word:
        kind = kind_of(point) & ALPHANUMERIC
        kinds |= kind
        dots += point == _DOT
        others += kind == 0 and point != _DOT
        run = run + 1 if kind else 0
        longest = max(longest, run)
    first, last = kind_of(word[0]), word[-1]
    if not kinds:
        if last == _DOT or last == _DOTS:
            return PERIOD if dots == 1 else ELLIPSIS
        return EXCLAMATION * is_in(_EXCLAMATIONS, last) | FULL_STOP * is_in(_FULL_STOPS, last)
    cues = kinds | DOTTED * (last == _DOT) | LONG * (longest >= _LONG_LETTERS)
    cues |= CAPITALISED * (first == UPPER) | UNCAPITALISED * (first == LOWER)
    cues |= NUMBER * (first == DIGIT)
    if others == 0:
        inner_dots = dots - int(last == _DOT)
        is_letter = kinds in (UPPER, LOWER) and len(word) - dots == 1
        cues |= ITEM_NUMBER * (is_letter or (not kinds & LETTER and longest <= 3))
        cues |= INITIALS * (is_letter or (inner_dots > 0 and longest <= 2 and not kinds & DIGIT))
    return cues
