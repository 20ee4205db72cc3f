"""DyGIE++ and SciERC: a tokenised document per line, with its labels listed by sentence."""

from itertools import chain
from typing import Annotated, Any

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.formats.json_records import OpenShape, count_unread, first
from sparkfcm.formats.records import Format, Record
from sparkfcm.formats.token_spans import Entity, Link, add_labels


class _Document(OpenShape):
    doc_key: str
    dataset: str | None = None
    weight: float | None = None
    sentences: list[list[str]]
    ner: list[list[Annotated[Entity, first(3)]]] | None = None
    relations: list[list[Annotated[Link, first(5)]]] | None = None
    clusters: list[Any] | None = None
    events: list[list[Any]] | None = None


def parse(record: Record) -> RawDocument:
    given = _Document.read(record)
    raw = RawDocument.from_words(given.doc_key, given.sentences)
    raw.domain = given.dataset
    add_labels(
        raw,
        None if given.ner is None else chain(*given.ner),
        None if given.relations is None else chain(*given.relations),
    )
    for relation in raw.relations or ():
        relation.weight = 1.0 if given.weight is None else given.weight
    raw.skipped["coreference clusters"] += len(given.clusters or ())
    raw.skipped["events"] += sum(map(len, given.events or ()))
    if not raw.mentions and (given.clusters or raw.skipped["events"]):
        raw.unlabel_if_empty()
    count_unread(raw, given.others)
    return raw


FORMAT = Format(parse)
