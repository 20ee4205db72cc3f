"""SpERT: a JSON array of tokenised sentences. Ends are exclusive, and relations index entities."""

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation
from sparkfcm.errors import DocumentError
from sparkfcm.formats.json_records import OpenShape, Shape, count_unread, split_json
from sparkfcm.formats.records import Format, Record


class _Entity(Shape):
    type: str
    start: int
    end: int


class _Relation(Shape):
    type: str
    head: int
    tail: int


class _Sentence(OpenShape):
    orig_id: str | None = None
    tokens: list[str]
    entities: list[_Entity] | None = None
    relations: list[_Relation] | None = None


def parse(record: Record) -> RawDocument:
    given = _Sentence.read(record)
    raw = RawDocument.from_words("", [given.tokens])
    raw.doc_id = given.orig_id or record.default_id(raw.text)
    if given.entities is not None:
        raw.mentions = [_mention(raw, n, entity) for n, entity in enumerate(given.entities)]
    if given.relations is not None:
        raw.relations = [Relation(str(r.head), str(r.tail), r.type) for r in given.relations]
    count_unread(raw, given.others)
    return raw


def _mention(raw: RawDocument, index: int, entity: _Entity) -> Mention:
    tokens = raw.tokens or []
    if not 0 <= entity.start < entity.end <= len(tokens):
        raise DocumentError(
            f"entity {index} spans [{entity.start}, {entity.end}) of {len(tokens)} tokens; tokens "
            "count from 0, and the end is exclusive",
            raw.doc_id,
        )
    return Mention(str(index), tokens[entity.start][0], tokens[entity.end - 1][1], entity.type)


FORMAT = Format(parse, split_json)
