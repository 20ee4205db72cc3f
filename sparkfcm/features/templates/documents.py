"""Features of a pair's two entities in the whole document, for models that read more than a
sentence. They come from other sentences too, so they are about no token."""

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.features.columns import FIRST, NO_TOKEN, SECOND, Output, emit_for
from sparkfcm.features.context import DocumentContext, are_neighbours, meetings, nearby
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.tools import bucket, is_content_word, lower, lower_at
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import inline, kernel

APART, PROMINENCE, MEETING = map(symbol, ("sentences apart", "prominence", "meeting"))
NAME, COMPANY, ELSEWHERE = map(symbol, ("entity name", "entity company", "gap elsewhere"))
COMPETITOR = symbol("competitor")

_SHORT_GAP = 12  # tokens
_COMPETING = 20  # mentions each way


@inline
def _count(pairs: Pairs) -> int:
    """The made-up sentences that probe a model for its telling words are in no document."""
    return len(pairs.first_mention) if len(pairs.context.entity) else 0


@inline
def _sides(pairs: Pairs, p: int) -> tuple[tuple[int, int, int], tuple[int, int, int]]:
    """Each side, with its own mention and the other."""
    one, other = pairs.first_mention[p], pairs.second_mention[p]
    return (FIRST + 0 * p, one, other), (SECOND + 0 * p, other, one)


@inline
def _standing(context: DocumentContext, mention: int) -> tuple[int, int, int, int]:
    """An entity's mentions, its rank, and its distances from the title and from the end."""
    entity = context.entity[mention]
    start, end = context.offsets[entity], context.offsets[entity + 1]
    opening = min(context.sentence[context.by_entity[start]], 3)
    closing = min(context.remaining[context.by_entity[end - 1]], 2)
    return bucket(end - start), min(context.rank[entity], 3), opening, closing


@kernel
def prominence(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """How often and where each entity occurs. The first sentence stands for the title."""
    context = pairs.context
    for p in range(_count(pairs)):
        for side, own, other in _sides(pairs, p):
            count, rank, opening, closing = _standing(context, own)
            _, other_rank, other_opening, other_closing = _standing(context, other)
            peers = bucket(context.peers[context.entity[own]])
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 1, count)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 2, rank)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 3, opening)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 4, closing)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 5, peers)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 6, rank, other_rank)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 7, opening, other_opening)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 8, closing, other_closing)
            emit_for(out, p, side, NO_TOKEN, PROMINENCE, 9, min(count, 3), peers)


