"""How well cues tell asserted relations from negated and hedged ones, between gold mentions."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from benchmarks.accuracy.bench import Bench
from benchmarks.accuracy.report import NOT_RUN, header, row
from sparkfcm.documents.validation import accept
from sparkfcm.features.assertion.cues import ASSERTED, HEDGED, NEGATED
from sparkfcm.features.assertion.finder import CueFinder
from sparkfcm.features.gold import GoldRelations
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions

SENTENCES = Path(__file__).with_name("assertion_sentences.txt")
_UNPARSED = IngestOptions(parse=False)


def assertion(bench: Bench) -> None:
    """Relations that cues keep out of `facts`."""
    header("Test sets", "Corpus", "Gold relations", "Number", "Not asserted", "Share", "Floor")
    marked = {"model-labelled": read_sentences(SENTENCES.read_text("utf-8").splitlines())}
    if bench.corpora.has("genia"):
        marked["genia"] = read_events(bench.corpora.files("genia", "test"))
    for corpus, documents in marked.items():
        found = judge(documents)
        gold, kept_out = np.array(found["label"]), np.array(found["kind"]) != ASSERTED
        _row(corpus, "negated or hedged", kept_out[gold != ASSERTED], "90% or more")
        for label in (NEGATED, HEDGED, ASSERTED):
            _row(corpus, label, kept_out[gold == label])
    plain = {}
    for corpus in ("ade", "crossre", "semeval"):
        if bench.corpora.has(corpus):
            found = judge(bench.corpora.load(corpus, "test", parse=False))
            plain[corpus] = np.array(found["kind"]) != ASSERTED
            _row(corpus, "all", plain[corpus])
        else:
            row(corpus, "all", None, None, NOT_RUN, None)
    if plain:
        _row(" + ".join(plain), "all", np.concatenate([*plain.values()]), "under 4%")


def _row(corpus: str, relations: str, kept_out: np.ndarray, floor: str | None = None) -> None:
    row(corpus, relations, len(kept_out), kept_out.sum(), f"{kept_out.mean():.1%}", floor)


def judge(documents: pa.Table) -> pa.Table:
    """Each gold relation's `label`, with the `kind` and text of its `cue`. No label is exempt."""
    [batch] = documents.combine_chunks().to_batches()
    docs = accept(batch, ())
    gold, spans = GoldRelations(docs, docs.given_mentions), docs.given_mentions.spans
    first, second = np.sort([gold.subject, gold.object], axis=0)
    found = CueFinder().find(docs, spans.take(first), spans.take(second))
    columns = {"label": gold.labels.field("label"), "kind": found.kinds(), "cue": found.texts(docs)}
    return pa.table(columns).filter(columns["label"].is_valid())


def read_sentences(lines: Iterable[str]) -> pa.Table:
    """Lines such as "negated: {Ada} does not run {Acme}.", whose label is the assertion."""
    records = []
    for label, _, text in (line.partition(": ") for line in lines if line[:1].isalpha()):
        braces = enumerate(re.finditer("[{}]", text))
        one, one_end, other, other_end = (brace.start() - before for before, brace in braces)
        spans = {"a": (one, one_end), "b": (other, other_end)}
        records.append(_record(re.sub("[{}]", "", text), spans, [("a", label, "b")]))
    return read_documents(records, _UNPARSED)


def read_events(texts: Iterable[Path]) -> pa.Table:
    """BioNLP 2011's GENIA events between two proteins: a cause and a theme, or two that bind."""
    return read_documents([_events_record(text) for text in texts], _UNPARSED)


def _events_record(text: Path) -> dict[str, Any]:
    a1, a2 = (
        [line.split() for line in text.with_suffix(suffix).read_text("utf-8").splitlines()]
        for suffix in (".a1", ".a2")
    )
    proteins = {name: (int(start), int(end)) for name, _, start, end, *_ in a1}
    events = {name: dict(a.split(":") for a in rest[1:]) for name, *rest in a2 if name[0] == "E"}
    kinds = {"Negation": NEGATED, "Speculation": HEDGED}
    labels = {rest[1]: kinds[rest[0]] for name, *rest in a2 if name[0] == "M"}

    def protein(name: str) -> str:
        return name if name in proteins else protein(events[name]["Theme"])

    def relations() -> Iterator[tuple[str, str, str]]:
        for name, roles in events.items():
            if other := roles.get("Cause") or roles.get("Theme2"):
                one, other = protein(name), protein(other)
                if proteins[one] != proteins[other]:
                    yield one, labels.get(name, ASSERTED), other

    return _record(text.read_text("utf-8"), proteins, sorted(set(relations())))


def _record(
    text: str, spans: dict[str, tuple[int, int]], relations: list[tuple[str, str, str]]
) -> dict[str, Any]:
    return {
        "text": text,
        "mentions": [{"id": name, "start": at[0], "end": at[1]} for name, at in spans.items()],
        "relations": [{"subject": a, "label": label, "object": b} for a, label, b in relations],
    }
