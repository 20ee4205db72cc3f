"""The public corpora, annotated once and cached."""

import argparse
import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq

from sparkfcm.cache import cache_folder
from sparkfcm.documents.schema import FORMAT_VERSION
from sparkfcm.formats.local import read_files
from sparkfcm.formats.options import IngestOptions

_CDR_SETS = {"train": "Training", "dev": "Development", "test": "Test"}

# Each corpus: the option that gives its folder, its format, and each split's files.
_CORPORA = {
    "semeval": (
        "data",
        "semeval",
        {"train": "semeval2010/TRAIN_FILE.TXT", "test": "semeval2010/TEST_FILE_FULL.TXT"},
    ),
    "crossre": (
        "data",
        "crossre",
        {split: f"crossre/*-{split}.json" for split in ("train", "dev", "test")},
    ),
    "wnut": (
        "data",
        "conll",
        {
            "train": "wnut17/*train.conll",
            "dev": "wnut17/*dev.conll",
            "test": "wnut17/*test.annotated",
        },
    ),
    "ade": (
        "ade",
        "spert",
        dict.fromkeys(("train", "dev", "unlabelled"), "train_triples.json")
        | {"test": "test_triples.json"},
    ),
    "genia": ("genia", "brat", {"dev": "train/*.txt", "test": "devel/*.txt"}),
    "bc5cdr": (
        "bc5cdr",
        "pubtator",
        {split: f"CDR_{name}Set.PubTator.txt*" for split, name in _CDR_SETS.items()},
    ),
    "gum": ("data", "conllu", {"all": "gum/*.conllu"}),
    "onestopenglish": ("data", "text", {"all": "text/onestopenglish/*-Txt/*.txt"}),
    "wikitext": ("data", "text", {"all": "text/wikitext-2/wiki.*.tokens"}),
    "conll": ("conll", "conll", {"train": "eng.train", "dev": "eng.testa", "test": "eng.testb"}),
    "scierc": ("scierc", "dygie", {split: f"{split}.json" for split in ("train", "dev", "test")}),
}

# ADE-400 cuts its splits from one file.
_ROWS = {
    ("ade", "train"): slice(400),
    ("ade", "dev"): slice(-200, None),
    ("ade", "unlabelled"): slice(400, -400),
}


@dataclass(frozen=True)
class Corpora:
    """The folders that the command line gave."""

    data: Path | None
    conll: Path | None
    scierc: Path | None
    ade: Path | None = None
    bc5cdr: Path | None = None
    genia: Path | None = None

    @staticmethod
    def add_arguments(parser: argparse.ArgumentParser) -> None:
        add = parser.add_argument
        add(
            "--data",
            type=Path,
            default=os.environ.get("SPARKFCM_DATA"),
            help="the public corpora (default: $SPARKFCM_DATA)",
        )
        add(
            "--conll",
            type=Path,
            help="a folder with CoNLL-2003's eng.train, eng.testa and eng.testb",
        )
        add("--scierc", type=Path, help="a folder with SciERC's train.json, dev.json and test.json")
        add("--ade", type=Path, help="a folder with ADE's train_triples.json and test_triples.json")
        add("--bc5cdr", type=Path, help="a folder with BC5CDR's three CDR_*Set.PubTator.txt")
        add(
            "--genia", type=Path, help="a folder with train/ and devel/ of BioNLP 2011's GENIA task"
        )

    @classmethod
    def of(cls, args: argparse.Namespace) -> "Corpora":
        return cls(args.data, args.conll, args.scierc, args.ade, args.bc5cdr, args.genia)

    def has(self, name: str) -> bool:
        return getattr(self, _CORPORA[name][0]) is not None

    def files(self, name: str, split: str) -> list[Path]:
        option, _, patterns = _CORPORA[name]
        files = sorted(getattr(self, option).glob(patterns[split])) if self.has(name) else []
        if not files:
            raise SystemExit(f"{name} needs --{option}: a folder with {patterns[split]}")
        return files

    def load(self, name: str, split: str, *, parse: bool = True) -> pa.Table:
        """One split as a documents table. GUM is parsed again, to suit the others' models."""
        files = self.files(name, split)
        if not parse:
            table = read_files(files, IngestOptions(format=_CORPORA[name][1], parse=False))
            return table[_ROWS.get((name, split), slice(None))]
        digest = hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:12]
        cached = cache_folder("benchmarks") / f"{name}-{split}-{digest}-v{FORMAT_VERSION}.parquet"
        if not cached.exists():
            draft = cached.with_suffix(f".{os.getpid()}")
            pq.write_table(
                read_files(files, IngestOptions(_CORPORA[name][1], reparse=name == "gum")), draft
            )
            draft.replace(cached)
        return pq.read_table(cached)