@kernel
def entity_meetings(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """How far apart the mentions are, and how near and how often their entities come."""
    context = pairs.context
    for p in range(_count(pairs)):
        one, other = pairs.first_mention[p], pairs.second_mention[p]
        apart = bucket(context.sentence[other] - context.sentence[one])
        nearest, shared, first, last = meetings(context, one, other)
        at_end = shared > 0 and context.sentence[one] + context.remaining[one] - last < 2
        same = context.entity[one] == context.entity[other]
        for side, own, _ in _sides(pairs, p):
            emit_for(out, p, side, NO_TOKEN, APART, 1, apart)
            emit_for(out, p, side, NO_TOKEN, APART, 2, apart, are_neighbours(context, one, other))
            emit_for(out, p, side, NO_TOKEN, APART, 3, apart, _standing(context, own)[1])
            emit_for(out, p, side, NO_TOKEN, APART, 4, min(context.sentence[own], 2), apart > 0)
            emit_for(out, p, side, NO_TOKEN, MEETING, 1, bucket(nearest), same)
            emit_for(out, p, side, NO_TOKEN, MEETING, 2, bucket(shared), same)
            emit_for(out, p, side, NO_TOKEN, MEETING, 3, first == 0, at_end)


@kernel
def entity_names(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each entity's first name in the document, and its id if it has one. Alone and together."""
    context = pairs.context
    for p in range(_count(pairs)):
        for side, own, other in _sides(pairs, p):
            name = context.name[context.entity[own]]
            emit_for(out, p, side, NO_TOKEN, NAME, 1, name)
            emit_for(out, p, side, NO_TOKEN, NAME, 2, name, context.name[context.entity[other]])
            own_id, other_id = context.entity_id[own], context.entity_id[other]
            if own_id != 0:
                emit_for(out, p, side, NO_TOKEN, NAME, 3, own_id)
                emit_for(out, p, side, NO_TOKEN, NAME, 4, own_id, other_id)


@kernel
def entity_company(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The words on each side of each entity's mentions."""
    context, spans = pairs.context, pairs.context.spans
    for p in range(_count(pairs)):
        for side, own, _ in _sides(pairs, p):
            start, end = nearby(context, own)
            for m in context.by_entity[start:end]:
                before = lower_at(tokens, spans, m, spans.start[m] - 1)
                after = lower_at(tokens, spans, m, spans.end[m] + 0)
                earlier = lower_at(tokens, spans, m, spans.start[m] - 2)
                later = lower_at(tokens, spans, m, spans.end[m] + 1)
                emit_for(out, p, side, NO_TOKEN, COMPANY, 1, before, earlier)
                emit_for(out, p, side, NO_TOKEN, COMPANY, 2, after, later)
                emit_for(out, p, side, NO_TOKEN, COMPANY, 3, earlier)
                emit_for(out, p, side, NO_TOKEN, COMPANY, 4, later)


@kernel
def gaps_elsewhere(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The words between the two entities wherever they stand close in one sentence."""
    context, spans = pairs.context, pairs.context.spans
    for p in range(_count(pairs)):
        i, i_end = nearby(context, pairs.first_mention[p])
        j, j_end = nearby(context, pairs.second_mention[p])
        while i < i_end and j < j_end:
            one, other = context.by_entity[i], context.by_entity[j]
            start, end = spans.end[min(one, other)], spans.start[max(one, other)]
            if context.sentence[one] == context.sentence[other] and 0 <= end - start <= _SHORT_GAP:
                side, words = FIRST if one < other else SECOND, 0
                for token in range(start, end):
                    if not pairs.lists.in_mention[token]:
                        words = mix(words, lower(tokens, token))
                        if is_content_word(tokens, token):
                            emit_for(out, p, side, NO_TOKEN, ELSEWHERE, 1, lower(tokens, token))
                emit_for(out, p, side, NO_TOKEN, ELSEWHERE, 2, words)
            i, j = i + (one <= other), j + (one > other)


@inline
def _says_more(tokens: Tokens, spans: Spans, one: int, other: int) -> bool:
    """Whether a mention ends as a shorter one does: "liver damage" and "damage"."""
    is_longer = spans.end[one] - spans.start[one] > spans.end[other] - spans.start[other]
    last = lower(tokens, spans.end[other] - 1)
    return is_longer and last == lower(tokens, spans.end[one] - 1)


@kernel
def competitors(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """For each entity, the others of its type: is one more specific, or met more by its partner."""
    context, types = pairs.context, pairs.lists.types
    for p in range(_count(pairs)):
        for side, own, other in _sides(pairs, p):
            nearest, shared, _, _ = meetings(context, own, other)
            vaguer = finer = nearer = oftener = False
            for m in range(max(own - _COMPETING, 0), min(own + _COMPETING, len(types))):
                if (
                    types[m] == types[own]
                    and context.document[m] == context.document[own]
                    and context.entity[m] not in (context.entity[own], context.entity[other])
                ):
                    vaguer |= _says_more(tokens, context.spans, m, own)
                    finer |= _says_more(tokens, context.spans, own, m)
                    theirs = meetings(context, m, other)
                    nearer, oftener = nearer or theirs[0] < nearest, oftener or theirs[1] > shared
            emit_for(out, p, side, NO_TOKEN, COMPETITOR, 1, vaguer, finer)
            emit_for(out, p, side, NO_TOKEN, COMPETITOR, 2, nearer, oftener)
            emit_for(out, p, side, NO_TOKEN, COMPETITOR, 3, min(shared, 2), oftener)
