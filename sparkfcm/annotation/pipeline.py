"""The spaCy pipeline: loaded once per process, and fed tokens with no whitespace among them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from numpy.typing import NDArray
from spacy.attrs import IDX, IS_SPACE, LEMMA, LENGTH, NORM, POS, SENT_START, TAG
from spacy.tokenizer import Tokenizer
from spacy.tokens import Doc

from sparkfcm.annotation.boundaries import MUST_START, pieces
from sparkfcm.annotation.components import multiply_with_numpy, run_components
from sparkfcm.annotation.norms import Norms
from sparkfcm.documents.raw_document import SPACY_ENGLISH, UNIVERSAL
from sparkfcm.documents.schema import ROOT
from sparkfcm.errors import SparkfcmError
from sparkfcm.vectors.spacy_pipelines import load_spacy

BATCH_TOKENS = 8_000

# spaCy keeps every word that it has met, so a long-lived worker starts afresh past this many.
_MAX_LEXEMES = 1_000_000

# spaCy's rules take quadratic time on a run such as "!!!...", so one this long is a single token.
_LONG_RUN = re.compile(r"(?<!\S)\S{500,}")

# Its rules also take a combining accent for no letter, and leave a full stop after it unsplit.
_ACCENT = re.compile("[\u0300-\u036f]")

# Tokenizers that use a dictionary limit their input: Sudachi, for Japanese, to about 49,000 bytes.
_CHUNK = re.compile(
    r".{1,4000}\Z|.{0,3999}[\n\u3002\uff01\uff1f]|.{0,3999}[\s\u3001\uff0c]|.{4000}", re.DOTALL
)

_STRING_ATTRIBUTES = {"lemmas": "LEMMA", "pos": "POS", "xpos": "TAG", "deps": "DEP"}


@dataclass(slots=True)
class Analysis:
    """One document's tokens, and the layers that the pipeline has found for them so far."""

    words: list[str]
    spaces: NDArray[np.bool_]
    attributes: NDArray[np.uint64]  # per token, `Pipeline.token_attributes`; 0 for none
    starts: NDArray[np.int64]
    heads: list[int] = field(default_factory=list)
    layers: dict[str, list[str]] = field(default_factory=dict)


