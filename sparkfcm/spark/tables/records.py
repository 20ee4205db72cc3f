"""What is remembered of each published batch."""

import base64
import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, fields, replace
from datetime import datetime
from typing import Any, Self

import pyarrow as pa

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.storage import Location
from sparkfcm.spark.tables.layouts import RUNS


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

    @property
    def schema(self) -> pa.Schema:
        """The main table's schema as it was written, with its metadata."""
        return pa.ipc.read_schema(pa.py_buffer(base64.b64decode(self.encoded_schema)))

    @property
    def is_removal(self) -> bool:
        return not self.content_id

    def removal(self) -> Self:
        """The record that, once committed, takes this batch out of every table."""
        return replace(self, content_id="", files={table: [] for table in self.files})

    @classmethod
    def load(cls, file: Location) -> Self:
        stored = read_json(file)
        return cls(**{field.name: stored[field.name] for field in fields(cls)})

    def save(self, file: Location) -> None:
        file.write_whole(json.dumps(asdict(self), indent=1).encode())

    def as_run(self) -> pa.Table:
        """The batch's row in the `runs` table."""
        row = asdict(self) | {
            "settings": json.dumps(self.settings, sort_keys=True),
            "finished_at": datetime.fromisoformat(self.finished_at),
        }
        return pa.Table.from_pylist([row], RUNS)


def as_json(settings: Mapping[str, Any]) -> dict[str, Any]:
    """Settings as they will be when their record is loaded again."""
    return dict(json.loads(json.dumps(dict(settings))))


def encode_schema(schema: pa.Schema) -> str:
    return base64.b64encode(schema.serialize()).decode()


def read_json(file: Location) -> Any:
    try:
        return json.loads(file.read_bytes())
    except ValueError as error:
        raise SparkfcmError(f"{file} is damaged ({error}). Restore it from a copy.") from None
