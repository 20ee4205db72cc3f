"""TACRED: a JSON array of tokenised sentences, each with one pair, as inclusive token ranges."""

from sparkfcm.documents.raw_document import UNIVERSAL, RawDocument
from sparkfcm.formats.json_records import OpenShape, count_unread, split_json
from sparkfcm.formats.records import Format, Record
from sparkfcm.formats.stanford import document_heads, iob2
from sparkfcm.formats.token_spans import add_labels


class _Example(OpenShape):
    id: str | None = None
    docid: str | None = None
    token: list[str]
    relation: str | None = None
    subj_start: int
    subj_end: int
    subj_type: str | None = None
    obj_start: int
    obj_end: int
    obj_type: str | None = None
    stanford_pos: list[str] | None = None
    stanford_ner: list[str] | None = None
    stanford_head: list[int] | None = None
    stanford_deprel: list[str] | None = None


def parse(record: Record) -> RawDocument:
    given = _Example.read(record)
    raw = RawDocument.from_words("", [given.token])
    raw.doc_id = given.id or record.default_id(raw.text)
    raw.metadata = {"docid": given.docid} if given.docid else {}
    raw.pos, raw.deps = given.stanford_pos, given.stanford_deprel
    if given.stanford_ner is not None:
        raw.ner = iob2(given.stanford_ner)
    if given.stanford_head is not None:
        raw.heads, raw.parse_scheme = document_heads(given.stanford_head, 0), UNIVERSAL
    subject, object_ = (given.subj_start, given.subj_end), (given.obj_start, given.obj_end)
    add_labels(
        raw,
        [(*subject, given.subj_type), (*object_, given.obj_type)],
        None if given.relation is None else [(*subject, *object_, given.relation)],
    )
    raw.labelled_pairs = "listed"
    count_unread(raw, given.others)
    return raw


FORMAT = Format(parse, split_json)
