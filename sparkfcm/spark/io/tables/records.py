"""What is remembered of each published batch."""

import base64
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from datetime import datetime
from typing import Any, Self

import pyarrow as pa
from pydantic import TypeAdapter, ValidationError

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import RUNS, Table
from sparkfcm.tally import Tally

_PREFIXES = {"skipped": "skipped ", "unseen_types": "unseen type ", "counts": ""}
"""Records and `runs` store a `Tally` as one map. This is how each part's names start there."""


@dataclass(frozen=True)
class BatchRecord:
    batch: str
    content_id: str
    """Changes whenever the batch is written again."""
    input_fingerprint: str
    models: dict[str, str]
    settings: dict[str, Any]
    counts: dict[str, int]
    """The rows of each table under its name, and whatever else the writer counted."""
    seconds: float
    finished_at: str
    format_version: int
    files: dict[str, list[str]]
    """The names of each table's files."""
    encoded_schema: str
    first_written_at: str = ""
    """Kept when the batch is written again. Empty in the records of the first release."""
    details: dict[str, Any] = field(default_factory=dict)
    """Shown in `runs` among the settings, but never a reason to redo the batch."""
    inputs: list[str] = field(default_factory=list)
    """The files, folders or globs behind a batch that was made with no stored documents."""

    @property
    def schema(self) -> pa.Schema:
        """The main table's schema as it was written, with its metadata."""
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.encoded_schema)))

    @property
    def tally(self) -> Tally:
        tally = Tally()
        for name, number in self.counts.items():
            part = next(part for part, prefix in _PREFIXES.items() if name.startswith(prefix))
            getattr(tally, part)[name.removeprefix(_PREFIXES[part])] = number
        return tally

    @property
    def is_removal(self) -> bool:
        return not self.content_id

    @property
    def created_at(self) -> str:
        return self.first_written_at or self.finished_at

    def files_of(self, table: Table) -> list[str]:
        """An older format may lack the table."""
        return self.files.get(table.name, [])

    @classmethod
    def removal(cls, batch: str) -> Self:
        """The record that, once committed, takes a batch out of every table."""
        return cls(batch, "", "", {}, {}, {}, 0.0, "", 0, {}, "")

    @classmethod
    def load(cls, file: Location) -> "BatchRecord":
        stored = read_json(file)
        try:
            known = {one.name: stored[one.name] for one in fields(cls) if one.name in stored}
            record = _RECORD.validate_python(known)
        except (TypeError, ValidationError):
            raise _damaged(file, "it is not a batch's record") from None
        if file.name != f"{record.batch}.json":
            raise _damaged(file, f"it is the record of batch {record.batch!r}")
        return record

    def save(self, file: Location) -> None:
        file.write_whole(json.dumps(asdict(self), indent=1).encode())

    def as_run(self) -> pa.Table:
        """The batch's row in the `runs` table."""
        row = asdict(self) | {
            "settings": json.dumps(self.settings | self.details, sort_keys=True),
            "finished_at": datetime.fromisoformat(self.finished_at),
        }
        return pa.Table.from_pylist([row], RUNS)


_RECORD = TypeAdapter(BatchRecord)


def stored_counts(tally: Tally) -> dict[str, int]:
    parts = ((prefix, getattr(tally, part)) for part, prefix in _PREFIXES.items())
    return {prefix + name: int(n) for prefix, counter in parts for name, n in counter.items()}


def as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as they will be when their record is loaded again."""
    return dict(json.loads(json.dumps(dict(settings))))


def encode_schema(schema: pa.Schema) -> str:
    return base64.b64encode(schema.serialize()).decode()


def read_json(file: Location) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise _damaged(file, str(error)) from None


def _damaged(file: Location, cause: str) -> SparkfcmError:
    return SparkfcmError(f"{file} is damaged ({cause}). Restore it from a copy.")
