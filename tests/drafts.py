"""Shortcuts for tests of readers, checks and annotation."""

import json
from collections import Counter

from sparkfcm.documents.alignment import check_alignment
from sparkfcm.documents.checks import check_document
from sparkfcm.errors import DocumentError
from sparkfcm.formats.files import Content, cut_records
from sparkfcm.formats.options import CSV, JSON_LINES, IngestOptions
from sparkfcm.formats.records import RawTexts, Record

# Fully annotated, so it never loads spaCy.
PARSED = {
    "doc_id": "d1",
    "text": "Ada Byron joined Acme. She left.",
    "tokens": [[0, 3], [4, 9], [10, 16], [17, 21], [21, 22], [23, 26], [27, 31], [31, 32]],
    "lemmas": ["Ada", "Byron", "join", "Acme", ".", "she", "leave", "."],
    "pos": ["PROPN", "PROPN", "VERB", "PROPN", "PUNCT", "PRON", "VERB", "PUNCT"],
    "heads": [1, 2, -1, 2, 2, 6, -1, 6],
    "deps": ["compound", "nsubj", "ROOT", "dobj", "punct", "nsubj", "ROOT", "punct"],
    "mentions": [
        {"id": "m1", "start": 0, "end": 9, "type": "PER"},
        {"id": "m2", "start": 17, "end": 21},
    ],
    "relations": [{"subject": "m1", "object": "m2", "label": "works_for"}],
}


def parsed_line(**changes):
    return json.dumps(PARSED | changes)


def read_drafts(content, format, **settings):
    """The checked drafts, before annotation, in a file's text or bytes, or in several by name."""
    files = content if isinstance(content, dict) else {"in": content}
    contents = [
        Content(name, None, data.encode() if isinstance(data, str) else data)
        for name, data in sorted(files.items())
    ]
    options = IngestOptions(format, **settings)
    if format == "table":
        options = options.for_table(CSV if min(files).endswith("sv") else JSON_LINES)
    reader, drafts = options.reader, []
    for item in cut_records(contents, "", options):
        if isinstance(item, DocumentError):
            raise item
        if isinstance(item, Record):
            drafts.append(reader.parse(item))
            check_document(drafts[-1])
    check_alignment(sum((draft.alignment for draft in drafts), Counter()))
    return drafts


def mention_texts(draft):
    return [(draft.text[m.start : m.end], m.type) for m in draft.mentions]


def relation_texts(draft):
    if draft.relations is None:
        return None
    texts = {m.id: draft.text[m.start : m.end] for m in draft.mentions}
    return [(texts[r.subject], r.label, texts[r.object]) for r in draft.relations]


def one_by_one(items):
    """A reader's items, with each raw text as a record."""
    for item in items:
        if isinstance(item, RawTexts):
            for row in item.columns.to_pylist():
                path, _, line = row["source"].rpartition(":")
                yield Record(path, int(line), row["text"])
        else:
            yield item
