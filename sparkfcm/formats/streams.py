"""Reads a file's bytes a chunk at a time, so that no file can expand to fill the memory."""

import gzip
from collections.abc import Iterable, Iterator
from typing import BinaryIO

import pyarrow as pa

CHUNK = 64 * 2**10

# The endings that Spark expands, with Arrow's name for each codec.
_CODECS = {
    b".gz": "gzip",
    b".gzip": "gzip",
    b".deflate": "gzip",
    b".bz2": "bz2",
    b".zst": "zstd",
    b".zstd": "zstd",
    b".lz4": "lz4",
}


def is_compressed(path: bytes) -> bool:
    return _ending(path) in _CODECS


def _ending(path: bytes) -> bytes:
    return path[path.rfind(b".") :].lower()  # `splitext` would take a tenth of a small file's time


def expanded(stream: BinaryIO, path: bytes) -> BinaryIO:
    """What a file holds, given the stream of its stored bytes."""
    ending, content = _ending(path), stream
    if ending == b".gz":  # unlike Arrow, this allows the padding that some tools add
        content = gzip.GzipFile(fileobj=stream)  # type: ignore[assignment]
    elif ending in _CODECS:
        content = pa.CompressedInputStream(stream, _CODECS[ending])
    return content


def chunks(stream: BinaryIO, size: int = 2**63) -> Iterator[bytes]:
    """The next `size` bytes, or all that are left."""
    while size and (chunk := stream.read(min(CHUNK, size))):
        size -= len(chunk)
        yield chunk


def join_within(pieces: Iterable[bytes], limit: int) -> bytes | None:
    """The pieces as one, or None as soon as they exceed `limit` bytes."""
    held = []
    for piece in pieces:
        if (limit := limit - len(piece)) < 0:
            return None
        held.append(piece)
    return b"".join(held)


def with_line_feeds(pieces: Iterable[bytes]) -> Iterator[bytes]:
    """The same bytes with each CRLF or CR as an LF, even where a CRLF spans two pieces."""
    after_return = False
    for piece in pieces:
        rest = piece.removeprefix(b"\n") if after_return else piece
        after_return = piece.endswith(b"\r")
        yield rest.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in rest else rest


def line_blocks(pieces: Iterable[bytes], limit: int) -> Iterator[bytes | None]:
    """Blocks of whole lines, with None in place of a line of more than `limit` bytes."""
    held: list[bytes] = []  # the line that has not ended yet
    length = 0
    for piece in with_line_feeds(pieces):
        first, end = piece.find(b"\n"), piece.rfind(b"\n") + 1
        length += first if end else len(piece)
        if length > limit:
            held.clear()
        if not end:
            held.append(piece)
            continue
        if length > limit:
            yield None
            yield piece[first + 1 : end]
        else:
            yield b"".join([*held, piece[:end]])
        held, length = [piece[end:]], len(piece) - end
    if length:
        yield None if length > limit else b"".join(held)
