"""Notices character offsets that were counted in another way than ours, by the words they cut.

Sound corpora have a few mentions inside words, so one such mention proves nothing. The evidence
is counted for each document, and judged there if it is ample, or else over the whole batch.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from sparkfcm.documents.raw_document import RawDocument, Span
from sparkfcm.errors import DocumentError, SparkfcmError

OFFSET_RULE = "offsets count characters from 0, and the end is exclusive"

_MOST_IN_BATCH = 0.25  # sound corpora have up to 5%, and misread ones 70%
_MOST_IN_DOCUMENT = 2 / 3
_AMPLE = 5  # different cut mentions, for a document to be judged alone
_LONGEST_SHIFT = 4
_TOKEN = re.compile(r"\w+|\S")

_CHECKED, _CUT, _MENDED = "offsets checked", "offsets that cut", "offsets that fit if "


def count_alignment(raw: RawDocument) -> None:
    """Fill in `raw.alignment`, from the mentions that have nothing but offsets to place them."""
    text = raw.text
    spans = [(m.start, m.end) for m in raw.mentions or () if m.unquoted]
    if not spans:
        return
    raw.alignment[_CHECKED] = len(spans)
    cut = [span for span in spans if _cuts(text, span)]
    if cut and raw.tokens:  # given tokens may divide a word
        seams = {start for start, _ in raw.tokens} & {end for _, end in raw.tokens}
        cut = [span for span in cut if any(_in_word(text, at) for at in set(span) - seams)]
    if not cut:
        return
    raw.alignment[_CUT] = len(cut) + sum(not text[start:end].strip() for start, end in spans)
    if cause := _likely_cause(raw, spans):
        raw.alignment[_MENDED + cause] = raw.alignment[_CUT]
    pieces = dict.fromkeys(text[start:end] for start, end in cut)
    if len(pieces) >= _AMPLE and len(cut) > _MOST_IN_DOCUMENT * len(spans):
        examples = ", ".join(f"{piece!r:.30}" for piece in list(pieces)[:3])
        raise DocumentError(_explained(raw.alignment, f", such as {examples}"))


def check_alignment(counts: Mapping[str, int]) -> None:
    """Refuse a batch by the sum of its documents' `alignment`. Other keys are ignored."""
    if counts.get(_CUT, 0) > 1 + _MOST_IN_BATCH * counts.get(_CHECKED, 0):
        raise SparkfcmError(f"The offsets are wrong: {_explained(counts)}.")


def _explained(counts: Mapping[str, int], examples: str = "") -> str:
    causes = Counter({key: n for key, n in counts.items() if key.startswith(_MENDED)})
    cause = "the text was changed after it was labelled"
    for key, mended in causes.most_common(1):
        if 3 * mended >= counts[_CUT]:
            cause = key.removeprefix(_MENDED)
    return (
        f"{counts[_CUT]:,} of {counts[_CHECKED]:,} mentions cut a word{examples}, probably because "
        f"{cause}. Here {OFFSET_RULE}. If parts of words are meant, use --format jsonl and give "
        "each mention its `text`"
    )


def _in_word(text: str, at: int) -> bool:
    """Only scripts with letter case are judged: the others lack spaces or attach their particles.

    A seam such as that of "5mg" or "#VisitOslo" is between words.
    """
    if not 0 < at < len(text):
        return False
    before, after = text[at - 1], text[at]
    if before.isdigit():
        return after.isdigit()
    if before.isupper():
        return after.isupper() or after.islower()
    return before.islower() and after.islower()


def _cuts(text: str, span: Span) -> bool:
    return _in_word(text, span[0]) or _in_word(text, span[1])


def _is_whole(text: str, span: Span) -> bool:
    start, end = span
    if not 0 <= start < end <= len(text) or text[start].isspace() or text[end - 1].isspace():
        return False
    return not _cuts(text, span)


def _likely_cause(raw: RawDocument, spans: list[Span]) -> str | None:
    for cause, meant in _other_readings(raw.text, spans):
        if all(_is_whole(raw.text, span) for span in meant):
            return cause
    tokens = raw.tokens or _TOKEN.findall(raw.text)
    return "they count tokens" if max(end for _, end in spans) <= len(tokens) else None


def _other_readings(text: str, spans: list[Span]) -> Iterator[tuple[str, list[Span]]]:
    """The usual mistakes, likeliest first, each with the spans as they would have been meant."""

    def moved(at_start: int, at_end: int) -> list[Span]:
        return [(start + at_start, end + at_end) for start, end in spans]

    yield "the ends are inclusive", moved(0, 1)
    yield "they count from 1", moved(-1, -1)
    yield "they count from 1 and the ends are inclusive", moved(-1, 0)
    if not text.isascii():
        for unit, width, encoding in (("bytes", 1, "utf-8"), ("UTF-16 units", 2, "utf-16-le")):
            sizes = (len(character.encode(encoding, "replace")) // width for character in text)
            yield f"they count {unit}", _recounted(spans, sizes)
    if "\n" in text:
        yield "they count CRLF as one character", _recounted(spans, (c != "\r" for c in text))
        yield "the text has lost its CRs", _recounted(spans, (1 + (c == "\n") for c in text))
    for size in range(1, _LONGEST_SHIFT + 1):
        for shift in (-size, size):
            yield f"they are shifted by {-shift:+}, as when a text is edited", moved(shift, shift)


def _recounted(spans: list[Span], sizes: Iterable[int]) -> list[Span]:
    """Spans that count each character as its size, in characters."""
    offsets = np.cumsum([0, *sizes])
    return [(start, end) for start, end in offsets.searchsorted(spans).tolist()]
