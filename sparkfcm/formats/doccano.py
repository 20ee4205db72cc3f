"""doccano's JSONL, from a sequence labelling project with or without relations."""

from pydantic import AliasChoices, Field

from sparkfcm.documents.draft import Draft, Mention, Relation
from sparkfcm.formats.json_records import Shape, split_json
from sparkfcm.formats.offsets import Quote, code_points, crlf_as_one, locate, utf16_units
from sparkfcm.formats.records import Format, Record


class _Entity(Shape):
    id: str | None = None
    start_offset: int
    end_offset: int
    label: str


class _Relation(Shape):
    from_id: str
    to_id: str
    type: str


class _Example(Shape):
    id: str | None = None
    text: str = Field(validation_alias=AliasChoices("text", "data"))
    entities: list[_Entity | tuple[int, int, str]] = Field(
        validation_alias=AliasChoices("entities", "label", "labels")
    )
    relations: list[_Relation] | None = None


def parse(record: Record) -> Draft:
    given = _Example.read(record)
    draft = Draft(given.id or record.default_id(given.text), given.text)
    if not given.entities and not given.relations:
        return draft  # an export does not tell this from an example that nobody opened
    entities = [
        e if isinstance(e, _Entity) else _Entity(start_offset=e[0], end_offset=e[1], label=e[2])
        for e in given.entities
    ]
    quotes = [
        Quote(e.id or f"m{n}", (e.start_offset, e.end_offset)) for n, e in enumerate(entities, 1)
    ]
    # The browser counts UTF-16 units; spans that a script imported count code points.
    spans = locate(given.text, quotes, [utf16_units, code_points, crlf_as_one])
    draft.mentions = [
        Mention(quote.name, *span, entity.label)
        for quote, span, entity in zip(quotes, spans, entities, strict=True)
    ]
    if given.relations is not None:
        draft.relations = [Relation(r.from_id, r.to_id, r.type) for r in given.relations]
    return draft


FORMAT = Format(parse, split_json)
