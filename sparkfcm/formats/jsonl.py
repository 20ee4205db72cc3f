"""Our own format: a JSON object per line, with character offsets."""

from typing import Any, Literal

from sparkfcm.documents.raw_document import Fact, Mention, RawDocument, Relation, Span
from sparkfcm.documents.schema import ROOT
from sparkfcm.errors import DocumentError
from sparkfcm.formats.json_records import OpenShape, as_metadata, count_unread
from sparkfcm.formats.offsets import Quote, misquoted
from sparkfcm.formats.records import Format, Record


class _Mention(OpenShape):
    id: str | None = None
    start: int
    end: int
    text: str | None = None
    head: int | None = None
    type: str | None = None
    subtype: str | None = None
    level: str | None = None
    entity_id: str | None = None


class _Relation(OpenShape):
    subject: str
    object: str
    label: str | None
    weight: float | None = None


class _Fact(OpenShape):
    subject: str
    relation: str
    object: str


class _Document(OpenShape):
    doc_id: str
    text: str
    domain: str | None = None
    metadata: dict[str, Any] | None = None
    tokens: list[Span] | None = None
    sentences: list[Span] | None = None
    lemmas: list[str] | None = None
    pos: list[str] | None = None
    heads: list[int | None] | None = None
    deps: list[str] | None = None
    ner: list[str] | None = None
    tags: dict[str, list[str]] | None = None
    mentions: list[_Mention] | None = None
    relations: list[_Relation] | None = None
    facts: list[_Fact] | None = None
    labelled_pairs: Literal["all", "listed"] | None = None
    parse_scheme: str | None = None


def parse(record: Record) -> RawDocument:
    given = _Document.read(record)
    raw = RawDocument(
        given.doc_id,
        given.text,
        domain=given.domain,
        metadata=as_metadata(given.metadata),
        tokens=given.tokens,
        sentences=given.sentences,
        lemmas=given.lemmas,
        pos=given.pos,
        deps=given.deps,
        ner=given.ner,
        tags=given.tags or {},
        labelled_pairs=given.labelled_pairs or "all",
        parse_scheme=given.parse_scheme,
    )
    if given.heads is not None:
        raw.heads = [ROOT if head is None else head for head in given.heads]
    if given.mentions is not None:
        raw.mentions = [_mention(m, number, given) for number, m in enumerate(given.mentions, 1)]
    if given.relations is not None:
        raw.relations = [
            Relation(r.subject, r.object, r.label, 1.0 if r.weight is None else r.weight)
            for r in given.relations
        ]
    if given.facts is not None:
        raw.facts = [Fact(fact.subject, fact.relation, fact.object) for fact in given.facts]
    count_unread(raw, given.others)
    for name in ("mentions", "relations", "facts"):
        for part in getattr(given, name) or ():
            count_unread(raw, part.others, f"{name}.")
    return raw


def _mention(given: _Mention, number: int, document: _Document) -> Mention:
    name = f"m{number}" if given.id is None else given.id
    mention = Mention(name, given.start, given.end, given.type, given.subtype, given.level)
    mention.unquoted, mention.entity_id = given.text is None, given.entity_id
    covered = document.text[given.start : given.end]
    if given.text is not None and given.text.split() != covered.split():
        quote = Quote(name, (given.start, given.end), given.text)
        raise DocumentError(misquoted(quote, covered), document.doc_id)
    if given.head is not None:
        if not document.tokens or not 0 <= given.head < len(document.tokens):
            raise DocumentError(
                f"mention {name!r} has head {given.head}, which is not an index into tokens",
                document.doc_id,
            )
        mention.head_offset = document.tokens[given.head][0]
    return mention


FORMAT = Format(parse)
