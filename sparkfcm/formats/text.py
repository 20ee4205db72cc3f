"""Raw text: a document per file, or per line."""

import re

from sparkfcm.documents.draft import Draft
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Format, Record, whole_file

_JSON_OBJECT = re.compile(r'\{\s*"\w+"\s*:')


def parse(record: Record) -> Draft:
    if "\0" in record.text:
        raise DocumentError("holds NUL bytes, so it is binary, or UTF-16 read without --encoding")
    if _JSON_OBJECT.match(record.text):
        raise DocumentError("starts with a JSON object, not with plain text")
    return Draft(record.default_id(record.text), record.text)


def reader(options: IngestOptions) -> Format:
    return Format(parse, None if options.per_line else whole_file)
