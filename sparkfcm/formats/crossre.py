"""CrossRE: a tokenised sentence per line, whose key, such as `ai-train-1`, names its domain."""

from typing import Annotated

from sparkfcm.documents.draft import Draft
from sparkfcm.formats.json_records import OpenShape, count_unread, first
from sparkfcm.formats.records import Format, Record
from sparkfcm.formats.token_spans import Entity, Link, add_labels


class _Sentence(OpenShape):
    doc_key: str
    sentence: list[str]
    ner: list[Entity] | None = None
    relations: list[Annotated[Link, first(5)]] | None = None


def parse(record: Record) -> Draft:
    given = _Sentence.read(record)
    draft = Draft.from_words(given.doc_key, [given.sentence])
    if "-" in given.doc_key:
        draft.domain = given.doc_key.rsplit("-", 2)[0]
    add_labels(draft, given.ner, given.relations)
    count_unread(draft, given.others)
    return draft


FORMAT = Format(parse)
