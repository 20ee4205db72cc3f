"""doccano's JSONL, from a sequence labelling project with or without relations."""

from typing import Any

from pydantic import AliasChoices, Field

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation
from sparkfcm.errors import DocumentError
from sparkfcm.formats import offsets
from sparkfcm.formats.json_records import OpenShape, Shape, add_user_fields, split_json
from sparkfcm.formats.records import Format, Record

# The browser counts UTF-16 units, or with a project's option graphemes. Spans that a script
# imported count code points.
_COUNTINGS = (
    offsets.utf16_units,
    offsets.code_points,
    offsets.crlf_as_one,
    offsets.utf16_units_and_crlf_as_one,
    offsets.graphemes,
)


class _Entity(Shape):
    id: str | None = None
    start_offset: int
    end_offset: int
    label: str


class _Relation(Shape):
    from_id: str
    to_id: str
    type: str


class _Example(OpenShape):
    id: str | None = None
    text: str = Field(validation_alias=AliasChoices("text", "data"))
    entities: list[_Entity | tuple[int, int, str] | str] | str = Field(
        validation_alias=AliasChoices("entities", "label", "labels")
    )
    relations: list[_Relation] | None = None
    comments: list[Any] | None = Field(
        default=None, validation_alias=AliasChoices("Comments", "comments")
    )
    cats: list[Any] | None = None


def parse(record: Record) -> RawDocument:
    given = _Example.read(record)
    raw = RawDocument(given.id or record.default_id(given.text), given.text)
    add_user_fields(raw, given.others)
    raw.skipped["comments"] += len(given.comments or ())
    raw.skipped["classes of texts"] += len(given.cats or ())
    if not given.entities and not given.relations:
        return raw  # an export does not tell this from an example that nobody opened
    raw.mentions = _mentions(given)
    if given.relations is not None:
        raw.relations = [Relation(r.from_id, r.to_id, r.type) for r in given.relations]
    return raw


def _mentions(given: _Example) -> list[Mention]:
    quotes, types = [], []
    for number, entity in enumerate(given.entities, 1):
        if isinstance(entity, str):
            raise DocumentError(
                f"its labels {given.entities!r:.40} have no offsets, so this is a text "
                "classification or sequence-to-sequence project; export a sequence labelling one"
            )
        if not isinstance(entity, _Entity):
            entity = _Entity(start_offset=entity[0], end_offset=entity[1], label=entity[2])
        span = (entity.start_offset, entity.end_offset)
        quotes.append(offsets.Quote(entity.id or f"m{number}", span))
        types.append(entity.label)
    spans = offsets.locate(given.text, quotes, _COUNTINGS)
    return [
        Mention(quote.name, *span, kind, unquoted=True)
        for quote, span, kind in zip(quotes, spans, types, strict=True)
    ]


FORMAT = Format(parse, split_json)
