"""Raw text: a document per file, or per line."""

import re

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.records import Format, Record, whole_file

_OTHER_FORMATS = {
    "a JSON object": re.compile(r'(\[\s*)?\{\s*"\w+"\s*:'),
    "a brat annotation": re.compile(r"T\d+\t\S+ \d+ \d+[\t;]"),
    "CoNLL-U": re.compile(r"# (newdoc|sent_id =)|1(\t[^\t\n]+){5}\t\d+\t"),
    "CoNLL": re.compile(r"-DOCSTART-"),
    "a SemEval item": re.compile(r'\d+\t"[^\n]*<e1>'),
}


def parse(record: Record) -> RawDocument:
    if "\0" in record.text:
        raise DocumentError("holds NUL bytes, so it is binary, or UTF-16 read without --encoding")
    for name, opening in _OTHER_FORMATS.items():
        if opening.match(record.text):
            raise DocumentError(f"starts with {name}, not with plain text; check --format")
    return RawDocument(record.default_id(record.text), record.text)


def reader(options: IngestOptions) -> Format:
    return Format(parse, None if options.per_line else whole_file)
