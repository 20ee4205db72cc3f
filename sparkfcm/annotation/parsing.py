"""Runs documents through the pipeline, within their tokens and sentences."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from sparkfcm.annotation import boundaries
from sparkfcm.annotation.boundaries import MAY_START, MUST_START
from sparkfcm.annotation.pipeline import Analysis, Pipeline, load_pipeline
from sparkfcm.documents.arcs import arc_ranges
from sparkfcm.documents.raw_document import RawDocument, span_array
from sparkfcm.documents.schema import ROOT
from sparkfcm.segmentation.spacing import spaces_after


def annotate(raw_documents: Sequence[RawDocument], annotator: str, *, ner: bool) -> None:
    pipeline = load_pipeline(annotator)
    analyses = [_prepare(raw, pipeline) for raw in raw_documents]
    complete(raw_documents, analyses, pipeline, ner=ner)


def complete(
    raw_documents: Sequence[RawDocument],
    analyses: Sequence[Analysis],
    pipeline: Pipeline,
    *,
    ner: bool,
) -> None:
    """Run the pipeline, and give each document the layers that it lacks."""
    pipeline.analyse(analyses, ner=ner)
    for raw, analysis in zip(raw_documents, analyses, strict=True):
        _fill(raw, analysis, pipeline, ner=ner)


def _prepare(raw: RawDocument, pipeline: Pipeline) -> Analysis:
    tokens, words = span_array(raw.tokens or []), raw.spell_words()
    spaces = spaces_after(raw.text, tokens)
    if pipeline.norms:
        attributes = pipeline.norms.of(words, spaces)[:, np.newaxis]
    else:
        attributes = pipeline.attributes_of(raw.text, tokens)
    return Analysis(words, spaces, attributes, boundaries.sentence_starts(raw, tokens))


def _fill(raw: RawDocument, analysis: Analysis, pipeline: Pipeline, *, ner: bool) -> None:
    layers = analysis.layers
    if not analysis.words:
        layers = {name: [] for name in ("lemmas", "pos", "deps", *(["ner"] if ner else []))}
    if not all(lemmas := layers.get("lemmas", [])):
        layers["lemmas"] = [
            lemma or word for lemma, word in zip(lemmas, analysis.words, strict=True)
        ]
    if raw.heads is None:
        _settle_sentences(analysis)
        raw.heads, raw.deps = analysis.heads, layers.get("deps")
        raw.parse_scheme = pipeline.parse_scheme
    for name in ("lemmas", "pos", "ner"):
        if getattr(raw, name) is None:
            setattr(raw, name, layers.get(name))
    if "xpos" in layers:
        raw.tags.setdefault("xpos", layers["xpos"])
    raw.sentences = boundaries.sentence_spans(span_array(raw.tokens or []), analysis.starts)
    raw.annotator = pipeline.name


def _settle_sentences(analysis: Analysis) -> None:
    """Start a sentence wherever the parser ended a tree and may; leave each with one root."""
    heads, starts = np.array(analysis.heads, dtype=np.int64), analysis.starts
    under_arc = boundaries.inside(arc_ranges(heads), len(heads))[:-1]
    starts[(starts == MAY_START) & ~under_arc] = MUST_START
    roots = np.flatnonzero(heads == ROOT)
    sentences = np.cumsum(starts == MUST_START)
    # The parser is told where no sentence may start, but can still run out of moves.
    for previous, root in pairwise(roots.tolist()):
        if sentences[previous] == sentences[root]:
            analysis.heads[root] = previous
            analysis.layers["deps"][root] = "dep"
