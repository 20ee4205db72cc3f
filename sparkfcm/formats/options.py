"""The formats by name, and the settings of an ingest. Cheap to import, for the sake of --help."""

import re
from collections.abc import Iterable
from importlib import import_module
from typing import TYPE_CHECKING, Any, Literal, Self

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.segmentation.rules import TokenizerRules, load_rules
from sparkfcm.settings import NameOrPath, Names, Settings, setting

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
    "pubtator",
    "bioc",
)

# The fields of `jsonl`: the strings, and then the lists and objects.
PLAIN_FIELDS = ("doc_id", "text", "domain", "labelled_pairs", "parse_scheme")
_TOKEN_LAYERS = ("lemmas", "pos", "heads", "deps", "ner", "tags")
_LABELS = ("mentions", "relations", "facts")
FIELDS = (*PLAIN_FIELDS, "metadata", *_LABELS, "sentences", "tokens", *_TOKEN_LAYERS)

PARQUET, CSV, JSON_LINES = "Parquet", "CSV", "JSON Lines"
_TABLE_FILES = {
    PARQUET: re.compile(r"(?i)\.parquet$"),
    CSV: re.compile(r"(?i)\.[ct]sv(\.gz)?$"),
    JSON_LINES: re.compile(r"(?i)\.(jsonl?|ndjson)(\.gz)?$"),
}

FILES = "reading files"
MAX_REJECTED = 0.01
NO_RELATION = ("Other", "no_relation", "No-rel")


class IngestOptions(Settings, frozen=True):
    format: Literal[FORMAT_NAMES] = setting(  # type: ignore[valid-type]
        "jsonl", "the files' format", only=FILES
    )
    per_line: bool = setting(False, "for the format text: a document per line", only=FILES)
    columns: dict[str, str] = setting(
        {},
        "for the format table: read a field from a column of another name, or, in a CSV file "
        "with no header, from a position counted from 1",
        only=FILES,
    )
    metadata: Names = setting(
        (), "for the format table: columns to keep", only=FILES, nargs="+", metavar="COLUMN"
    )
    subtypes: bool = setting(False, "for the format ace: label relations by subtype", only=FILES)
    encoding: str = setting("utf-8", "the files' text encoding", only=FILES)
    no_relation: Names = setting(
        NO_RELATION,
        f"labels that mean no relation (default: {' '.join(NO_RELATION)})",
        nargs="*",
        metavar="LABEL",
    )
    pairs: Literal["all", "listed"] | None = setting(
        None, "whether all pairs were labelled or only the listed ones (default: by format)"
    )
    annotator: NameOrPath = setting(
        DEFAULT_PIPELINE, "a spaCy pipeline's name or folder; with no parse, also as in blank:de"
    )
    parse: bool = setting(True, "add more than tokens and sentences, which takes far longer")
    reparse: bool = setting(False, "replace the input's own dependency parse")
    ner: bool = setting(True, "add the NER layer, which takes time")
    delimited: bool = False  # table: set from the files' names
    rules: TokenizerRules | None = None  # in place of the annotator's

    def __init__(self, format: str = "jsonl", **options: Any) -> None:
        super().__init__(**options | {"format": format})

    def model_post_init(self, context: Any, /) -> None:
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

    @property
    def may_repeat_ids(self) -> bool:
        """The ids of plain text hold the file and the line, so they cannot repeat."""
        return self.format != "text"

    @property
    def settings(self) -> dict[str, Any]:
        """What a batch records."""
        return {name: value for name, value in self if name != "rules"}

    @property
    def tokenizer_rules(self) -> "TokenizerRules":
        return self.rules or load_rules(self.annotator)

    def for_workers(self) -> Self:
        """Workers that do not parse get the rules, and so need neither spaCy nor the pipeline."""
        return self if self.parse else self.replace(rules=self.tokenizer_rules)

    def for_objects(self) -> Self:
        """For documents that come as the objects of `jsonl`, and from no file."""
        return self.replace(format="jsonl", per_line=False, subtypes=False, columns={}, metadata=())

    def for_table(self, kind: str) -> Self:
        encoding = "utf-8" if kind == PARQUET else self.encoding
        return self.replace(delimited=kind == CSV, encoding=encoding)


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
