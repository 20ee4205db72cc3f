"""Surnames and pronouns that can mean only one of the people whom a document names."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.extraction.identity.names import NONE, Names, among, sole_meaning
from sparkfcm.primitives.distinct import find_distinct
from sparkfcm.primitives.hashing import hash_pairs, hash_strings, symbol
from sparkfcm.primitives.lists import booleans, offsets_of, owners_of, ranges

# Only people go by their last word: York is not New York.
_PERSON_TYPE = re.compile(
    r"(?i)(per|pers|person|peop|people|human|politician|scientist|researcher|writer|author"
    r"|(musical)?artist|actor|athlete|player|employee)([-_./:].*)?"
)
_CAPITALISED = r"\p{Lu}[\pL.'\x{2019}-]*"
_PARTICLE = "(?:al|bin|da|de|del|della|den|der|di|du|el|ibn|la|le|van|von)[ -]"
_PROPER_NAME = rf"^{_CAPITALISED}(?:\s+(?:{_PARTICLE})*{_CAPITALISED}){{0,3}}$"


def _hashes(words: str) -> np.ndarray:
    return hash_strings(pa.array(words.split()))


_TITLES = _hashes("mr ms dr prof professor president senator judge justice governor general")
_RELATIVES = _hashes("mrs mrs. miss lady madame")
_MR, _MS = _hashes("mr mr."), _hashes("ms ms.")
_HE, _SHE = _hashes("he his him himself"), _hashes("she her hers herself")
_SUBJECTS, _WHO, _COMMA = _hashes("he she his her"), _hashes("who whose whom"), symbol(",")
# People whom a pronoun may mean, though a model of names does not find them.
_UNNAMED = _hashes("""man woman boy girl child baby person someone somebody mother father parent
wife husband spouse widow son daughter sister brother aunt uncle niece nephew cousin grandmother
grandfather friend girlfriend boyfriend partner colleague boss manager assistant secretary deputy
successor predecessor rival neighbour neighbor teacher student doctor nurse patient lawyer judge
officer spokesman spokeswoman chairman chairwoman king queen president minister""")


class People:
    """The mentions of people. Each array has a value for each of them, in text order."""

    def __init__(self, names: Names) -> None:
        self.names = names
        kinds = find_distinct(names.type)
        types = names.mentions.types.take(kinds.samples).to_pylist()
        is_person = np.array([bool(_PERSON_TYPE.fullmatch(kind or "")) for kind in types], np.bool_)
        self.mention = np.flatnonzero(is_person[kinds.numbers])
        self.key, self.document = names.key[self.mention], names.document[self.mention]
        self.start = names.mentions.spans.start[self.mention]
        self.is_pronoun = names.is_pronoun[self.mention]

        own, samples = find_distinct(hash_strings(names.written)[names.number[self.mention]])
        numbers = names.number[self.mention[samples]]
        written = names.written.take(numbers)
        self.is_name = booleans(pc.match_substring_regex(written, _PROPER_NAME))[own]
        self.is_name &= ~self.is_pronoun
        words = pc.split_pattern(names.folded.take(numbers), " ")
        hashes, offsets = hash_strings(words.values), words.offsets.to_numpy()
        self.first_word, self.last_word = hashes[offsets[:-1]][own], hashes[offsets[1:] - 1][own]
        self.last_but_one = hashes[np.maximum(offsets[1:] - 2, offsets[:-1])][own]
        self.length = np.diff(offsets)[own]

    def join_surnames(self, targets: np.ndarray) -> None:
        """Point a surname at the one longer name that ends in it. No other may have that word."""
        titled = (self.length == 2) & among(self.first_word, _TITLES)
        short = np.flatnonzero(self.is_name & ((self.length == 1) | titled))
        long = np.flatnonzero((self.length > 1) & ~titled)
        surname = hash_pairs(self.document, self.last_word)
        words = self.last_word, self.first_word, self.last_but_one  # as in "John Smith Jr."
        keys = np.concatenate([hash_pairs(self.document[long], word[long]) for word in words])
        meanings = hash_pairs(self.key[long], self.names.type[self.mention[long]])
        found = sole_meaning(keys, np.tile(meanings, len(words)), surname[short])

        before = self.names.word_at(self.start[short] - 1, self.mention[short])
        title = np.where(titled[short], self.first_word[short], before)
        mr, ms, relative = (surname[short[among(title, one)]] for one in (_MR, _MS, _RELATIVES))
        shared = among(surname[short], np.append(relative, np.intersect1d(mr, ms)))
        joined = (found != NONE) & (found < len(long)) & ~shared
        short, full = short[joined], long[found[joined]]
        sound = self.is_name[full] & ~among(self.first_word[full], _RELATIVES)
        targets[self.mention[short[sound]]] = self.mention[full[sound]]

    def join_pronouns(self, targets: np.ndarray) -> None:
        """Point a pronoun at the name that it stands for. `targets` has the short forms."""
        if self.is_pronoun.any():
            pronouns, antecedents = np.hstack([self._relatives(), self._subjects(targets)])
            targets[self.mention[pronouns]] = targets[self.mention[antecedents]]

    def _relatives(self) -> np.ndarray:
        """As in "Ada Byron, who". Two rows: the pronouns and their antecedents."""
        who = 1 + np.flatnonzero((self.is_pronoun & among(self.key, _WHO))[1:] & self.is_name[:-1])
        end = self.names.mentions.spans.end[self.mention[who - 1]]
        comma = self.names.word_at(end, self.mention[who]) == _COMMA
        who = who[(self.start[who] == end + comma) & (self.document[who] == self.document[who - 1])]
        return np.array([who, who - 1])

    def _subjects(self, targets: np.ndarray) -> np.ndarray:
        """A sentence starts with "She", and the last one with the only person that it has."""
        sentence = self.names.mentions.sentence[self.mention]
        opens = self.start == self.names.mentions.spans.sentence_start[self.mention]
        pronouns = np.flatnonzero(opens & self.is_pronoun & among(self.key, _SUBJECTS))
        # Within that sentence, a pronoun of the same gender is taken for the same person.
        he, she = (self.is_pronoun & among(self.key, words) for words in (_HE, _SHE))
        found = []
        for own, opposite in ((he, _SHE), (she, _HE)):
            others, asking = np.flatnonzero(~own), pronouns[own[pronouns]]
            place = hash_pairs(self.document[others], sentence[others])
            previous = hash_pairs(self.document[asking], sentence[asking] - 1)
            sole = sole_meaning(place, self.names.key[targets[self.mention[others]]], previous)
            asking, name = asking[sole != NONE], others[sole[sole != NONE]]
            rivals = self._sentence_has(name, np.append(_UNNAMED, opposite))
            found.append(np.array([asking, name])[:, self.is_name[name] & opens[name] & ~rivals])
        return np.hstack(found)

    def _sentence_has(self, people: np.ndarray, words: np.ndarray) -> np.ndarray:
        spans = self.names.mentions.spans.take(self.mention[people])
        lengths = spans.sentence_end - spans.sentence_start
        hits = among(self.names.words(ranges(spans.sentence_start, lengths)), words)
        return np.bincount(owners_of(offsets_of(lengths))[hits], minlength=len(people)) > 0
