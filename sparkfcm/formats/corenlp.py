"""Stanford CoreNLP's JSON output. It has no text, so that is rebuilt from the tokens' offsets."""

from itertools import groupby
from typing import Any

from pydantic import ConfigDict, Field
from pydantic.alias_generators import to_camel

from sparkfcm.documents.raw_document import UNIVERSAL, RawDocument, unescaped
from sparkfcm.documents.schema import MAX_CHARACTERS
from sparkfcm.errors import DocumentError
from sparkfcm.formats.json_records import OpenShape, Shape, count_unread, split_json
from sparkfcm.formats.multiword import contracted, shared_out
from sparkfcm.formats.records import Format, Record
from sparkfcm.formats.stanford import document_heads, iob2, universal_pos
from sparkfcm.formats.token_spans import Entity, add_labels


class _Camel(Shape):
    model_config = ConfigDict(alias_generator=to_camel)


class _Token(_Camel):
    word: str
    original_text: str | None = None
    character_offset_begin: int
    character_offset_end: int
    before: str = ""
    lemma: str = ""
    pos: str = ""
    ner: str = ""


class _Arc(_Camel):
    dep: str
    governor: int
    dependent: int


class _Mention(_Camel):
    token_begin: int
    token_end: int
    ner: str


class _Sentence(_Camel, OpenShape):
    index: int | None = None
    tokens: list[_Token]
    basic_dependencies: list[_Arc] = Field(default_factory=list)
    entitymentions: list[_Mention] | None = None
    openie: list[Any] = Field(default_factory=list)
    kbp: list[Any] = Field(default_factory=list)


class _Document(_Camel, OpenShape):
    doc_id: str | None = None
    sentences: list[_Sentence]
    corefs: dict[str, Any] = Field(default_factory=dict)


def parse(record: Record) -> RawDocument:
    given = _Document.read(record)
    sentences = [sentence for sentence in given.sentences if sentence.tokens]
    raw = _laid_out(sentences)
    raw.doc_id = given.doc_id or record.default_id(raw.text)
    _add_parse(raw, sentences)
    tokens = [token for sentence in sentences for token in sentence.tokens]
    if all(token.lemma for token in tokens):
        raw.lemmas = [token.lemma for token in tokens]
    if all(token.pos for token in tokens):
        tags = raw.tags["xpos"] = [token.pos for token in tokens]
        raw.pos = universal_pos(tags, raw.deps or [""] * len(tags)) or list(tags)
    if all(token.ner for token in tokens):
        raw.ner = [tag for s in sentences for tag in iob2([token.ner for token in s.tokens])]
    if any(sentence.entitymentions is not None for sentence in sentences):
        add_labels(raw, _entities(sentences), None)
    raw.skipped["predicted triples"] += sum(len(s.openie) + len(s.kbp) for s in sentences)
    raw.skipped["coreference chains"] += len(given.corefs)
    count_unread(raw, given.others)
    for sentence in sentences:
        count_unread(raw, sentence.others, "sentences.")
    return raw


def _laid_out(sentences: list[_Sentence]) -> RawDocument:
    """Java's offsets count UTF-16 units, so only the gaps between tokens are taken from them."""
    tokens, words, bounds, pieces = [], [], [], []
    length = given_end = 0
    for sentence in sentences:
        # The words of a multiword token all have its offsets.
        for (begin, end), group in groupby(sentence.tokens, _offsets):
            parts = list(group)
            gap = max(begin - given_end, 0)
            if length + gap > MAX_CHARACTERS:
                raise DocumentError(f"its offsets pass the limit of {MAX_CHARACTERS:,} characters")
            pieces.append(parts[0].before if len(parts[0].before) == gap else " " * gap)
            length, given_end = length + gap, end
            for part, piece in zip(parts, _written(parts, end - begin), strict=True):
                pieces.append(piece)
                tokens.append((length, length + len(piece)))
                words.append(part.word if parts[1:] else piece)
                length += len(piece)
        bounds.append((tokens[-len(sentence.tokens)][0], length))
    return RawDocument("", "".join(pieces), tokens=tokens, words=words, sentences=bounds)


def _offsets(token: _Token) -> tuple[int, int]:
    return token.character_offset_begin, token.character_offset_end


def _written(parts: list[_Token], length: int) -> list[str]:
    """Each word's stretch of the text. Words whose contraction is unknown are set apart."""
    forms = [unescaped(part.original_text or part.word) for part in parts]
    if len(parts) == 1:
        return forms
    words = [part.word for part in parts]
    if token := contracted(forms, length):
        return list(shared_out(token, words))
    return [words[0], *(f" {word}" for word in words[1:])]


def _add_parse(raw: RawDocument, sentences: list[_Sentence]) -> None:
    heads: list[int] = []
    deps = []
    for sentence in sentences:
        arcs = sorted(sentence.basic_dependencies, key=lambda arc: arc.dependent)
        if [arc.dependent for arc in arcs] != list(range(1, len(sentence.tokens) + 1)):
            raw.skipped["partial parses"] += any(s.basic_dependencies for s in sentences)
            return
        heads += document_heads((arc.governor for arc in arcs), len(heads))
        deps += [arc.dep for arc in arcs]
    raw.heads, raw.deps, raw.parse_scheme = heads, deps, UNIVERSAL


def _entities(sentences: list[_Sentence]) -> list[Entity]:
    entities: list[Entity] = []
    offset = 0
    for sentence in sentences:
        for mention in sentence.entitymentions or ():
            first, last = offset + mention.token_begin, offset + mention.token_end - 1
            entities.append((first, last, mention.ner))
        offset += len(sentence.tokens)
    return entities


FORMAT = Format(parse, split_json)
