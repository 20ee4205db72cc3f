"""Acronyms that a document defines, as in "methotrexate (MTX)" or "WHO (World Health ...)"."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np
import pyarrow as pa

from sparkfcm.documents.names import fold
from sparkfcm.extraction.identity.names import NONE, Names, among, sole_meaning
from sparkfcm.primitives.hashing import hash_pairs, hash_strings, symbol
from sparkfcm.vectors.identity import LOWER_CASE

_OPENING = symbol("(") & LOWER_CASE
_BRACKETED = re.compile(r"\s*\(\s*([^();]+?)\s*(?:[);]|, )")
_LONGEST_ACRONYM, _LONGEST_DEFINITION = 10, 100  # characters


def join_acronyms(names: Names, targets: np.ndarray) -> None:
    """Point each acronym's entry in `targets` at the mention that spells it out."""
    if not (definitions := list(_definitions(names))):
        return
    acronyms, mentions = zip(*definitions, strict=True)
    short, long = hash_strings(pa.array(acronyms)), np.array(mentions)
    uses = np.flatnonzero(among(names.key, short) & ~names.is_pronoun)
    defined, used = (
        hash_pairs(names.document[long], short),
        hash_pairs(names.document[uses], names.key[uses]),
    )
    found = sole_meaning(defined, hash_pairs(names.key[long], names.type[long]), used)
    targets[uses[found != NONE]] = long[found[found != NONE]]


def _definitions(names: Names) -> Iterator[tuple[str, int]]:
    """Each defined acronym, folded, with the mention of its long form."""
    docs, mentions, spans = names.docs, names.mentions, names.mentions.spans
    following = docs.tokens.word.take(spans.end, mode="clip") & LOWER_CASE
    before = np.flatnonzero((following == _OPENING) & (spans.end < spans.sentence_end))
    document, end = names.document[before], mentions.end[before]
    limit = np.minimum(end + _LONGEST_DEFINITION, docs.texts.lengths[document])
    rests = docs.texts.cut(document, end, limit).to_pylist()
    written = names.written.take(names.number[before]).to_pylist()
    for mention, name, rest in zip(before.tolist(), written, rests, strict=True):
        if not (bracketed := _BRACKETED.match(rest)):
            continue
        if abbreviates(bracketed[1], name):
            yield fold(bracketed[1]), mention
        elif abbreviates(name, bracketed[1]) and (inner := mention + 1) < len(mentions):
            span = mentions.end[mention] + np.array(bracketed.span(1))
            is_next = mentions.sentence[inner] == mentions.sentence[mention]
            if is_next and (mentions.start[inner], mentions.end[inner]) == tuple(span):
                yield fold(name), inner


@lru_cache(maxsize=2**12)
def abbreviates(short: str, long: str) -> bool:
    """Whether it is mostly capitals that `long` has in that order, starting with its first."""
    if len(short) > _LONGEST_ACRONYM or len(short) >= len(long) or " " in short:
        return False
    letters, words = "".join(filter(str.isalnum, short)), fold(long)
    capitals = sum(map(str.isupper, letters))
    fewest = 2 if " " in words else 3  # "Miami (MI)" defines nothing
    if len(letters) < fewest or capitals < 2 or 2 * capitals < len(letters):
        return False
    rest = iter(words)
    return letters[0].lower() == words[0] and all(letter in rest for letter in letters.lower())
