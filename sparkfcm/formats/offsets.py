"""Character offsets as annotation tools count them, checked and turned into code points."""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sparkfcm.documents.checks import OFFSET_RULE
from sparkfcm.documents.draft import Span
from sparkfcm.errors import DocumentError

Counting = Callable[[str], Callable[[int], int]]
"""Given a text, turns a tool's offset into ours."""


class Quote(NamedTuple):
    """A mention's span as given, with its text if the format repeats it."""

    name: str
    span: Span
    text: str | None = None


def code_points(text: str) -> Callable[[int], int]:
    return lambda offset: offset


def utf16_units(text: str) -> Callable[[int], int]:
    """As JavaScript and Java count: an emoji is two."""
    wide = [found.start() + n for n, found in enumerate(re.finditer("[^\0-\uffff]", text))]
    return lambda offset: offset - bisect_left(wide, offset)


def crlf_as_one(text: str) -> Callable[[int], int]:
    """For a text that gained its CRs after it was labelled, as Git on Windows arranges."""
    ends = [found.start() - n for n, found in enumerate(re.finditer("\r\n", text))]
    return lambda offset: offset + bisect_left(ends, offset)


def with_bom(text: str) -> Callable[[int], int]:
    """For a tool that counted the byte-order mark, which we remove."""
    return lambda offset: max(offset - 1, 0)


def locate(
    text: str,
    quotes: Sequence[Quote],
    countings: Sequence[Counting],
    unescape: Callable[[str], str] = str,
) -> list[Span]:
    """The spans by the first counting under which most fit. The tool's usual one comes first.

    A span fits if it holds its quoted text, which it must, or else if it cuts no word.
    """

    def fits(span: Span, quote: Quote) -> bool:
        if quote.text is None:
            return _between_words(text, span)
        return unescape(quote.text).split() == unescape(text[slice(*span)]).split()

    readings = [
        [(convert(quote.span[0]), convert(quote.span[1])) for quote in quotes]
        for convert in (counting(text) for counting in countings)
    ]
    best = max(readings, key=lambda spans: sum(map(fits, spans, quotes)))
    for span, quote in zip(best, quotes, strict=True):
        if quote.text is not None and not fits(span, quote):
            raise DocumentError(misquoted(quote, text[slice(*span)]))
    return best


def misquoted(quote: Quote, covered: str) -> str:
    return (
        f"mention {quote.name!r} is {quote.text!r:.80}, but [{quote.span[0]}, {quote.span[1]}) "
        f"holds {covered!r:.80}; {OFFSET_RULE}"
    )


def _between_words(text: str, span: Span) -> bool:
    start, end = span
    if not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace():
        return False
    return not any(0 < at < len(text) and text[at - 1 : at + 1].isalnum() for at in span)
