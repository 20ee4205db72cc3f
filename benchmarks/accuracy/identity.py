"""The precision of merges within a document, against GUM's coreference chains.

Run as `python -m benchmarks.accuracy.identity --data FOLDER`.
"""

import argparse
import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from benchmarks.accuracy.report import header, percent, row, verdict
from benchmarks.corpora import Corpora
from sparkfcm.documents.names import PRONOUNS, fold
from sparkfcm.documents.raw_document import RawDocument
from sparkfcm.documents.validation import accept
from sparkfcm.extraction.identity.resolution import identify
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions

FLOOR = 95
SAME_NAME, SHORT_FORM, PRONOUN, COMMON = KINDS = (
    "a name with its first occurrence, once folded",
    "a surname or acronym with its long form",
    "a pronoun with a name",
    "a common noun phrase with its first occurrence",
)


class Merge(NamedTuple):
    kind: str
    right: bool
    text: str


def read_document(path: Path) -> dict[str, Any]:
    """As `jsonl`. A mention's `id` starts with its chain, and its `level` tells if it is a name."""
    sentences: list[list[str]] = []
    tags, spans, opened = [], [], defaultdict(list)
    for line in path.read_text(encoding="utf-8").splitlines():
        if not (cells := line.split("\t"))[0].isdigit():
            continue
        if cells[0] == "1":
            sentences.append([])
        sentences[-1].append(cells[1])
        tags.append(cells[3])
        brackets = "".join(re.findall(r"(?:^|\|)Entity=([^|]*)", cells[9]))
        for opens, body, closes in re.findall(r"(\(?)([^()]+)(\)?)", brackets):
            chain, *fields = body.split("-")
            if opens:
                opened[chain].append((len(tags) - 1, fields[0]))
            if closes and opened[chain]:
                spans.append((chain, *opened[chain].pop(), len(tags)))
    raw = RawDocument.from_words(path.stem, sentences)
    mentions = [
        {
            "id": f"{chain}:{number}",
            "start": raw.tokens[first][0],
            "end": raw.tokens[end - 1][1],
            "type": kind,
            "level": "name" if _is_name(tags[first:end]) else None,
        }
        for number, (chain, first, kind, end) in enumerate(spans)
    ]
    return {
        "text": raw.text,
        "tokens": raw.tokens,
        "sentences": raw.sentences,
        "mentions": mentions,
    }


def _is_name(tags: list[str]) -> bool:
    return "PROPN" in tags and not {"NOUN", "PRON", "AUX", "NUM"} & set(tags)


def only_names(document: dict[str, Any]) -> dict[str, Any]:
    """With the mentions that a model of names and pronouns would find."""
    kept = [
        mention
        for mention in document["mentions"]
        if mention["level"] or document["text"][mention["start"] : mention["end"]] in PRONOUNS
    ]
    return document | {"mentions": kept}


def merges(documents: list[dict[str, Any]]) -> Iterator[Merge]:
    """Each mention that shares its entity and type, judged against the first that has that name."""
    table = read_documents(documents, IngestOptions(parse=False))
    for number, given in enumerate(table.to_pylist()):
        docs = accept(pa.concat_batches(table.slice(number, 1).to_batches()), ())
        entities = identify(docs, docs.given_mentions).field("entity").to_pylist()
        texts = [given["text"][m["start"] : m["end"]] for m in given["mentions"]]
        mentions, firsts = list(zip(given["mentions"], texts, entities, strict=True)), {}
        for mention, text, entity in mentions:
            if fold(text) == entity:
                firsts.setdefault((entity, mention["type"]), mention)
        for mention, text, entity in mentions:
            if entity is None or (first := firsts[entity, mention["type"]]) is mention:
                continue
            kind = PRONOUN if text in PRONOUNS else SHORT_FORM
            if fold(text) == entity:
                kind = SAME_NAME if mention["level"] else COMMON
            right = mention["id"].split(":")[0] == first["id"].split(":")[0]
            yield Merge(kind, right, f"{text} = {entity}")


def read_split(corpora: Corpora, split: str) -> list[dict[str, Any]]:
    files = corpora.files("gum", "all")
    listing = files[0].with_name("splits.md").read_text(encoding="utf-8")
    names = listing.split(f"## {split}\n")[1].split("##")[0].split()
    return [read_document(path) for path in files if path.stem in names]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Corpora.add_arguments(parser)
    parser.add_argument("--splits", nargs="+", default=["test"], choices=["train", "dev", "test"])
    args = parser.parse_args()
    documents = [one for split in args.splits for one in read_split(Corpora.of(args), split)]
    header(f"GUM, {len(documents)} documents", "Mentions", "Merges of", "Count", "P", "Floor")
    for given, chosen in (("names and pronouns", map(only_names, documents)), ("all", documents)):
        found = list(merges(list(chosen)))
        for kind in KINDS:
            if right := [merge.right for merge in found if merge.kind == kind]:
                row(given, kind, len(right), percent(right), None)
        right = [merge.right for merge in found if merge.kind != COMMON]
        row(given, "all but common noun phrases", len(right), percent(right), verdict(right, FLOOR))


if __name__ == "__main__":
    main()
