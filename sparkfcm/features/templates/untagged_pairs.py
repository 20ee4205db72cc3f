"""Features of a pair that need no parse.

The gap between the two mentions' lists stands in for the dependency path: its content words for
the path's words, and its function words for the arcs.
"""

from sparkfcm.documents.batch import Tokens
from sparkfcm.documents.spelling import LOWER
from sparkfcm.features.columns import FIRST, NO_TOKEN, SECOND, Output, emit, emit_for
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.baseline import MAX_PATTERN
from sparkfcm.features.templates.tools import bucket, is_content_word, lower, value_at
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.vectors.identity import LOWER_CASE
from sparkfcm.vectors.traits import FUNCTION_WORD

IN_GAP, CUE, LINK, OUTER_CUE = map(symbol, ("in gap", "cue", "link", "outer cue"))
PATTERN, SKELETON, STEM, RIVAL = map(symbol, ("pattern", "skeleton", "stem", "rival"))
HEAD_FORM, LIST_EDGE, MENTION = map(symbol, ("head form", "list edge", "a mention"))

_DETERMINERS = tuple(
    symbol(word) & LOWER_CASE for word in ("the", "a", "an", "his", "her", "its", "their", "this")
)

LONG_GAP = 20
"""The words of a longer gap say little about its ends."""

_REACH = 15


@inline
def _gap(pairs: Pairs, p: int) -> tuple[int, int]:
    """Between the mentions' lists or, within one list, between the mentions."""
    start, end = pairs.lists.end[pairs.first_mention[p]], pairs.lists.start[pairs.second_mention[p]]
    return (start, end) if start <= end else (pairs.first.end[p], pairs.second.start[p])


@inline
def _is_cue(tokens: Tokens, pairs: Pairs, token: int) -> bool:
    return is_content_word(tokens, token) and not pairs.lists.in_mention[token]


