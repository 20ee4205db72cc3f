"""What PubTator and BioC share: mentions with a knowledge base's ids, and facts between ids."""

import re
from collections.abc import Iterable
from dataclasses import replace

from sparkfcm.documents.raw_document import Mention, RawDocument
from sparkfcm.formats.records import Record

_NO_ID = frozenset({"", "-", "-1", "None", "MESH:-1"})
_BETWEEN_IDS = re.compile(r"[|,;](?!\s)")
_VARIANT = re.compile(r"\|(SUB|DEL|INS|INDEL|DUP|FS|Allele)\|")  # an id of tmVar's has bars


def with_file_labels(record: Record, *, mentions: bool, relations: bool, facts: bool) -> Record:
    """Note which kinds of label a record's file has. Only of those does "none" mean anything."""
    kinds = {"mentions": mentions, "relations": relations, "facts": facts}
    return record._replace(standoff=" ".join(kind for kind, present in kinds.items() if present))


def new_document(record: Record, doc_id: str, text: str) -> RawDocument:
    """With an empty list for each kind of label that its file has."""
    raw = RawDocument(doc_id, text)
    for kind in record.standoff.split():
        setattr(raw, kind, [])
    return raw


def add_mentions(raw: RawDocument, mentions: Iterable[Mention]) -> None:
    """Call it after adding the facts. A mention of several entities becomes one for each."""
    named = {end for fact in raw.facts or () for end in (fact.subject, fact.object)}
    for mention in mentions:
        assert raw.mentions is not None
        given = (mention.entity_id or "").strip()
        parts = [given] if given in named or _VARIANT.search(given) else _BETWEEN_IDS.split(given)
        first, *others = [part for part in dict.fromkeys(parts) if part not in _NO_ID] or [None]
        raw.mentions.append(replace(mention, entity_id=first))
        for number, other in enumerate(others, 2):
            raw.mentions.append(replace(mention, id=f"{mention.id}.{number}", entity_id=other))
