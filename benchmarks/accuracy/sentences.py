"""Sentence boundaries in raw text beside spaCy's parser, and tokens beside spaCy's tokenizer.

Run as `python -m benchmarks.accuracy.sentences --data FOLDER`.
"""

import argparse
import hashlib
import json
import re
import textwrap
from collections.abc import Callable, Iterable
from itertools import accumulate
from pathlib import Path

import pyarrow as pa

from benchmarks.accuracy.report import header, percent, row, verdict
from benchmarks.corpora import Corpora
from sparkfcm.cache import cache_folder
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.segmentation.rules import load_rules, load_tokenizer_only
from sparkfcm.segmentation.segmenter import Segmenter
from sparkfcm.vectors.spacy_pipelines import load_spacy

Document = list[list[str]]
"""Paragraphs of sentences."""

MARGIN = 2
"""How far our F1 may fall below the parser's."""


def _joined(document: Document, between: str = "\n\n") -> str:
    return between.join(" ".join(paragraph) for paragraph in document)


# Each way to write a document down. They differ only in whitespace and case.
LAYOUTS: dict[str, Callable[[Document], str]] = {
    "blank lines between paragraphs": _joined,
    "a paragraph a line": lambda document: _joined(document, "\n"),
    "wrapped at 72 columns": lambda document: "\n\n".join(
        textwrap.fill(" ".join(paragraph), 72, break_long_words=False) for paragraph in document
    ),
    "lower case": lambda document: _joined(document).lower(),
    "capitals": lambda document: _joined(document).upper(),
    "no line breaks": lambda document: _joined(document, " "),
}


def read_gum(corpora: Corpora, split: str) -> list[Document]:
    files = corpora.files("gum", "all")
    listing = files[0].with_name("splits.md").read_text(encoding="utf-8")
    names = listing.split(f"## {split}\n")[1].split("##")[0].split()
    return [read_document(path) for path in files if path.stem in names]


def read_document(path: Path) -> Document:
    paragraphs = re.split(r"^# newpar$", path.read_text(encoding="utf-8"), flags=re.MULTILINE)
    sentences = (re.findall(r"^# text = (.*)", part, re.MULTILINE) for part in paragraphs)
    return list(filter(None, sentences))


def boundaries(texts: list[str], starts: Iterable[list[int]]) -> set[tuple[int, int]]:
    """Each start but a text's first, as the number of letters and digits before it.

    So it does not matter on which side of a boundary a quotation mark or a bullet falls.
    """
    found = set()
    for number, (text, offsets) in enumerate(zip(texts, starts, strict=True)):
        letters = [0, *accumulate(map(str.isalnum, text))]
        found |= {(number, letters[at]) for at in offsets if 0 < letters[at] < letters[-1]}
    return found


def gold_starts(document: Document, text: str) -> list[int]:
    """Where the sentences start in a layout of the document."""
    visible = [offset for offset, character in enumerate(text) if not character.isspace()]
    recase = str.upper if text.isupper() else str.lower if text.islower() else str
    sizes = [len("".join(recase(sentence).split())) for part in document for sentence in part]
    return [visible[count] for count in accumulate(sizes[:-1])]


def our_starts(segmenter: Segmenter, texts: list[str]) -> list[list[int]]:
    found = segmenter.segment(pa.array(texts)).sentences.to_pylist()
    return [[sentence["start"] for sentence in sentences] for sentences in found]


def parser_starts(texts: list[str]) -> list[list[int]]:
    """The parser's, and a start after each blank line, which it often runs across. Cached."""
    digest = hashlib.sha256(json.dumps([DEFAULT_PIPELINE, texts]).encode()).hexdigest()[:12]
    cached = cache_folder("benchmarks") / f"parser-sentences-{digest}.json"
    if not cached.exists():
        nlp = load_spacy(DEFAULT_PIPELINE, enable=["tok2vec", "parser"])
        parsed = nlp.pipe(texts, batch_size=4)
        cached.write_text(json.dumps([[span.start_char for span in doc.sents] for doc in parsed]))
    return [
        starts + [blank.end() for blank in re.finditer("\n\n", text)]
        for text, starts in zip(texts, json.loads(cached.read_text()), strict=True)
    ]


def scores(found: set, gold: set) -> tuple[float, float, float]:
    """Precision, recall and F1."""
    right = len(found & gold)
    return right / len(found), right / len(gold), 2 * right / (len(found) + len(gold))


def sentences(segmenter: Segmenter, documents: list[Document]) -> None:
    header("Sentence boundaries", "Layout", "P", "R", "F1", "Parser's F1", "Floor")
    for name, layout in LAYOUTS.items():
        texts = [layout(document) for document in documents]
        gold = boundaries(texts, map(gold_starts, documents, texts))
        ours = scores(boundaries(texts, our_starts(segmenter, texts)), gold)
        parser = scores(boundaries(texts, parser_starts(texts)), gold)[2]
        floor = verdict(ours[2:], round(100 * parser - MARGIN, 1))
        row(name, *(percent([value]) for value in (*ours, parser)), floor)


def tokens(segmenter: Segmenter, documents: list[Document]) -> None:
    texts = [_joined(document) for document in documents]
    docs = map(load_tokenizer_only(DEFAULT_PIPELINE).tokenizer, texts)
    theirs = {
        (number, token.idx, token.idx + len(token))
        for number, doc in enumerate(docs)
        for token in doc
        if not token.is_space
    }
    found = segmenter.segment(pa.array(texts))
    spans = zip(found.token_starts.to_pylist(), found.token_ends.to_pylist(), strict=True)
    ours = {(n, *span) for n, edges in enumerate(spans) for span in zip(*edges, strict=True)}
    header("Tokens", "spaCy's", "Ours that are spaCy's", "spaCy's that are ours")
    row(len(theirs), *(f"{100 * share:.2f}" for share in scores(ours, theirs)[:2]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    Corpora.add_arguments(parser)
    parser.add_argument("--split", choices=("train", "dev", "test"), default="test", help="GUM's")
    args = parser.parse_args()
    segmenter, documents = Segmenter(load_rules()), read_gum(Corpora.of(args), args.split)
    sentences(segmenter, documents)
    tokens(segmenter, documents)


if __name__ == "__main__":
    main()
