"""Label Studio's JSON export: tasks, each with its annotators' regions and relations."""

import re
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, Field

from sparkfcm.documents.raw_document import Mention, RawDocument, Relation
from sparkfcm.errors import DocumentError
from sparkfcm.formats.json_records import Shape, add_user_fields, split_json
from sparkfcm.formats.offsets import (
    Quote,
    code_points,
    crlf_as_one,
    locate,
    utf16_units,
    utf16_units_and_crlf_as_one,
)
from sparkfcm.formats.records import Format, Record

_COUNTINGS = (code_points, utf16_units, crlf_as_one, utf16_units_and_crlf_as_one)
_LINK = re.compile(
    r"https?://\S+|(s3|gs|azure-blob|file)://.+|/(data|storage-data|tasks)/.+"
    r"|\S+\.(txt|html?|json|csv|pdf|wav|mp[34]|ogg|flac|png|jpe?g)",
    re.IGNORECASE,
)
# Other tags give a time, or the path of an HTML node.
_Offset = Annotated[int | float | str | None, Field(union_mode="left_to_right")]


class _Value(Shape):
    start: _Offset = None
    end: _Offset = None
    start_offset: int | None = Field(default=None, alias="startOffset")  # in a paragraph, or HTML
    text: Any = None  # a list in the results of other controls
    labels: list[str] = Field(default_factory=list)
    taxonomy: list[list[str]] = Field(default_factory=list)  # paths, each down to a label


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
    data: dict[str, Any] | None = None
    meta: dict[str, Any] | None = None
    annotations: list[_Annotation] = Field(
        default_factory=list, validation_alias=AliasChoices("annotations", "completions")
    )
    predictions: list[Any] = Field(default_factory=list)
    raw_documents: list[Any] = Field(default_factory=list)


def parse(record: Record) -> RawDocument:
    task = _Task.read(record)
    if task.data is None:
        raise DocumentError("data is missing; export the project as JSON, not as JSON-MIN")
    finished = [annotation for annotation in task.annotations if not annotation.was_cancelled]
    chosen = max(finished[::-1], key=lambda a: (a.ground_truth, a.updated_at or ""), default=None)
    results = chosen.result if chosen else []
    regions = _regions(results)
    links = [result for result in results if result.type == "relation"]
    fields = (task.meta or {}) | task.data
    text = fields.pop(_text_field(task.data, regions))
    _refuse_link(text, regions)
    raw = RawDocument(task.id or record.default_id(text), text)
    add_user_fields(raw, fields)
    unread = len(results) - len(regions) - len(links)
    raw.skipped["further or cancelled annotations"] += len(task.annotations) - bool(chosen)
    raw.skipped["results of other controls"] += unread
    raw.skipped["predictions"] += len(task.predictions)
    raw.skipped["drafts"] += len(task.raw_documents)
    if chosen and (regions or not unread):
        raw.mentions = _mentions(raw, regions)
        raw.relations = _relations(raw, raw.mentions, links)
    return raw


def _regions(results: list[_Result]) -> list[_Result]:
    """The results that label a stretch of plain text, those of `<Labels>` first."""
    for result in results:
        if result.value.start_offset is not None:
            tag = "Paragraphs" if str(result.value.start).isdigit() else "HyperText"
            raise DocumentError(
                f"its regions lie in the {'HTML' if tag == 'HyperText' else 'paragraphs'} of a "
                f"<{tag}> tag, which is not read; label plain text in a <Text> tag"
            )
    labels = [result for result in results if result.type == "labels"]
    return labels + [r for r in results if r.type == "taxonomy" and r.value.start is not None]


def _text_field(data: dict[str, Any], regions: list[_Result]) -> str:
    """The export omits which field was shown, but a `<Text>` tag usually bears its name."""
    texts = [name for name, value in data.items() if isinstance(value, str) and name != "doc_id"]
    targets = {region.to_name or "text" for region in regions}
    if len(targets) > 1:
        raise DocumentError(f"its regions lie in several texts: {', '.join(sorted(targets))}")
    for name in (*targets, "text", *(texts if len(texts) == 1 else ())):
        if name in texts:
            return name
        if name in data:
            raise DocumentError(f"data's field {name!r} is {data[name]!r:.40}, which is no text")
    raise DocumentError(
        f"cannot tell which of data's fields {list(data)} is the text; name it text"
    )


def _refuse_link(text: str, regions: list[_Result]) -> None:
    """A project may load its texts from files. Only a quote shows that a link itself was shown."""
    quotes = [region.value.text for region in regions]
    shown = quotes and all(isinstance(quote, str) and quote in text for quote in quotes)
    if _LINK.fullmatch(text.strip()) and not shown:
        raise DocumentError(
            f"the export holds a link, {text!r:.80}, and not the text; put the text of that file "
            "in its place"
        )


def _mentions(raw: RawDocument, regions: list[_Result]) -> list[Mention]:
    quotes: dict[str, Quote] = {}
    types: dict[str, list[str]] = {}
    for number, region in enumerate(regions, 1):  # several controls may label one region
        name, value = region.id or f"m{number}", region.value
        if not isinstance(value.start, int) or not isinstance(value.end, int):
            raise DocumentError(f"region {name!r} has no start and end in characters of a text")
        quoted = value.text if isinstance(value.text, str) else None
        quote = Quote(name, (value.start, value.end), quoted)
        if quotes.setdefault(name, quote).span != quote.span:
            raise DocumentError(f"two regions have the id {name!r}")
        types.setdefault(name, []).extend(value.labels or _leaves(value.taxonomy))
    spans = locate(raw.text, list(quotes.values()), _COUNTINGS, _unescaped)
    raw.skipped["further types of a mention"] += sum(len(names[1:]) for names in types.values())
    return [
        Mention(name, *span, next(iter(types[name]), None), unquoted=quotes[name].text is None)
        for name, span in zip(quotes, spans, strict=True)
    ]


def _leaves(paths: list[list[str]]) -> list[str]:
    return [path[-1] for path in paths if path]


def _unescaped(text: str) -> str:
    """A region's text has a backslash and an n for each line break."""
    return text.replace("\\n", "\n")


def _relations(raw: RawDocument, mentions: list[Mention], links: list[_Result]) -> list[Relation]:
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
            raw.skipped["relations with no label"] += 1
            raw.labelled_pairs = "listed"
    return relations


FORMAT = Format(parse, split_json)
