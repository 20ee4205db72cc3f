"""DyGIE++ and SciERC: a tokenised document per line, with its labels listed by sentence."""

from itertools import chain
from typing import Annotated

from sparkfcm.documents.draft import Draft
from sparkfcm.formats.json_records import Shape, first
from sparkfcm.formats.records import Format, Record
from sparkfcm.formats.token_spans import Entity, Link, add_labels


class _Document(Shape):
    doc_key: str
    dataset: str | None = None
    sentences: list[list[str]]
    ner: list[list[Annotated[Entity, first(3)]]] | None = None
    relations: list[list[Annotated[Link, first(5)]]] | None = None


def parse(record: Record) -> Draft:
    given = _Document.read(record)
    draft = Draft.from_words(given.doc_key, given.sentences)
    draft.domain = given.dataset
    add_labels(
        draft,
        None if given.ner is None else chain(*given.ner),
        None if given.relations is None else chain(*given.relations),
    )
    return draft


FORMAT = Format(parse)
