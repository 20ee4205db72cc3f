"""Raw texts: real news, Wikipedia's articles, and as much news-like text as a work wants."""

import math
import re
from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from benchmarks.scaling_up import zipf_words
from benchmarks.speed.bench import Bench, count_tokens
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.models.model import StoredModel
from sparkfcm.vectors.table import listed_words

COMMON_WORDS = 2_000

_TITLE = re.compile(r"^ = [^=\n]+ = $", re.MULTILINE)
_WIKITEXT_SPACING = re.compile(r" <unk>| @|@ | (?=[,.;:!?)%]|'s\b)|(?<=[($]) ")
_WORD = "[A-Za-z]+"


def news(bench: Bench) -> list[str]:
    files = bench.corpora.files("onestopenglish", "all")
    return [file.read_text("utf-8-sig", "replace") for file in files[: bench.scaled(len(files))]]


def wikipedia(bench: Bench) -> list[str]:
    """WikiText-2's articles, with the spaces that its tokenizer added taken out again."""
    whole = "".join(file.read_text("utf-8") for file in bench.corpora.files("wikitext", "all"))
    articles = [_WIKITEXT_SPACING.sub("", text) for text in _TITLE.split(whole) if text.strip()]
    return articles[: bench.scaled(len(articles))]


def varied(bench: Bench, tokens: int) -> Iterator[str]:
    """Copies of the news, with at least so many tokens, that no cache of words can hold.

    Each word but the `COMMON_WORDS` is drawn afresh from a Zipf distribution over all the other
    words of the vectors, and is capitalised if the word that it replaces was.
    """
    texts = news(bench)
    listed = listed_words(StoredModel.load(bench.extractor_folder("crossre")).files["vectors"])
    words = pc.unique(pc.utf8_lower(listed.filter(_are_words(listed))))
    pieces = pa.array([re.split(f"({_WORD})", text) for text in texts])
    common = pc.is_in(pc.utf8_lower(pieces.values), words[:COMMON_WORDS])
    replaced = pc.and_not(_are_words(pieces.values), common)
    capitalised = pc.match_substring_regex(pieces.values.filter(replaced), "^[A-Z]")
    random = np.random.default_rng(0)
    for _ in range(math.ceil(bench.scaled(tokens) / count_tokens(segmented(texts)))):
        drawn = zipf_words(random, words, len(capitalised), COMMON_WORDS)
        drawn = pc.if_else(capitalised, pc.utf8_capitalize(drawn), drawn)
        mixed = pc.replace_with_mask(pieces.values, replaced, drawn)
        yield from pc.binary_join(pa.ListArray.from_arrays(pieces.offsets, mixed), "").to_pylist()


def _are_words(strings: pa.Array) -> pa.Array:
    return pc.match_substring_regex(strings, f"^{_WORD}$")


def segmented(texts: Sequence[str]) -> pa.Table:
    """As documents, with our tokens and sentences."""
    return read_documents(texts, IngestOptions(parse=False))


def sentences(texts: Sequence[str]) -> list[str]:
    spans = segmented(texts)["sentences"].to_pylist()
    return [
        text[s["start"] : s["end"]] for text, own in zip(texts, spans, strict=True) for s in own
    ]
