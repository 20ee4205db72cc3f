"""From cleaned texts to tokens: split at spaces, cut each distinct chunk once, copy the result."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.distinct import distinct_strings, find_distinct
from sparkfcm.primitives.hashing import mix
from sparkfcm.primitives.kernel import inline, kernel
from sparkfcm.primitives.lists import gather, offsets_of
from sparkfcm.segmentation.characters import (
    NEWLINE,
    SPACE,
    TAIL,
    Characters,
    as_text,
    character_set,
    is_in,
)
from sparkfcm.segmentation.cutters import Cutter

# Table cells' borders, bullets and daggers, which spaCy would leave inside words.
_STANDS_ALONE = character_set("|•†‡")
_FIRST_ALONE = ord("|")

_SEED, _MULTIPLIER = np.uint64(0x2545F4914F6CDD1D), np.uint64(0x9E3779B97F4A7C15)


class Tokens(NamedTuple):
    """The tokens of a batch. Positions index the batch's code points, not a text's."""

    starts: np.ndarray
    ends: np.ndarray
    numbers: np.ndarray  # each token's word in `vocabulary`
    vocabulary: pa.Array


class _Chunks(NamedTuple):
    starts: np.ndarray
    ends: np.ndarray
    lengths: np.ndarray  # without hidden characters


def tokenize(points: np.ndarray, edges: np.ndarray, cutter: Cutter) -> Tokens:
    """No token crosses one of the sorted `edges`, which begin with 0 and end with the length."""
    # Pages that are never written take no memory.
    starts, ends, lengths = (np.empty(len(points), np.int32) for _ in range(3))
    hashes = np.empty(len(points), np.int64)
    count = _find_chunks(points, edges, _Chunks(starts, ends, lengths), hashes)
    chunks = _Chunks(starts[:count], ends[:count], lengths[:count])
    numbers, samples = find_distinct(hashes[:count])

    offsets = offsets_of(lengths[samples])
    distinct = Characters(offsets, np.empty(offsets[-1], np.int32))
    _copy_visible(points, starts[samples], distinct)

    # A piece is a token of a distinct chunk.
    is_start = cutter.token_starts(distinct)
    piece_count = np.count_nonzero(is_start)
    first_pieces, piece_lengths = np.empty_like(offsets), np.zeros(piece_count, np.int32)
    lines = np.empty(len(is_start) + piece_count, np.int32)
    _list_pieces(distinct, is_start, first_pieces, piece_lengths, lines)
    words = pa.array([unicodedata.normalize("NFC", as_text(lines))], pa.string())
    piece_words, vocabulary = distinct_strings(pc.split_pattern(words, "\n").values[1:])

    placed = np.empty((3, gather(np.diff(first_pieces), numbers).sum()), np.int32)
    _place_pieces(points, chunks, numbers, first_pieces, piece_lengths, piece_words, placed)
    return Tokens(placed[0], placed[1], placed[2], vocabulary)


@inline
def _stands_alone(point: int) -> bool:
    return point >= _FIRST_ALONE and is_in(_STANDS_ALONE, point)


@inline
def _hashed(key: np.uint64, point: int) -> Any:
    """One multiplication, where `mix` waits for two."""
    return (key ^ key >> np.uint64(32) ^ np.uint64(point)) * _MULTIPLIER


@kernel
def _find_chunks(points: np.ndarray, edges: np.ndarray, chunks: _Chunks, hashes: np.ndarray) -> int:
    """A chunk starts and ends with a visible character, and only those are hashed."""
    count = 0
    for stretch in range(len(edges) - 1):
        position, limit = np.int64(edges[stretch]), edges[stretch + 1]
        while position < limit:
            point = points[np.uint64(position)]
            position += 1
            if point <= SPACE:
                continue
            start, key = position - 1, _hashed(_SEED, point)
            stop = position if _stands_alone(point) else limit
            while position < stop and SPACE < points[np.uint64(position)] < _FIRST_ALONE:
                key = _hashed(key, points[np.uint64(position)])  # most chunks need only this loop
                position += 1
            end, length = position, position - start
            while position < stop:
                following = points[np.uint64(position)]
                if following > SPACE and not _stands_alone(following):
                    end, length, key = position + 1, length + 1, _hashed(key, following)
                elif following > TAIL:
                    break
                elif following == TAIL and end == position:
                    end += 1
                position += 1
            chunks.starts[count], chunks.ends[count], chunks.lengths[count] = start, end, length
            hashes[count] = mix(key)
            count += 1
    return count


@kernel
def _copy_visible(points: np.ndarray, starts: np.ndarray, copies: Characters) -> None:
    for number, start in enumerate(starts):
        position, size = np.int64(start), np.int64(copies.offsets[number])
        end = copies.offsets[number + 1]
        while size < end:
            point = points[np.uint64(position)]
            position += 1
            if point > TAIL:
                copies.points[np.uint64(size)] = point
                size += 1


@kernel
def _list_pieces(
    chunks: Characters,
    is_start: np.ndarray,
    first_pieces: np.ndarray,
    lengths: np.ndarray,
    lines: np.ndarray,
) -> None:
    """`lines` gets every piece, each after a newline."""
    count = 0
    for number in range(len(chunks.offsets) - 1):
        first_pieces[number] = count
        for position in range(chunks.offsets[number], chunks.offsets[number + 1]):
            lines[position + count] = NEWLINE
            count += is_start[position]
            lines[position + count] = chunks.points[position]
            lengths[count - 1] += 1
    first_pieces[-1] = count


@kernel
def _place_pieces(
    points: np.ndarray,
    chunks: _Chunks,
    numbers: np.ndarray,
    first_pieces: np.ndarray,
    lengths: np.ndarray,
    words: np.ndarray,
    placed: np.ndarray,
) -> None:
    """The rows of `placed` get each token's start, end and word."""
    token = np.uint64(0)
    for chunk, number in enumerate(numbers):
        end: Any = np.int64(chunks.starts[chunk])
        limit = chunks.ends[chunk]
        is_plain = limit - end == chunks.lengths[chunk]
        for piece in range(first_pieces[number], first_pieces[number + 1]):
            if is_plain:
                start, end = end, end + lengths[piece]
            else:
                start, end = _visible_span(points, end, limit, lengths[piece])
            placed[0, token], placed[1, token], placed[2, token] = start, end, words[piece]
            token += np.uint64(1)


@inline
def _visible_span(points: np.ndarray, start: int, limit: int, length: int) -> tuple[int, int]:
    """The span of the next `length` visible characters."""
    while points[start] <= TAIL:
        start += 1
    end = start
    while end < limit and (length or points[end] == TAIL):
        length -= points[end] > TAIL
        end += 1
    return start, end