class Pipeline:
    def __init__(self, name: str) -> None:
        self._nlp = load_spacy(name)
        if "parser" not in self._nlp.pipe_names:
            raise SparkfcmError(
                f"the spaCy pipeline {name!r} has no parser; name one that has, or pass --no-parse"
            )
        multiply_with_numpy(self._nlp)
        meta = self._nlp.meta
        self.name = f"{meta['lang']}_{meta['name']}-{meta['version']}"
        labels = self._nlp.pipe_labels["parser"]
        own_scheme = SPACY_ENGLISH if "pobj" in labels else f"spacy-{meta['lang']}"
        self.parse_scheme = UNIVERSAL if "obl" in labels else own_scheme
        # Rules only give a norm, such as "not" for "n't". Other tokenizers may tag and lemmatize.
        tokenizer = self._nlp.tokenizer
        self.norms = Norms(tokenizer) if isinstance(tokenizer, Tokenizer) else None
        self.token_attributes = [NORM] if self.norms else [NORM, LEMMA, POS, TAG]
        # Layers have one value per token, so the components that merge or split tokens never run.
        parts = {part: self._nlp.get_pipe_meta(part) for part in self._nlp.pipe_names}
        self._retokenizers = {part for part, about in parts.items() if about.retokenizes}
        self._recognizers = {part for part, about in parts.items() if "doc.ents" in about.assigns}

    @property
    def overgrown(self) -> bool:
        return len(self._nlp.vocab) > _MAX_LEXEMES

    def attributes_of(self, text: str, tokens: NDArray[np.int64]) -> NDArray[np.uint64]:
        """The `token_attributes` of those tokens that spaCy's own tokenizer makes too."""
        own, attributes = self.tokenize(text)
        origin = own[:-1, 1].searchsorted(tokens[:, 1])
        return attributes[origin] * (own[origin] == tokens).all(axis=1, keepdims=True)

    def tokenize(self, text: str) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        """The spans, shape (tokens, 2), and `token_attributes` of spaCy's own visible tokens."""
        if not self.norms:
            parts = [
                self._tokenize(chunk[0], chunk.start()) for chunk in _CHUNK.finditer(text or " ")
            ]
            spans, attributes = map(np.concatenate, zip(*parts, strict=True))
            return spans, attributes
        accents = [accent.start() for accent in _ACCENT.finditer(text)]
        text = _ACCENT.sub("x", _LONG_RUN.sub(lambda run: "x" * len(run[0]), text))
        spans, attributes = self._tokenize(text, 0)
        attributes[spans[:, 0].searchsorted(accents, side="right") - 1] = 0
        return spans, attributes

    def _tokenize(self, text: str, offset: int) -> tuple[NDArray[np.int64], NDArray[np.uint64]]:
        found = self._nlp.tokenizer(text).to_array([IDX, LENGTH, IS_SPACE, *self.token_attributes])
        found = found[found[:, 2] == 0]
        return found[:, :2].astype(np.int64).cumsum(axis=1) + offset, found[:, 3:]

    def analyse(self, analyses: Iterable[Analysis], *, ner: bool) -> None:
        """Fill in each analysis. Memory depends on BATCH_TOKENS, not on a document's length."""
        skipped = self._retokenizers if ner else self._retokenizers | self._recognizers
        for batch in _batches(analyses):
            docs = [self._doc(analysis, piece) for analysis, piece in batch]
            parsed = run_components(self._nlp, docs, skipped)
            for (analysis, piece), doc in zip(batch, parsed, strict=True):
                self._collect(doc, analysis, piece)

    def _doc(self, analysis: Analysis, piece: slice) -> Doc:
        analysis.starts[piece.start] = MUST_START
        words, spaces = analysis.words[piece], analysis.spaces[piece].tolist()
        doc = Doc(self._nlp.vocab, words=words, spaces=spaces)
        given = np.column_stack(
            [analysis.starts[piece].astype(np.uint64), analysis.attributes[piece]]
        )
        return doc.from_array([SENT_START, *self.token_attributes], given)  # type: ignore[arg-type]

    def _collect(self, doc: Doc, analysis: Analysis, piece: slice) -> None:
        for layer, attribute in _STRING_ATTRIBUTES.items():
            if doc.has_annotation(attribute) or layer in analysis.layers:
                values = analysis.layers.setdefault(layer, [""] * piece.start)
                values.extend(self._strings(doc, attribute))
        if doc.has_annotation("ENT_IOB") or "ner" in analysis.layers:
            tags = ["O"] * len(doc)
            for entity in doc.ents:
                tags[entity.start : entity.end] = [f"I-{entity.label_}"] * len(entity)
                tags[entity.start] = f"B-{entity.label_}"
            analysis.layers.setdefault("ner", ["O"] * piece.start).extend(tags)
        offsets = doc.to_array("HEAD").astype(np.int64)
        heads = np.where(offsets == 0, ROOT, offsets + np.arange(piece.start, piece.stop))
        analysis.heads.extend(heads.tolist())

    def _strings(self, doc: Doc, attribute: str) -> list[str]:
        keys, positions = np.unique(doc.to_array(attribute), return_inverse=True)
        strings = np.array([doc.vocab.strings[key] for key in keys.tolist()], dtype=object)
        return list(strings[positions])


def load_pipeline(name: str) -> Pipeline:
    if _loaded(name).overgrown:
        _loaded.cache_clear()
    return _loaded(name)


@cache
def _loaded(name: str) -> Pipeline:
    return Pipeline(name)


def _batches(analyses: Iterable[Analysis]) -> Iterator[list[tuple[Analysis, slice]]]:
    batch, size = [], 0
    for analysis in analyses:
        for piece in pieces(analysis.words, analysis.starts):
            batch.append((analysis, piece))
            size += piece.stop - piece.start
            if size >= BATCH_TOKENS:
                yield batch
                batch, size = [], 0
    if batch:
        yield batch
