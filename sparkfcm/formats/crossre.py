"""CrossRE: a tokenised sentence per line, whose key, such as `ai-train-1`, names its domain."""

from typing import Annotated

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.formats.json_records import OpenShape, count_unread, first
from sparkfcm.formats.records import Format, Record
from sparkfcm.formats.token_spans import Entity, Link, add_labels


class _Sentence(OpenShape):
    doc_key: str
    sentence: list[str]
    ner: list[Entity] | None = None
    relations: list[Annotated[Link, first(5)]] | None = None


def parse(record: Record) -> RawDocument:
    given = _Sentence.read(record)
    raw = RawDocument.from_words(given.doc_key, [given.sentence])
    if "-" in given.doc_key:
        raw.domain = given.doc_key.rsplit("-", 2)[0]
    add_labels(raw, given.ner, given.relations)
    count_unread(raw, given.others)
    return raw


FORMAT = Format(parse)
