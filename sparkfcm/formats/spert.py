"""SpERT: a JSON array of tokenised sentences. Ends are exclusive, and relations index entities."""

from sparkfcm.documents.draft import Draft, Mention, Relation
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


def parse(record: Record) -> Draft:
    given = _Sentence.read(record)
    draft = Draft.from_words("", [given.tokens])
    draft.doc_id = given.orig_id or record.default_id(draft.text)
    if given.entities is not None:
        draft.mentions = [_mention(draft, n, entity) for n, entity in enumerate(given.entities)]
    if given.relations is not None:
        draft.relations = [Relation(str(r.head), str(r.tail), r.type) for r in given.relations]
    count_unread(draft, given.others)
    return draft


def _mention(draft: Draft, index: int, entity: _Entity) -> Mention:
    tokens = draft.tokens or []
    if not 0 <= entity.start < entity.end <= len(tokens):
        raise DocumentError(
            f"entity {index} spans [{entity.start}, {entity.end}) of {len(tokens)} tokens; tokens "
            "count from 0, and the end is exclusive",
            draft.doc_id,
        )
    return Mention(str(index), tokens[entity.start][0], tokens[entity.end - 1][1], entity.type)


FORMAT = Format(parse, split_json)
