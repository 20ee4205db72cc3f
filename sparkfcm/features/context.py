"""What a model that reads whole documents knows of each mention: its entity, and its place."""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import DocumentBatch, Mentions, Spans
from sparkfcm.primitives.hashing import hash_runs, hash_strings
from sparkfcm.primitives.kernel import inline
from sparkfcm.primitives.lists import integers, pack, sort_by
from sparkfcm.vectors.identity import LOWER_CASE

NEARBY = 12
"""Only so many of an entity's mentions each way are read, which keeps long documents linear."""


class DocumentContext(NamedTuple):
    """Entities are numbered over the batch, and each belongs to one document."""

    nearest_only: bool  # whether two entities pair across sentences only where they come nearest
    # One value per mention.
    spans: Spans
    entity_id: np.ndarray  # a hash, or 0
    document: np.ndarray
    sentence: np.ndarray  # counted from its document's start
    remaining: np.ndarray  # the sentences after its own
    reach: np.ndarray  # the token at which its window ends
    entity: np.ndarray
    place: np.ndarray  # in `by_entity`
    # The mentions of entity `e` are `by_entity[offsets[e]:offsets[e + 1]]`, in text order.
    by_entity: np.ndarray
    offsets: np.ndarray
    # One value per entity.
    name: np.ndarray  # a hash of its first mention's words
    rank: np.ndarray  # by number of mentions, from 0, among the document's entities of its type
    peers: np.ndarray  # how many those are


_NONE, _NO_HASHES = np.zeros(0, np.int32), np.zeros(0, np.int64)
_NO_SPANS = Spans._make([*[_NONE] * 5, _NO_HASHES])
NO_CONTEXT = DocumentContext._make(
    [False, _NO_SPANS, _NO_HASHES, *[_NONE] * 8, _NO_HASHES, _NONE, _NONE]
)
"""Empty, but with the usual types, so that each kernel is compiled once."""


def find_context(
    docs: DocumentBatch, mentions: Mentions, window: int, *, nearest_only: bool = False
) -> DocumentContext:
    """`mentions` have their identities. One that has no entity is an entity by itself."""
    document, spans = docs.document_of(mentions), mentions.spans
    entities = mentions.identity("entity")
    numbers = integers(entities.dictionary_encode().indices, null=-1)
    numbers = np.where(numbers < 0, len(mentions) + np.arange(len(mentions)), numbers)
    _, first, entity = np.unique(pack(document, numbers), return_index=True, return_inverse=True)
    offsets, by_entity = sort_by(entity := entity.astype(np.int32), len(first))
    sentence = docs.sentence_index(mentions.sentence)
    remaining = np.diff(docs.sentences.offsets)[document] - sentence - 1
    reach = docs.sentence_bounds[mentions.sentence + np.minimum(remaining, window) + 1]

    kinds = hash_strings(mentions.types)[first] + document[first]
    _, kind, peers = np.unique(kinds, return_inverse=True, return_counts=True)
    commonest_first = np.lexsort((first, -np.diff(offsets), kind))
    rank = np.argsort(commonest_first) - (np.cumsum(peers) - peers)[kind]
    name = hash_runs(docs.tokens.word & LOWER_CASE, spans.start[first], spans.end[first])
    return DocumentContext(
        nearest_only=nearest_only,
        spans=spans,
        entity_id=hash_strings(mentions.entity_ids),
        document=document,
        sentence=sentence.astype(np.int32),
        remaining=remaining.astype(np.int32),
        reach=reach.astype(np.int32),
        entity=entity,
        place=np.argsort(by_entity).astype(np.int32),
        by_entity=by_entity,
        offsets=offsets,
        name=name,
        rank=rank.astype(np.int32),
        peers=peers[kind].astype(np.int32),
    )


@inline
def nearby(context: DocumentContext, mention: int) -> tuple[int, int]:
    """The stretch of `by_entity` around a mention that holds mentions of its entity."""
    entity, place = context.entity[mention], context.place[mention]
    start = max(context.offsets[entity] + 0, place - NEARBY)
    return start, min(context.offsets[entity + 1] + 0, place + NEARBY + 1)


@inline
def are_neighbours(context: DocumentContext, one: int, other: int) -> bool:
    """Whether no mention of either's entity stands between two mentions."""
    after, before = context.place[one] + 1, context.place[other] - 1
    skips = after < nearby(context, one)[1] and context.by_entity[after] < other
    return not (skips or (before >= nearby(context, other)[0] and context.by_entity[before] > one))


@inline
def meetings(context: DocumentContext, one: int, other: int) -> tuple[int, int, int, int]:
    """How the entities of two mentions meet.

    Returns the sentences between their nearest mentions, the number of sentences that they share,
    and the first and the last of those, or -1.
    """
    (i, i_end), (j, j_end) = nearby(context, one), nearby(context, other)
    nearest, shared, first, last = abs(context.sentence[other] - context.sentence[one]), 0, -1, -1
    while i < i_end and j < j_end:
        own, theirs = context.sentence[context.by_entity[i]], context.sentence[context.by_entity[j]]
        nearest = min(nearest, abs(own - theirs))
        if own == theirs and own != last:
            shared, first, last = shared + 1, first if shared else own, own
        i, j = i + (own <= theirs), j + (own > theirs)
    return nearest, shared, first, last


@inline
def come_nearest(context: DocumentContext, one: int, other: int) -> bool:
    """Whether these two mentions, of different entities, are as near as their entities get."""
    if context.entity[one] == context.entity[other] or not are_neighbours(context, one, other):
        return False
    return bool(meetings(context, one, other)[0] == context.sentence[other] - context.sentence[one])