@kernel
def gap_roles(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Word roles: the gap's words outside mentions, by how many they are."""
    for p in range(len(pairs.first_mention)):
        (start, end), count = _gap(pairs, p), 0
        for token in range(start, end):
            count += not pairs.lists.in_mention[token]
        distance = int(count > 2) + int(count > 5) + int(count > 10)
        for token in range(start, end if count <= LONG_GAP else start):
            if not pairs.lists.in_mention[token]:
                emit(out, p, token, IN_GAP, distance)


@kernel
def gap_cues(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Word roles: the gap's content word that is nearest each mention."""
    for p in range(len(pairs.first_mention)):
        (start, end), count, first, last = _gap(pairs, p), 0, 0, 0
        for token in range(start, end):
            if _is_cue(tokens, pairs, token):
                first, last, count = first if count else token, token, count + 1
        if count:
            emit_for(out, p, FIRST, first, CUE, min(count, 3))
            emit_for(out, p, SECOND, last, CUE, min(count, 3))


@kernel
def gap_links(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Word roles: each head, by the gap's last function word, which is often a preposition."""
    for p in range(len(pairs.first_mention)):
        (start, end), link = _gap(pairs, p), 0
        for token in range(end - 1, start - 1, -1):
            is_link = tokens.classes.rarity[token] == FUNCTION_WORD
            is_link &= tokens.spelling.case[token] & LOWER != 0
            if is_link and not (
                pairs.lists.in_mention[token] or lower(tokens, token) in _DETERMINERS
            ):
                link = lower(tokens, token)
                break
        emit(out, p, pairs.first.head[p], LINK, FIRST, link)
        emit(out, p, pairs.second.head[p], LINK, SECOND, link)


@kernel
def outer_cues(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Word roles: the nearest content word before the pair, and after it."""
    first, second = pairs.first, pairs.second
    for p in range(len(pairs.first_mention)):
        limit = max(first.sentence_start[p], first.start[p] - _REACH)
        for token in range(first.start[p] - 1, limit - 1, -1):
            if _is_cue(tokens, pairs, token):
                emit(out, p, token, OUTER_CUE, FIRST)
                break
        for token in range(second.end[p], min(second.sentence_end[p], second.end[p] + _REACH)):
            if _is_cue(tokens, pairs, token):
                emit(out, p, token, OUTER_CUE, SECOND)
                break


@kernel
def gap_phrases(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """A short gap as a whole, by words and by their kinds, and the ends of any."""
    for p in range(len(pairs.first_mention)):
        start, end = _gap(pairs, p)
        words = length = last = second_last = kinds = runs = last_kind = 0
        for token in range(start, end):
            is_mention = pairs.lists.in_mention[token]
            word = MENTION if is_mention else lower(tokens, token)
            kind = MENTION if is_mention else tokens.classes.kind[token]
            if kind != last_kind:
                kinds, runs, last_kind = mix(kinds, kind), runs + 1, kind
            if word != MENTION or last != MENTION:
                words, length, second_last, last = mix(words, word), length + 1, last, word
                if length in (2, 3):
                    emit(out, p, NO_TOKEN, PATTERN, 1, words)
        emit(out, p, NO_TOKEN, PATTERN, 2, bucket(length))
        if length >= 2:
            emit(out, p, NO_TOKEN, PATTERN, 3, second_last, last)
        if length <= MAX_PATTERN:
            emit(out, p, NO_TOKEN, PATTERN, 4, words)
        if runs <= MAX_PATTERN:
            emit(out, p, NO_TOKEN, PATTERN, 5, kinds)


@kernel
def gap_skeleton(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The gap's function words and marks, in twos, and the number of its content words."""
    for p in range(len(pairs.first_mention)):
        (start, end), cues, previous = _gap(pairs, p), 0, 0
        for token in range(start, end):
            if _is_cue(tokens, pairs, token):
                cues += 1
            elif end - start <= LONG_GAP and not pairs.lists.in_mention[token]:
                emit(out, p, token, SKELETON, 1, previous, lower(tokens, token))
                previous = lower(tokens, token)
        emit(out, p, NO_TOKEN, SKELETON, 2, bucket(cues))


@kernel
def cue_forms(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each content word's cluster, and its ending with the next function word: "-ed by"."""
    for p in range(len(pairs.first_mention)):
        start, end = _gap(pairs, p)
        for token in range(start, end if end - start < _REACH else start):
            if _is_cue(tokens, pairs, token):
                following = lower(tokens, token + 1)
                following *= tokens.classes.rarity[token + 1] == FUNCTION_WORD
                emit(out, p, token, STEM, 1, tokens.classes.narrow_cluster[token])
                emit(out, p, token, STEM, 2, tokens.spelling.ending[token], following)


@inline
def _types_among(pairs: Pairs, p: int, start: int, end: int) -> tuple[int, int]:
    """Whether some mentions, of the pair's sentence but not of its lists, have each one's type."""
    lists, one, other = pairs.lists, pairs.first_mention[p], pairs.second_mention[p]
    like_first = like_second = False
    for m in range(max(start, 0), min(end, len(lists.types))):
        is_near = pairs.first.sentence_start[p] <= lists.start[m] < pairs.second.sentence_end[p]
        if is_near and lists.start[m] != lists.start[one] and lists.start[m] != lists.start[other]:
            like_first |= lists.types[m] == lists.types[one]
            like_second |= lists.types[m] == lists.types[other]
    return int(like_first), int(like_second)


@kernel
def rivals(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Whether another mention of each one's type stands between, before or after the two."""
    lists = pairs.lists
    for p in range(len(pairs.first_mention)):
        one, other = pairs.first_mention[p], pairs.second_mention[p]
        between = _types_among(pairs, p, one + 1, other + 0)
        before = _types_among(pairs, p, one - _REACH, one + 0)
        after = _types_among(pairs, p, other + 1, other + _REACH)
        for side in (FIRST, SECOND):
            emit_for(out, p, side, NO_TOKEN, RIVAL, 1, between[side])
            emit(out, p, NO_TOKEN, RIVAL, 2 + side, between[side], before[side] + 2 * after[side])
        same_type, same_list = (
            lists.types[one] == lists.types[other],
            lists.start[one] == lists.start[other],
        )
        emit(out, p, NO_TOKEN, RIVAL, 4, int(same_type), int(same_list))


@kernel
def head_classes(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each head's affixes, shape and cluster, and how alike the two are."""
    spelling = tokens.spelling
    broad, narrow = tokens.classes.broad_cluster, tokens.classes.narrow_cluster
    for p in range(len(pairs.first_mention)):
        one, other = pairs.first.head[p], pairs.second.head[p]
        for side, head in ((FIRST, one), (SECOND, other)):
            emit_for(out, p, side, head, HEAD_FORM, 1, spelling.suffix[head])
            emit_for(out, p, side, head, HEAD_FORM, 2, spelling.ending[head])
            emit_for(out, p, side, head, HEAD_FORM, 3, spelling.shape[head])
            emit_for(out, p, side, head, HEAD_FORM, 4, narrow[head])
        emit(out, p, NO_TOKEN, HEAD_FORM, 5, broad[one], broad[other])
        likeness = int(lower(tokens, one) == lower(tokens, other))
        likeness += int(narrow[one] == narrow[other]) + int(broad[one] == broad[other])
        emit(out, p, NO_TOKEN, HEAD_FORM, 6, likeness)


@kernel
def list_edges(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The kinds of word around each mention, and around its list."""
    kind, lists = tokens.classes.kind, pairs.lists
    for p in range(len(pairs.first_mention)):
        for side, spans, m in (
            (FIRST, pairs.first, pairs.first_mention[p]),
            (SECOND, pairs.second, pairs.second_mention[p]),
        ):
            emit_for(
                out, p, side, NO_TOKEN, LIST_EDGE, 1, value_at(kind, spans, p, lists.start[m] - 1)
            )
            emit_for(
                out, p, side, NO_TOKEN, LIST_EDGE, 2, value_at(kind, spans, p, lists.end[m] + 0)
            )
            before = value_at(kind, spans, p, spans.start[p] - 1)
            emit_for(
                out,
                p,
                side,
                NO_TOKEN,
                LIST_EDGE,
                3,
                before,
                value_at(kind, spans, p, spans.end[p] + 0),
            )
