"""Prodigy's `db-out`: a task per line, with its spans, its relations and the annotator's answer."""

from pydantic import Field

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation, Span
from sparkfcm.errors import DocumentError
from sparkfcm.formats.json_records import OpenShape, Shape, as_metadata, count_unread
from sparkfcm.formats.offsets import Quote, code_points, locate, utf16_units
from sparkfcm.formats.records import Format, Record

_ACCEPT = "accept"
# The interfaces that ask yes or no about one suggestion, and those in which all spans are marked.
_BINARY_VIEWS = ("ner", "spans", "pos", "dep")
_MANUAL_VIEWS = (None, "ner_manual", "spans_manual", "pos_manual", "relations", "blocks")


class _Span(Shape):
    start: int
    end: int
    text: str | None = None
    label: str | None = None
    score: float | None = None
    answer: str = _ACCEPT


class _Relation(Shape):
    head_span: _Span
    child_span: _Span
    label: str


class _Task(OpenShape):
    text: str
    view: str | None = Field(default=None, alias="_view_id")
    view_id: str | None = None  # under `review`, the interface that was reviewed
    answer: str | None = None
    meta: dict[str, object] | None = None
    tokens: list[_Span] | None = None
    spans: list[_Span] | None = None
    relations: list[_Relation] | None = None


def parse(record: Record) -> RawDocument:
    task = _Task.read(record)
    if task.answer is None and task.spans is None:
        raise DocumentError("has neither an answer nor spans, so it is no annotated task")
    view = task.view_id if task.view == "review" else task.view
    if view in _BINARY_VIEWS or (view is None and _is_suggestion(task.spans or [])):
        raise DocumentError(
            "is a binary task, as from ner.teach: it judges one suggestion and leaves the rest of "
            "the text unknown; complete such tasks with ner.silver-to-gold"
        )
    raw = RawDocument(record.default_id(task.text), task.text, metadata=as_metadata(task.meta))
    if task.tokens:
        raw.tokens = _located(task.text, task.tokens, "token ")
    if (task.answer or _ACCEPT).strip().lower() != _ACCEPT:
        raw.skipped["labels of tasks that were not accepted"] += 1
    elif view not in _MANUAL_VIEWS:
        raw.skipped[f"labels of {view} tasks"] += 1
    else:
        _add_labels(raw, task)
    unread = {key: value for key, value in task.others.items() if not key.startswith("_")}
    if not raw.mentions and (task.spans or unread.keys() & {"label", "accept", "user_input"}):
        raw.unlabel_if_empty()
    count_unread(raw, unread)
    return raw


def _is_suggestion(spans: list[_Span]) -> bool:
    return len(spans) == 1 and spans[0].score is not None


def _add_labels(raw: RawDocument, task: _Task) -> None:
    spans = [span for span in task.spans or () if span.answer == _ACCEPT]
    raw.skipped["spans that were not accepted"] += len(task.spans or ()) - len(spans)
    listed = {(span.start, span.end) for span in spans}
    for relation in task.relations or ():  # an argument may be a bare token
        for span in (relation.head_span, relation.child_span):
            if (span.start, span.end) not in listed:
                listed.add((span.start, span.end))
                spans.append(span)
    raw.mentions = []
    ids: dict[Span, str] = {}
    for span, place in zip(spans, _located(task.text, spans, "m"), strict=True):
        name = f"m{len(raw.mentions) + 1}"
        raw.mentions.append(Mention(name, *place, span.label, unquoted=span.text is None))
        ids.setdefault((span.start, span.end), name)
    if task.relations is not None:
        raw.relations = [
            Relation(
                ids[r.head_span.start, r.head_span.end],
                ids[r.child_span.start, r.child_span.end],
                r.label,
            )
            for r in task.relations
        ]


def _located(text: str, spans: list[_Span], prefix: str) -> list[Span]:
    quotes = [Quote(f"{prefix}{n}", (s.start, s.end), s.text) for n, s in enumerate(spans, 1)]
    return locate(text, quotes, [code_points, utf16_units])


FORMAT = Format(parse)
