"""Finds the items of lists such as "Ada of Acme, Bob of Bolt and Cy of Crux".

A model that learned from prose would relate each person here to each company. The mentions of one
item belong together, so those of different items form no pair. Mentions outside the list pair
with all of it. Only words and mention types are read: no tags and no parse.

A list shows itself by repeating a *pattern*: two neighbouring mentions with the same types, or
with the same word between them. The other mentions in it join the item on their left or right.
"""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import Mentions, Tokens
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.vectors.identity import CASE_BITS, LOWER_CASE, identify

# The kinds of word in the gap between two mentions.
WORD, IGNORED, OPENING, DASH, COMMA, SEMICOLON = range(6)
_WORDS = {
    IGNORED: 'the a an dr dr. mr mr. mrs mrs. ms ms. prof prof. " \u201c \u201d \u00ab \u00bb',
    OPENING: "( [ { -lrb- -lsb- \uff08",
    DASH: ") ] } -rrb- -rsb- \uff09 - -- \u2013 \u2014 / : . * \u2026 ...",
    COMMA: ", and or & + plus und et y och og \u3001 \uff0c",
    SEMICOLON: "; | \u2022 \u00b7 \uff1b",
}
_INDEX = build_index(identify(pa.array(" ".join(_WORDS.values()).split())))
_KINDS = np.array([WORD, *(kind for kind, words in _WORDS.items() for _ in words.split())])

# How firmly a gap parts its two mentions.
PROSE = 0  # "has long worked for"
LINK = 1  # "of", "'s", "("
ASIDE = 2  # ", chair of"
BREAK = 3  # ",", "and", "-", ", Dr", or nothing at all
FIRM_BREAK = 4  # ";"
NEW_SENTENCE = 5

_LONGEST_LINK, _LONGEST_ASIDE = 2, 4  # words
_MOST_STRAYS = 4  # mentions between one occurrence of the pattern and the next
_LONG_PLAIN_LIST = 8


class ListItems(NamedTuple):
    """One value per mention."""

    list_number: np.ndarray  # 0 outside every list, and negative in one of single names
    item: np.ndarray  # counts up along the list, from 1 unless it is of single names
    peer: np.ndarray  # if not 0, it still pairs with the next item's mentions of the same value

    @classmethod
    def none(cls, count: int) -> "ListItems":
        return cls(*np.zeros((3, count), np.int64))


@inline
def in_different_items(items: ListItems, first: Any, second: Any) -> Any:
    """Whether a list keeps two mentions from pairing. Takes their numbers, or arrays of those."""
    steps, peer = items.item[second] - items.item[first], items.peer[first]
    unlike = (steps > 1) | (peer == 0) | (peer != items.peer[second])
    number = items.list_number[first]
    return (number != 0) & (number == items.list_number[second]) & (steps != 0) & unlike


class _Names(NamedTuple):
    """One value per name: a mention, or several that overlap. Its gap is the one before it."""

    type: np.ndarray
    nested: np.ndarray  # whether it holds mentions of two types, as "[Ada of [Acme]]" does
    gap: np.ndarray
    last_word: np.ndarray  # of the gap
    coordinated: np.ndarray  # whether the gap is short and ends in a COMMA


def find_list_items(tokens: Tokens, mentions: Mentions) -> ListItems:
    order = np.argsort(mentions.sentence, kind="stable")
    kinds = _KINDS[look_up(_INDEX, tokens.distinct_words & LOWER_CASE)]
    # A last name that starts a sentence stops every scan.
    names = _Names(*np.zeros((len(_Names._fields), len(order) + 1), np.int64))
    name_of = np.empty(len(order), np.int64)
    spans, types = mentions.spans, hash_strings(mentions.types)
    count = _describe_names(
        tokens, kinds, spans.start, spans.end, mentions.sentence, types, order, names, name_of
    )
    names.gap[count] = NEW_SENTENCE
    items = ListItems.none(count)
    _mark_lists(names, items)
    return ListItems(*(field[name_of] for field in items))


