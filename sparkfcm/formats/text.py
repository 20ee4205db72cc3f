"""Raw text: a document per file, or per line."""

import re

from sparkfcm.documents.draft import Draft
from sparkfcm.errors import DocumentError
from sparkfcm.formats.records import Format, Record

_JSON_OBJECT = re.compile(r'\{\s*"\w+"\s*:')


def parse(record: Record) -> Draft:
    if "\0" in record.text:
        raise DocumentError("holds NUL bytes, so it is binary, or UTF-16 read without --encoding")
    if _JSON_OBJECT.match(record.text):
        raise DocumentError("starts with a JSON object, not with plain text")
    return Draft(record.source, record.text)


def split(file: Record) -> list[Record]:
    return [file]


FORMAT = Format(parse, split)
PER_LINE = Format(parse)
