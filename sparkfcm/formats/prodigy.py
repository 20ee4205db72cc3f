"""Prodigy's `db-out`: a task per line, with its spans, its relations and the annotator's answer."""

from sparkfcm.documents.draft import Draft, Mention, Relation, Span
from sparkfcm.errors import DocumentError
from sparkfcm.formats.json_records import Shape, as_metadata
from sparkfcm.formats.offsets import Quote, code_points, locate, utf16_units
from sparkfcm.formats.records import Format, Record

_ACCEPT = "accept"


class _Span(Shape):
    start: int
    end: int
    text: str | None = None
    label: str | None = None
    answer: str = _ACCEPT


class _Relation(Shape):
    head_span: _Span
    child_span: _Span
    label: str


class _Task(Shape):
    text: str
    answer: str | None = None
    meta: dict[str, object] | None = None
    tokens: list[_Span] | None = None
    spans: list[_Span] | None = None
    relations: list[_Relation] | None = None


def parse(record: Record) -> Draft:
    task = _Task.read(record)
    if task.answer is None and task.spans is None:
        raise DocumentError("has neither an answer nor spans, so it is no annotated task")
    draft = Draft(record.default_id(task.text), task.text, metadata=as_metadata(task.meta))
    if task.tokens:
        draft.tokens = _located(task.text, task.tokens, "token ")
    if (task.answer or _ACCEPT).strip().lower() != _ACCEPT:
        draft.skipped["labels of tasks that were not accepted"] += 1
        return draft
    spans = [span for span in task.spans or () if span.answer == _ACCEPT]
    draft.skipped["spans that were not accepted"] += len(task.spans or ()) - len(spans)
    listed = {(span.start, span.end) for span in spans}
    for relation in task.relations or ():  # an argument may be a bare token
        for span in (relation.head_span, relation.child_span):
            if (span.start, span.end) not in listed:
                listed.add((span.start, span.end))
                spans.append(span)
    draft.mentions = []
    ids: dict[Span, str] = {}
    for span, place in zip(spans, _located(task.text, spans, "m"), strict=True):
        draft.mentions.append(Mention(f"m{len(draft.mentions) + 1}", *place, span.label))
        ids.setdefault((span.start, span.end), draft.mentions[-1].id)
    if task.relations is not None:
        draft.relations = [
            Relation(
                ids[r.head_span.start, r.head_span.end],
                ids[r.child_span.start, r.child_span.end],
                r.label,
            )
            for r in task.relations
        ]
    return draft


def _located(text: str, spans: list[_Span], prefix: str) -> list[Span]:
    quotes = [Quote(f"{prefix}{n}", (s.start, s.end), s.text) for n, s in enumerate(spans, 1)]
    return locate(text, quotes, [code_points, utf16_units])


FORMAT = Format(parse)
