"""Character offsets as annotation tools count them, checked and turned into code points."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from functools import cache
from itertools import accumulate
from typing import NamedTuple

from sparkfcm.documents.alignment import OFFSET_RULE
from sparkfcm.documents.raw_document import Span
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


def utf16_units_and_crlf_as_one(text: str) -> Callable[[int], int]:
    narrow, widen = utf16_units(text.replace("\r\n", "\n")), crlf_as_one(text)
    return lambda offset: widen(narrow(offset))


def graphemes(text: str) -> Callable[[int], int]:
    """As a reader counts: a flag, a joined emoji or a letter with its accents is one."""
    joined = [at - n for n, at in enumerate(sorted(_inside_graphemes(text)))]
    return lambda offset: offset + bisect_right(joined, offset)


def utf8_bytes(text: str) -> Callable[[int], int]:
    """As BioC's specification counts: an accented letter is two."""
    starts = list(accumulate((len(c.encode(errors="replace")) for c in text), initial=0))
    return lambda offset: bisect_left(starts, offset) if offset >= 0 else offset


CHARACTERS_OR_BYTES = (code_points, utf8_bytes, utf16_units)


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
    if not quotes:
        return []
    joined = _inside_graphemes(text) if any(quote.text is None for quote in quotes) else set()

    def fit(span: Span, quote: Quote) -> float:
        if quote.text is None:
            return _neatness(text, span, joined)
        return unescape(quote.text).split() == unescape(text[slice(*span)]).split()

    best, most = [], -1.0
    for counting in countings:
        convert = counting(text)
        spans = [(convert(quote.span[0]), convert(quote.span[1])) for quote in quotes]
        if (total := sum(map(fit, spans, quotes))) > most:
            best, most = spans, total
        if most == len(quotes):
            break
    for span, quote in zip(best, quotes, strict=True):
        if quote.text is not None and not fit(span, quote):
            raise DocumentError(misquoted(quote, text[slice(*span)]))
    return best


def misquoted(quote: Quote, covered: str) -> str:
    return (
        f"mention {quote.name!r} is {quote.text!r:.80}, but [{quote.span[0]}, {quote.span[1]}) "
        f"holds {covered!r:.80}; {OFFSET_RULE}"
    )


def _neatness(text: str, span: Span, joined: set[int]) -> float:
    """0 for a span that cuts a word, and 1 for one that runs from a word to a word.

    People often select a space with a word, and less often a punctuation mark.
    """
    covered = text[slice(*span)]
    words = covered.strip()
    if span[0] < 0 or span[1] > len(text) or not words:
        return 0
    start = span[0] + covered.index(words)
    for at in (start, start + len(words)):
        if at in joined or (0 < at < len(text) and text[at - 1 : at + 1].isalnum()):
            return 0
    marks = sum(unicodedata.category(edge).startswith("P") for edge in (words[0], words[-1]))
    return 1 - 0.1 * marks - 0.05 * (words != covered)


def _inside_graphemes(text: str) -> set[int]:
    """The offsets that lie within a grapheme cluster."""
    if text.isascii() and "\r" not in text:
        return set()
    clusters = _long_graphemes().finditer(text)
    return {at for found in clusters for at in range(found.start() + 1, found.end())}


@cache
def _long_graphemes() -> re.Pattern[str]:
    """Matches the clusters of several code points, after Unicode's Annex 29."""
    marks = "".join(c for c in map(chr, range(0x20000)) if unicodedata.category(c)[0] == "M")
    skin_tones, tags = "\U0001f3fb-\U0001f3ff", "\U000e0020-\U000e01ef"
    pictures, flag = "\u2190-\u2bff\U0001f000-\U0001faff", "[\U0001f1e6-\U0001f1ff]{2}"
    vowels = "\u0e33\u0eb3\u1160-\u11ff"  # Thai's and Lao's AM, and the rest of a Hangul syllable
    tail = f"(?:\u200d[{pictures}]|[{marks}{skin_tones}{tags}{vowels}\u200c\u200d])"
    return re.compile(f"\r\n|{flag}{tail}*|[^\r\n](?=[^\0-\u02ff]){tail}+")
