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

# From its spelling. The lowest bits are the kinds of character that it has.
CAPITALISED = 1 << 4
UNCAPITALISED = 1 << 5
NUMBER = 1 << 6  # starts with a digit
ITEM_NUMBER = 1 << 7  # "2", "3.1", "b" or "iv", with or without a full stop
LONG = 1 << 8  # too long to be a likely abbreviation
DOTTED = 1 << 9  # a word that ends in a full stop
INITIALS = 1 << 10  # "J", "U.S." or "i.v"
PERIOD = 1 << 11
ELLIPSIS = 1 << 12
EXCLAMATION = 1 << 13  # or a question mark
FULL_STOP = 1 << 14  # of a script that uses it for nothing else

# From lists, whatever its case.
OPENER = 1 << 15
CLOSER = 1 << 16
QUOTE = 1 << 17  # unless it is an OPENER or a CLOSER too, it may be either
PAUSE = 1 << 18  # no sentence starts with it
BAR = 1 << 19
STOP_WORD = 1 << 20
EXCEPTION = 1 << 21  # with a full stop, an abbreviation to the tokenizer

# From the lists that `english.py` explains.
TITLE = 1 << 22
ABBREVIATION = 1 << 23
FINAL_ABBREVIATION = 1 << 24
COMPANY_SUFFIX = 1 << 25
AFTER_COMPANY = 1 << 26
BEFORE_NUMBER = 1 << 27
LETTERED = 1 << 28
STARTER = 1 << 29
LINK = 1 << 30
REPORTING_VERB = 1 << 31

ENDING = DOTTED | PERIOD | ELLIPSIS | EXCLAMATION | FULL_STOP

_ANY_LANGUAGE = {
    OPENER: "( [ { `` ` ¿ ¡ „ \u201a 「 『 \uff08 《 -lrb- -lsb-",
    CLOSER: ") ] } '' ” \u2019 」 』 \uff09 》 -rrb- -rsb-",
    QUOTE: "\" ' “ ” „ \u2018 « »",
    PAUSE: ", ; : | \uff0c 、 ،",
    LINK: ", & ( / \uff0c 、 ،",
    BAR: "|",
    ITEM_NUMBER: "ii iii iv vi vii viii ix xi xii",
}
_ENGLISH = {
    TITLE: english.TITLES,
    ABBREVIATION: english.ABBREVIATIONS,
    FINAL_ABBREVIATION: english.FINAL_ABBREVIATIONS,
    COMPANY_SUFFIX | ABBREVIATION: english.COMPANY_SUFFIXES,
    AFTER_COMPANY: english.AFTER_COMPANIES,
    BEFORE_NUMBER: english.BEFORE_NUMBERS,
    LETTERED: english.LETTERED,
    STARTER: english.STARTERS,
    LINK: english.LINKS,
    REPORTING_VERB: english.REPORTING_VERBS,
}

_DOT, _DOTS = map(ord, ".…")
_EXCLAMATIONS = character_set("!?‼⁇⁈⁉؟")
_FULL_STOPS = character_set("。\uff01\uff1f｡।॥\u06d4\u0589።။។")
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
        return cues.view(np.uint32)


@inline
def is_acronym(cue: int) -> bool:
    """Unlike "Ms.", the "MS." of ordinary text can end a sentence."""
    return not cue & (LOWER | INITIALS)


@inline
def binds_to_next(cue: int, following: int, has_case: bool) -> bool:
    """Whether the full stop between two words is like that of "Dr. Voss" or "Fig. 2"."""
    if cue & BEFORE_NUMBER and following & DIGIT:
        return True
    return cue & TITLE != 0 and not (has_case and is_acronym(cue))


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
        if last in (_DOT, _DOTS):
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
