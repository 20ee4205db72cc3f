"""Label Studio's JSON export: tasks, each with its annotators' regions and relations."""

from typing import Any, Literal

from pydantic import AliasChoices, Field

from sparkfcm.documents.draft import Draft, Mention, Relation
from sparkfcm.errors import DocumentError
from sparkfcm.formats.json_records import Shape, split_json
from sparkfcm.formats.offsets import Quote, code_points, crlf_as_one, locate, utf16_units
from sparkfcm.formats.records import Format, Record


class _Value(Shape):
    start: int | None = None
    end: int | None = None
    text: Any = None  # a list in the results of other controls
    labels: list[str] = Field(default_factory=list)


class _Result(Shape):
    type: str
    id: str | None = None
    to_name: str | None = None
    value: _Value = _Value()
    from_id: str = ""
    to_id: str = ""
    direction: Literal["right", "left", "bi"] = "right"
    labels: list[str] | None = None


class _Annotation(Shape):
    result: list[_Result]
    was_cancelled: bool = False
    ground_truth: bool = False
    updated_at: str | None = None


class _Task(Shape):
    id: str | None = None
    data: dict[str, Any]
    annotations: list[_Annotation] = Field(
        default_factory=list, validation_alias=AliasChoices("annotations", "completions")
    )
    predictions: list[Any] = Field(default_factory=list)


def parse(record: Record) -> Draft:
    task = _Task.read(record)
    finished = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    chosen = max(finished[::-1], key=lambda a: (a.ground_truth, a.updated_at or ""), default=None)
    results = chosen.result if chosen else []
    regions = [result for result in results if result.type == "labels"]
    links = [result for result in results if result.type == "relation"]
    text = _text(task, regions)
    draft = Draft(task.id or record.default_id(text), text)
    draft.skipped["further or cancelled annotations"] += len(task.annotations) - bool(chosen)
    draft.skipped["results of other controls"] += len(results) - len(regions) - len(links)
    draft.skipped["predictions"] += len(task.predictions)
    if chosen:
        draft.mentions = _mentions(draft, regions)
        draft.relations = _relations(draft, draft.mentions, links)
    return draft


def _text(task: _Task, regions: list[_Result]) -> str:
    """The export omits which field was shown, but a `<Text>` tag usually bears its name."""
    texts = {name: value for name, value in task.data.items() if isinstance(value, str)}
    targets = {region.to_name or "text" for region in regions}
    if len(targets) > 1:
        raise DocumentError(f"its regions lie in several texts: {', '.join(sorted(targets))}")
    for name in (*targets, "text", *(texts if len(texts) == 1 else ())):
        if name in texts:
            return texts[name]
    raise DocumentError(
        f"cannot tell which of data's fields {list(texts)} is the text; name it text"
    )


def _mentions(draft: Draft, regions: list[_Result]) -> list[Mention]:
    quotes: dict[str, Quote] = {}
    types: dict[str, list[str]] = {}
    for number, region in enumerate(regions, 1):  # several controls may label one region
        name, value = region.id or f"m{number}", region.value
        if value.start is None or value.end is None:
            raise DocumentError(f"region {name!r} has no start and end")
        quoted = value.text if isinstance(value.text, str) else None
        quote = Quote(name, (value.start, value.end), quoted)
        if quotes.setdefault(name, quote).span != quote.span:
            raise DocumentError(f"two regions have the id {name!r}")
        types.setdefault(name, []).extend(value.labels)
    countings = [code_points, utf16_units, crlf_as_one]
    spans = locate(draft.text, list(quotes.values()), countings, _unescaped)
    draft.skipped["further types of a mention"] += sum(len(names[1:]) for names in types.values())
    return [
        Mention(name, *span, next(iter(types[name]), None))
        for name, span in zip(quotes, spans, strict=True)
    ]


def _unescaped(text: str) -> str:
    """A region's text has a backslash and an n for each line break."""
    return text.replace("\\n", "\n")


def _relations(draft: Draft, mentions: list[Mention], links: list[_Result]) -> list[Relation]:
    starts = {mention.id: mention.start for mention in mentions}
    relations = []
    for link in links:
        ends = [link.from_id, link.to_id]
        if link.direction == "left":
            ends.reverse()
        elif link.direction == "bi":
            ends.sort(key=lambda name: starts.get(name, 0))
        relations += [Relation(ends[0], ends[1], label) for label in link.labels or ()]
        if not link.labels:  # the pair is related, so it must not pass for a negative
            draft.skipped["relations with no label"] += 1
            draft.labelled_pairs = "listed"
    return relations


FORMAT = Format(parse, split_json)