@kernel
def _describe_names(
    tokens: Tokens,
    kinds: np.ndarray,
    starts: np.ndarray,
    ends: np.ndarray,
    sentences: np.ndarray,
    types: np.ndarray,
    order: np.ndarray,
    names: _Names,
    name_of: np.ndarray,
) -> int:
    """Fill `names` and each mention's `name_of`. Returns the number of names."""
    name, end, sentence = -1, 0, -1
    for m in order:
        if sentences[m] != sentence:
            name, end, sentence = name + 1, 0, sentences[m]
            names.gap[name] = NEW_SENTENCE
        elif starts[m] >= end:
            name += 1
            _describe_gap(tokens, kinds, end, starts[m], names, name)
        else:
            names.nested[name] |= types[m] != names.type[name]
        if ends[m] > end:
            names.type[name], end = types[m], ends[m]
        name_of[m] = name
    return name + 1


@inline
def _describe_gap(
    tokens: Tokens, kinds: np.ndarray, start: int, end: int, names: _Names, name: int
) -> None:
    words, strongest, last, last_word = 0, WORD, DASH, 0
    for token in range(start, end):
        kind, word = kinds[tokens.word_number[token]], tokens.word[token]
        words, strongest = words + (kind == WORD), max(strongest, kind)
        is_title = kind == WORD and word & CASE_BITS != 0
        if not (kind == IGNORED or (strongest >= DASH and (is_title or kind == OPENING))):
            last, last_word = kind, word & LOWER_CASE
    if strongest == SEMICOLON:
        gap = FIRM_BREAK
    elif last >= DASH:
        gap = BREAK
    elif strongest >= DASH and words <= _LONGEST_ASIDE:
        gap = ASIDE
    else:
        gap = LINK if words <= _LONGEST_LINK else PROSE
    names.gap[name], names.last_word[name] = gap, last_word
    names.coordinated[name] = gap == BREAK and last == COMMA and words <= _LONGEST_ASIDE


@kernel
def _mark_lists(names: _Names, items: ListItems) -> None:
    """Fill `items`, with one value per name."""
    name = free = 0
    while name < len(items.item):
        size = 1 if names.nested[name] and _evidence(names, name, 1) else 2
        evidence = _evidence(names, name, size)
        # "A, X, B, Y" also repeats "X, B", so try the pattern that starts at the next name.
        if evidence and evidence >= _evidence(names, name + 1, size):
            name = free = _mark_list(names, name, size, free, items)
        else:
            name = _mark_plain_list(names, name, items)


@inline
def _repeats(names: _Names, pattern: int, at: int, size: int) -> bool:
    """Whether the `size` names from `at` open an item, and repeat those from `pattern`."""
    gap, types = names.gap, names.type
    if gap[at] < BREAK:
        return False
    if size == 1:
        return names.nested[at] != 0 and types[at] == types[pattern]
    own, model = at + 1, pattern + 1
    if max(gap[own], gap[model]) > gap[at] or names.coordinated[own] != names.coordinated[model]:
        return False
    alike = int(types[at] == types[pattern]) + int(types[own] == types[model])
    # "Acme's Ada" repeats "Bob of Bolt".
    mirrored = types[at] == types[model] and types[own] == types[pattern]
    mirrored &= max(gap[own], gap[model]) < BREAK
    if (alike == 2 or mirrored) and types[at] != types[own]:
        return True
    stands_out = gap[own] < gap[at] or not names.coordinated[own]
    same_link = names.last_word[own] == names.last_word[model] != names.last_word[at]
    # A found mention may have the wrong type. But in "A of X, Y of Z", Y may go on from X.
    may_open = types[at] == types[pattern] or not _continues(names, at)
    return alike > 0 and same_link and stands_out and may_open


@kernel
def _next_repeat(names: _Names, pattern: int, after: int, size: int) -> int:
    """Where the pattern next occurs after its occurrence at `after`, or 0 if the list ends."""
    at, strays = after + size, 0
    while PROSE < names.gap[at] < NEW_SENTENCE and strays <= _MOST_STRAYS:
        if _repeats(names, pattern, at, size):
            return at
        if size == 2 and _starts_another_list(names, pattern, at):
            return 0
        strays += not _continues(names, at)
        at += 1
    return 0


