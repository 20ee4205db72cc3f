"""Finds the pairs that give no row, however likely, because of another pair's score.

The two may fall in different blocks. So the few pairs in question are scored in a pass of their
own, and each rule returns the keys of those that it overrules.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import Mentions
from sparkfcm.features.list_items import ListItems
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import unpack

LONG_LIST = 5  # items
SURE = 0.9  # the probability from which one relation vouches for a whole list's


class Contenders(NamedTuple):
    """One value per pair."""

    keys: np.ndarray
    label: np.ndarray
    probability: np.ndarray
    likely: np.ndarray  # whether it reaches its label's threshold
    permitted: np.ndarray  # whether the user's rules let it be a row


Score = Callable[[np.ndarray], Contenders]
"""Scores the pairs that have one of the marked mentions."""

_NONE = np.zeros(0, np.int64)


def with_the_same_heads(mentions: Mentions, score: Score) -> np.ndarray:
    """Of the pairs that overlapping mentions form between two heads, only the best stands.

    Mentions that are given as different entities are no rivals, even on the same words.
    """
    heads = mentions.spans.head
    shares_head = np.bincount(heads)[heads] > 1
    if not shares_head.any():
        return _NONE
    pairs = score(shares_head)
    if mentions.entity_ids.null_count < len(mentions):
        heads = heads + hash_strings(mentions.entity_ids)
    best_first = np.lexsort((-pairs.probability, ~pairs.likely))
    keys = pairs.keys[best_first[pairs.permitted[best_first]]]
    ends = np.sort(heads[np.column_stack(unpack(keys))], axis=1)
    return np.delete(keys, np.unique(ends, axis=0, return_index=True)[1])


def reaching_into_lists(mentions: Mentions, items: ListItems, score: Score) -> np.ndarray:
    """A mention outside a long list has a relation with its members only if SURE of the nearest.

    "Eve greeted Ada of Acme, Bob of Bolt..." says of Eve and Bolt what it says of Eve and Acme, and
    a model reads the shorter stretch better. Members of each type are judged apart.
    """
    numbers = items.list_number
    inside = np.isin(numbers, numbers[(numbers > 0) & (items.item >= LONG_LIST)])
    outside = ~inside & np.isin(mentions.sentence, mentions.sentence[inside])
    if not outside.any():
        return _NONE
    pairs = score(outside)
    first, second = unpack(pairs.keys)
    together = mentions.sentence[first] == mentions.sentence[second]
    reaching = np.flatnonzero(together & (inside[first] != inside[second]))
    reaching = reaching[np.argsort((second - first)[reaching], kind="stable")]
    ends = np.column_stack([first, second])[reaching]
    member, outsider = ends[inside[ends]], ends[~inside[ends]]
    groups = np.column_stack([outsider, numbers[member], hash_strings(mentions.types)[member]])
    _, nearest, group = np.unique(groups, axis=0, return_index=True, return_inverse=True)
    nearest = reaching[nearest[group.ravel()]]
    agrees = (pairs.probability[nearest] >= SURE) & (pairs.label[nearest] == pairs.label[reaching])
    return pairs.keys[reaching[~agrees & (nearest != reaching)]]
