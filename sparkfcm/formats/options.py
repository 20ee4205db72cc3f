"""The formats by name, and the settings of an ingest. Cheap to import, for the sake of --help."""

from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import TYPE_CHECKING

from sparkfcm.errors import UsageError

if TYPE_CHECKING:
    from sparkfcm.formats.records import Format

# Each is a module of this package that defines FORMAT.
FORMAT_NAMES = ("jsonl", "text", "semeval", "crossre", "dygie", "conll")

DEFAULT_ANNOTATOR = "en_core_web_lg"
MAX_REJECTED = 0.01
NO_RELATION = ("Other", "no_relation", "No-rel")


@dataclass(frozen=True)
class IngestOptions:
    format: str = "jsonl"
    per_line: bool = False
    encoding: str = "utf-8"
    no_relation: Sequence[str] = NO_RELATION
    pairs: str | None = None  # "all" or "listed", in place of the format's own rule
    reparse: bool = False
    annotator: str = DEFAULT_ANNOTATOR
    ner: bool = True

    def __post_init__(self) -> None:
        if self.format not in FORMAT_NAMES:
            raise UsageError(f"unknown format {self.format!r}; use {', '.join(FORMAT_NAMES)}")
        if self.per_line and self.format != "text":
            raise UsageError(f"--per-line goes with --format text, not {self.format}")
        if self.pairs not in (None, "all", "listed"):
            raise UsageError(f"--pairs is all or listed, not {self.pairs!r}")
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise UsageError(f"unknown encoding {self.encoding!r}; try utf-8 or cp1252") from None

    @property
    def reader(self) -> "Format":
        module = import_module(f"sparkfcm.formats.{self.format}")
        reader: Format = module.PER_LINE if self.per_line else module.FORMAT
        return reader
