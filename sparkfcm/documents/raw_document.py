"""A document as a reader found it: text, and whichever layers the input has.

Spans are half-open character offsets. `None` always means "not given".
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import NamedTuple
from unicodedata import normalize

import numpy as np
from numpy.typing import NDArray

Span = tuple[int, int]

# The values of `parse_scheme`.
SPACY_ENGLISH = "spacy-english"
UNIVERSAL = "ud"
UNKNOWN_SCHEME = "unknown"

STRING_LAYERS = ("words", "lemmas", "pos", "deps", "ner")

_BRACKETS = {"LRB": "(", "RRB": ")", "LSB": "[", "RSB": "]", "LCB": "{", "RCB": "}"}
_ESCAPED_BRACKET = re.compile("-([LR][RSC]B|[lr][rsc]b)-")


@dataclass(slots=True)
class Mention:
    id: str
    start: int
    end: int
    type: str | None = None
    subtype: str | None = None
    level: str | None = None
    head_offset: int | None = None  # any character of the head token
    unquoted: bool = False  # given by character offsets, with no text to check them against
    entity_id: str | None = None


@dataclass(slots=True)
class Relation:
    subject: str
    object: str
    label: str | None
    weight: float = 1.0


class Fact(NamedTuple):
    """Each end is an `entity_id`, or else a name."""

    subject: str
    relation: str
    object: str


@dataclass(slots=True)
class RawDocument:
    doc_id: str
    text: str
    source: str | None = None
    domain: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    tokens: list[Span] | None = None
    sentences: list[Span] | None = None
    words: list[str] | None = None  # by default, each token's stretch of the text
    lemmas: list[str] | None = None
    pos: list[str] | None = None
    heads: list[int] | None = None
    deps: list[str] | None = None
    ner: list[str] | None = None
    tags: dict[str, list[str]] = field(default_factory=dict)
    mentions: list[Mention] | None = None
    relations: list[Relation] | None = None
    facts: list[Fact] | None = None
    labelled_pairs: str = "all"
    annotator: str | None = None
    parse_scheme: str | None = None
    skipped: Counter[str] = field(default_factory=Counter)  # what the input has and we do not keep
    alignment: Counter[str] = field(default_factory=Counter)  # see `documents.alignment`

    @classmethod
    def from_words(cls, doc_id: str, sentences: Sequence[Sequence[str]]) -> "RawDocument":
        """For formats with no text: a space goes between words, a newline between sentences."""
        sentences = [list(map(unescaped, words)) for words in sentences]
        lines = [" ".join(words) for words in sentences if words]
        tokens = _joined_spans([word for words in sentences for word in words])
        return cls(doc_id, "\n".join(lines), tokens=tokens, sentences=_joined_spans(lines))

    def spell_words(self) -> list[str]:
        """Fill in `words`, with accents composed, as vectors and taggers know them."""
        if self.words is None:
            self.words = [self.text[start:end] for start, end in self.tokens or ()]
        if not self.text.isascii():
            self.words = [normalize("NFC", word) for word in self.words]
        return self.words

    def unlabel_if_empty(self) -> None:
        """Call after leaving out labels: if none remain, nobody said that there were none."""
        self.mentions = self.mentions or None
        self.relations = self.relations or None

    def string_layers(self) -> dict[str, list[str]]:
        """The token layers of strings that are present, named tag layers included."""
        layers = {name: getattr(self, name) for name in STRING_LAYERS}
        tags = {f"tags.{name}": values for name, values in self.tags.items()}
        return {name: values for name, values in layers.items() if values is not None} | tags


def unescaped(word: str) -> str:
    """With brackets for the Penn Treebank's `-LRB-` and its kin."""
    if "-" not in word:
        return word
    return _ESCAPED_BRACKET.sub(lambda found: _BRACKETS[found[1].upper()], word)


def _joined_spans(parts: Sequence[str]) -> list[Span]:
    starts = accumulate((len(part) + 1 for part in parts), initial=0)
    return [(start, start + len(part)) for start, part in zip(starts, parts, strict=False)]


def span_array(spans: Sequence[Span]) -> NDArray[np.int64]:
    """Spans as an array of shape (spans, 2)."""
    return np.array(spans, dtype=np.int64).reshape(-1, 2)


def token_ranges(tokens: NDArray[np.int64], spans: Sequence[Span]) -> NDArray[np.int64]:
    """The half-open range of tokens that each character span touches, shape (spans, 2)."""
    starts, ends = span_array(spans).T
    first = tokens[:, 1].searchsorted(starts, side="right")
    return np.column_stack([first, tokens[:, 0].searchsorted(ends)])
