"""Cuts JSON files into records, and checks a record against a format's declared shape."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import from_json

from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.errors import DocumentError
from sparkfcm.formats.records import Record

_BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")


class Shape(BaseModel):
    """Unknown keys are ignored, and a number serves where a string is wanted, as ids often do."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    @classmethod
    def read(cls, record: Record) -> Self:
        try:
            return cls.model_validate_json(record.text)
        except ValidationError as error:
            problem = error.errors(include_url=False)[0]
        field = ".".join(map(str, problem["loc"]))
        if not field:
            reason = f"expected one JSON object on each line, found {record.text[:40]!r}"
            if problem["type"] == "json_invalid":
                reason += f" ({problem['ctx']['error'].replace('line 1 ', '')})"
        elif problem["type"] == "missing":
            reason = f"{field} is missing"
        else:
            reason = f"{field} is {problem['input']!r:.40}: {problem['msg'].lower()}"
        raise DocumentError(reason, _doc_id(record) if field else None)


class OpenShape(Shape):
    """Holds on to unknown keys, so that they can be kept as metadata or counted."""

    model_config = ConfigDict(extra="allow")

    @property
    def others(self) -> dict[str, Any]:
        return self.model_extra or {}


def count_unread(raw: RawDocument, fields: Mapping[str, Any], within: str = "") -> None:
    """Count the fields that a reader leaves out. Call it once the document has its labels."""
    for key, value in fields.items():
        if value not in (None, "", [], {}):
            raw.skipped[f"values of the key {within}{key}"] += 1
        if raw.mentions is None and _may_be_labels(value):
            raw.unlabel_if_empty()


def _may_be_labels(value: Any) -> bool:
    return isinstance(value, list) and any(item and isinstance(item, list | dict) for item in value)


def add_user_fields(raw: RawDocument, fields: Mapping[str, Any]) -> None:
    """Keep what was uploaded to an annotation tool with a text: its own id, and metadata."""
    raw.metadata = as_metadata(fields)
    raw.doc_id = raw.metadata.pop("doc_id", "").strip() or raw.doc_id


def read_object(record: Record) -> dict[str, Any]:
    """The fields of a record of any shape."""
    return OpenShape.read(record).others


def _doc_id(record: Record) -> str | None:
    fields = from_json(record.text)
    doc_id = fields.get("doc_id", fields.get("doc_key"))
    return None if doc_id is None else str(doc_id)


def first(count: int) -> BeforeValidator:
    """Keeps the leading items of a JSON array, where tools append scores or notes to them."""
    return BeforeValidator(lambda value: tuple(value[:count]) if isinstance(value, list) else value)


def as_metadata(given: Mapping[str, Any] | None) -> dict[str, str]:
    return {
        key: value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
        for key, value in (given or {}).items()
        if value is not None
    }


def split_json(file: Record) -> Iterator[Record]:
    """The objects of a file: in an array, one on each line, or one after another."""
    text, decoder = file.text, json.JSONDecoder()
    start = end = down = on_line = 0
    while (gap := _BETWEEN_OBJECTS.match(text, end)) and gap.end() < len(text):
        breaks = text.count("\n", start, gap.end())
        start, down, on_line = gap.end(), down + breaks, 1 if breaks else on_line + 1
        if text[start] != "{":
            found = text[start : start + 40]
            raise file.error(f"expected a JSON object, found {found!r}; check --format", down)
        try:
            _, end = decoder.raw_decode(text, start)
        except (ValueError, RecursionError) as error:
            raise file.error(f"the JSON object that starts here is broken: {error}", down) from None
        record = file._replace(line=down + 1, text=text[start:end])
        # A whole array is often one line. Its seventh object is then at `file:1:7`.
        yield record if on_line == 1 else record._replace(path=record.source, line=on_line)
    if text.lstrip().startswith("[") and not text.rstrip().endswith("]"):
        raise file.error("the JSON array never closes, so the file may be cut short", down)
