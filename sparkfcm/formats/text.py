"""Raw text: a document per file, or per line."""

import re
from collections.abc import Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.errors import DocumentError
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.raw_texts import invalid_rows, is_blank, numbered_sources, raw_texts
from sparkfcm.formats.records import Format, RawTexts, Record, whole_file
from sparkfcm.primitives.lists import booleans
from sparkfcm.primitives.strings import as_strings

_OTHER_FORMATS = {
    "a JSON object": re.compile(r'(\[\s*)?\{\s*"\w+"\s*:'),
    "a brat annotation": re.compile(r"T\d+\t\S+ \d+ \d+[\t;]"),
    "CoNLL-U": re.compile(r"# (newdoc|sent_id =)|1(\t[^\t\n]+){5}\t\d+\t"),
    "CoNLL": re.compile(r"-DOCSTART-"),
    "a SemEval item": re.compile(r'\d+\t"[^\n]*<e1>'),
}
_MAY_BE_OTHER = r"^([\[{#-]|T?\pN+\t)"  # for Arrow; whatever matches one of the above matches this


def parse(record: Record) -> RawDocument:
    if problem := _problem(record.text):
        raise DocumentError(problem)
    return RawDocument(record.default_id(record.text), record.text)


def reader(options: IngestOptions) -> Format:
    return Format(parse, None if options.per_line else whole_file)


def read_texts(sources: pa.Array, texts: pa.Array) -> Iterator[RawTexts | Record]:
    """Many texts at once. A bad one comes as a record, for `parse` to reject."""
    found = raw_texts({"source": sources, "text": texts})
    bad = invalid_rows(found)
    suspects = booleans(pc.match_substring_regex(texts, _MAY_BE_OTHER))
    if not as_strings(texts).data.all():
        suspects |= booleans(pc.match_substring(texts, "\0"))
    for row in np.flatnonzero(suspects):
        bad[row] |= bool(_problem(texts[row].as_py()))
    yield RawTexts(found.columns.filter(~bad)) if bad.any() else found
    for row in np.flatnonzero(bad):
        yield Record(sources[row].as_py(), None, texts[row].as_py())


def read_lines(block: Record) -> Iterator[RawTexts | Record]:
    """Each line of a block that is not blank. Its lines end in LF."""
    lines = pa.array(block.text.split("\n"), pa.string())
    kept = np.flatnonzero(~booleans(is_blank(lines)))
    if "\ufeff" in block.text:  # files joined with `cat` keep their BOMs
        lines = pc.replace_substring_regex(lines, "^\ufeff", "", max_replacements=1)
    return read_texts(numbered_sources(block.path, kept + (block.line or 1)), lines.take(kept))


def _problem(text: str) -> str | None:
    if "\0" in text:
        return "holds NUL bytes, so it is binary, or UTF-16 read without --encoding"
    for name, opening in _OTHER_FORMATS.items():
        if opening.match(text):
            return f"starts with {name}, not with plain text; check --format"
    return None
