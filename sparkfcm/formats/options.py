"""The formats by name, and the settings of an ingest. Cheap to import, for the sake of --help."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module
from typing import TYPE_CHECKING, Self

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.installed import DEFAULT_PIPELINE

if TYPE_CHECKING:
    from sparkfcm.formats.records import Format

# Each is a module of this package that defines FORMAT or, if options shape it, `reader(options)`.
FORMAT_NAMES = (
    "jsonl",
    "text",
    "table",
    "brat",
    "doccano",
    "label-studio",
    "prodigy",
    "conll",
    "conllu",
    "corenlp",
    "semeval",
    "tacred",
    "ace",
    "crossre",
    "dygie",
    "spert",
)

# The fields of `jsonl`: the strings, and then the lists and objects.
PLAIN_FIELDS = ("doc_id", "text", "domain", "labelled_pairs", "parse_scheme")
_TOKEN_LAYERS = ("lemmas", "pos", "heads", "deps", "ner", "tags")
FIELDS = (*PLAIN_FIELDS, "metadata", "mentions", "relations", "sentences", "tokens", *_TOKEN_LAYERS)

PARQUET, CSV, JSON_LINES = "Parquet", "CSV", "JSON Lines"
_TABLE_FILES = {
    PARQUET: re.compile(r"(?i)\.parquet$"),
    CSV: re.compile(r"(?i)\.[ct]sv(\.gz)?$"),
    JSON_LINES: re.compile(r"(?i)\.(jsonl?|ndjson)(\.gz)?$"),
}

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
    annotator: str = DEFAULT_PIPELINE
    ner: bool = True
    subtypes: bool = False  # ace: label relations as TYPE.SUBTYPE
    columns: Mapping[str, str] = field(default_factory=dict)  # table: their name for each of ours
    metadata: Sequence[str] = ()  # table: further columns to keep
    delimited: bool = False  # table: set from the files' names

    def __post_init__(self) -> None:
        if self.format not in FORMAT_NAMES:
            raise UsageError(f"unknown format {self.format!r}; use {', '.join(FORMAT_NAMES)}")
        for flag, given, owner in (
            ("--per-line", self.per_line, "text"),
            ("--subtypes", self.subtypes, "ace"),
            ("--column", self.columns, "table"),
            ("--metadata", self.metadata, "table"),
        ):
            if given and self.format != owner:
                raise UsageError(f"{flag} goes with --format {owner}, not {self.format}")
        if unknown := self.columns.keys() - set(FIELDS):
            raise UsageError(f"--column {min(unknown)}=... names none of {', '.join(FIELDS)}")
        if self.pairs not in (None, "all", "listed"):
            raise UsageError(f"--pairs is all or listed, not {self.pairs!r}")
        try:
            "a".encode(self.encoding)
        except LookupError:
            raise UsageError(f"unknown encoding {self.encoding!r}; try utf-8 or cp1252") from None

    @property
    def reader(self) -> "Format":
        module = import_module(f"sparkfcm.formats.{self.format.replace('-', '_')}")
        reader: Format = module.reader(self) if hasattr(module, "reader") else module.FORMAT
        return reader

    @property
    def has_file_per_annotator(self) -> bool:
        """Whether each annotator's file repeats every document, with that person's labels."""
        return self.format == "doccano"

    def for_objects(self) -> Self:
        """For documents that come as the objects of `jsonl`, and from no file."""
        return replace(
            self, format="jsonl", per_line=False, subtypes=False, columns={}, metadata=()
        )

    def for_table(self, kind: str) -> Self:
        encoding = "utf-8" if kind == PARQUET else self.encoding
        return replace(self, delimited=kind == CSV, encoding=encoding)


def table_kind(names: Iterable[str]) -> str:
    """Which kind of table some files hold, by their names."""
    examples = {
        next((kind for kind, ending in _TABLE_FILES.items() if ending.search(name)), ""): name
        for name in names
    }
    if len(examples) != 1 or "" in examples:
        raise SparkfcmError(
            "--format table reads files of one kind, named .parquet, .csv, .tsv or .jsonl, and "
            f"found {' and '.join(examples.values())}; choose them with a glob"
        )
    return next(iter(examples))