@inline
def _starts_another_list(names: _Names, pattern: int, at: int) -> bool:
    """As Cy does in "Ada of Acme and Bob of Bolt met Cy of Crux and Dee of Dyna"."""
    types, words = names.type, names.last_word
    same = types[at] == types[pattern] != types[pattern + 1] and words[at + 1] == words[pattern + 1]
    return same and names.gap[at] == LINK and types[at + 1] == types[pattern + 1]


@inline
def _continues(names: _Names, name: int) -> bool:
    """Whether a name is one more of the same, as Bob is in "Ada and Bob of Acme"."""
    return names.coordinated[name] != 0 and names.type[name] == names.type[name - 1]


@kernel
def _evidence(names: _Names, pattern: int, size: int) -> int:
    """0 if the pattern never repeats. Else the more repeats, and the more regular, the higher."""
    last = pattern + size - 1
    if size == 2 and (names.gap[last] == NEW_SENTENCE or _is_plain(names, last)):
        return 0
    second = at = _next_repeat(names, pattern, pattern, size)
    repeats = 0
    while at:
        repeats, at = repeats + 1, _next_repeat(names, pattern, at, size)
    same_link = names.last_word[second + size - 1] == names.last_word[last]
    types = names.type
    same_types = types[second] == types[pattern] and types[second + size - 1] == types[last]
    # A single repeat may be chance, so it must be a close one.
    if repeats < 2 and not (repeats and same_types and (same_link or second == last + 1)):
        return 0
    return 4 * repeats + 2 * same_link + names.coordinated[second]


@inline
def _is_plain(names: _Names, name: int) -> bool:
    """Whether the names on both sides of this one continue a list of single names."""
    return _continues(names, name) and names.coordinated[name + 1] != 0


@kernel
def _mark_list(names: _Names, pattern: int, size: int, free: int, items: ListItems) -> int:
    """Mark the list of a pattern, which takes no name before `free`. Returns where it ends."""
    start = first = _item_start(names, pattern, free)
    at, following, count = pattern, _next_repeat(names, pattern, pattern, size), 1
    while following:
        end = _item_start(names, following, at + size)
        end += names.gap[end] == LINK  # that name belongs to the one before it
        items.item[start:end] = count
        start, at, count = end, following, count + 1
        following = _next_repeat(names, pattern, at, size)
    end, link = at + size, pattern + size - 1
    while _continues(names, end):
        end += 1
    # An item at either end may lack a mention. Left outside, its other one would pair with all.
    if count > 2:
        own = names.type[pattern], names.type[link]
        if first > free and _is_break(names, first) and names.type[first - 1] in own:
            first -= 1
            items.item[first] = 1
        cut_short = names.gap[end] == ASIDE and names.last_word[end] == names.last_word[link]
        end += (cut_short or _is_break(names, end)) and names.type[end] in own
    items.item[start:end] = count
    items.list_number[first:end] = first + 1
    # Two items may well be related, as in "Ada of Acme and Bob of Bolt married".
    are_peers = count == 2 and (size == 1 or names.type[pattern] != names.type[link])
    for name in range(first, end):
        items.peer[name] = names.type[name] if are_peers else 0
    return end


@inline
def _is_break(names: _Names, name: int) -> bool:
    return BREAK <= names.gap[name] < NEW_SENTENCE


@inline
def _item_start(names: _Names, name: int, limit: int) -> int:
    """Step back from Bob to Ada in "Ada and Bob of Acme"."""
    while name > limit and _continues(names, name):
        name -= 1
    return name


@kernel
def _mark_plain_list(names: _Names, first: int, items: ListItems) -> int:
    """In a long "A, B, C...", pair only neighbours. Returns the next name to look at."""
    end = first + 1
    while (
        _is_break(names, end)
        and names.type[end] == names.type[first]
        and names.last_word[end] == names.last_word[first + 1]
    ):
        end += 1
    if end - first < _LONG_PLAIN_LIST:
        return first + 1
    for name in range(first, end):
        items.list_number[name], items.item[name], items.peer[name] = -first - 1, name, 1
    return end - 1
