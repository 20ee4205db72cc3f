"""Checks a JSON record against a format's declared shape."""

from typing import Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic_core import from_json

from sparkfcm.errors import DocumentError
from sparkfcm.formats.records import Record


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


def _doc_id(record: Record) -> str | None:
    fields = from_json(record.text)
    doc_id = fields.get("doc_id", fields.get("doc_key"))
    return None if doc_id is None else str(doc_id)


def first(count: int) -> BeforeValidator:
    """Keeps the leading items of a JSON array, where tools append scores or notes to them."""
    return BeforeValidator(lambda value: tuple(value[:count]) if isinstance(value, list) else value)
