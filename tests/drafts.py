"""Shortcuts for tests of readers, checks and annotation."""

import json

from sparkfcm.documents.checks import check_draft
from sparkfcm.errors import DocumentError
from sparkfcm.formats.conversion import cut_records
from sparkfcm.formats.options import IngestOptions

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
    """The checked drafts in a file's text or bytes, before annotation."""
    options = IngestOptions(format, **settings)
    data = content.encode() if isinstance(content, str) else content
    drafts = []
    for record in cut_records("in", None, data, options):
        if isinstance(record, DocumentError):
            raise record
        drafts.append(options.reader.parse(record))
        check_draft(drafts[-1])
    return drafts


def mention_texts(draft):
    return [(draft.text[m.start : m.end], m.type) for m in draft.mentions]
