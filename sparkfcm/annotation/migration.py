"""Brings documents of format 1 up to date, so that their labels no longer shape them.

Format 1 split a token at a mention's edge, and ended no sentence inside a mention or between the
ends of a relation. It did not record which tokens and sentences came with the input. So they are
made again here as format 1 made them, and what comes out otherwise is taken to have been given.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from sparkfcm.annotation import boundaries
from sparkfcm.annotation.layers import add_missing_layers
from sparkfcm.documents.raw_document import (
    UNKNOWN_SCHEME,
    RawDocument,
    Span,
    span_array,
    token_ranges,
)
from sparkfcm.documents.rows import from_row, to_row
from sparkfcm.documents.schema import DOCUMENTS, ROOT
from sparkfcm.errors import SparkfcmError
from sparkfcm.primitives.lists import booleans, lengths_of

if TYPE_CHECKING:
    from sparkfcm.annotation.pipeline import Analysis, Pipeline

_UNREAD = ("domain", "metadata", "source", "facts")
COLUMNS = tuple(name for name in DOCUMENTS.names if name not in _UNREAD)
"""What `upgrade` reads."""

SHAPED_VERSION = 1
"""The format whose documents their labels may have shaped."""

_TOKEN_LAYERS = ("lemmas", "pos", "ner")
_BLANK_LINE = re.compile(r"(?:\r\n|\r(?!\n)|\n)[^\S\r\n]*[\r\n]|[\f\u2029]")


def upgrade(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Annotate again, blind to their labels, the documents that their labels may have shaped.

    The rows, their order and the columns stay as they are.
    """
    if "format_version" not in batch.schema.names:
        return batch
    old = booleans(pc.equal(batch["format_version"], SHAPED_VERSION))
    suspects = old & (lengths_of(batch["mentions"]) > 0)
    if not suspects.any():
        return batch
    rows = batch.filter(suspects).to_pylist()
    raw_documents = [from_row(row) for row in rows]
    redone = dict(_redone(raw_documents))
    for number, row in enumerate(rows):
        new = to_row(redone.get(number, raw_documents[number]))
        row |= {name: value for name, value in new.items() if name in COLUMNS}
    both = pa.concat_batches([batch, pa.RecordBatch.from_pylist(rows, batch.schema)])
    return both.take(np.where(suspects, len(batch) + suspects.cumsum() - 1, np.arange(len(batch))))


def _redone(documents: list[RawDocument]) -> Iterator[tuple[int, RawDocument]]:
    """Yield the documents that may change, each with its number."""
    by_annotator: dict[str, dict[int, RawDocument]] = defaultdict(dict)
    for number, stored in enumerate(documents):
        # The annotator leaves one root in a sentence, so this parse was given.
        if (stored.heads or []).count(ROOT) > len(stored.sentences or ()):
            yield number, _split_between_trees(stored)
        elif stored.annotator and stored.parse_scheme != UNKNOWN_SCHEME and not _laid_out(stored):
            by_annotator[stored.annotator][number] = stored
    for annotator, group in by_annotator.items():
        name, _, _version = annotator.rpartition("-")
        pipeline = _load(name, annotator)
        group = {n: d for n, d in group.items() if d.parse_scheme == pipeline.parse_scheme}
        yield from zip(group, _annotate_blind(list(group.values()), name, pipeline), strict=True)


def _split_between_trees(stored: RawDocument) -> RawDocument:
    """With a given parse, each tree was a sentence unless the labels joined it to the next."""
    tokens = span_array(stored.tokens or [])
    starts = boundaries.sentence_starts(replace(stored, sentences=None), tokens)
    joined = np.where(_held_together(stored), boundaries.NO_START, starts)
    if boundaries.sentence_spans(tokens, joined) != stored.sentences:
        return stored
    return replace(stored, sentences=boundaries.sentence_spans(tokens, starts))


def _annotate_blind(
    documents: list[RawDocument], name: str, pipeline: "Pipeline"
) -> list[RawDocument]:
    """Those that their labels did shape are annotated as `ingest` would now."""
    bare = [_as_given(stored, pipeline) for stored in documents]
    results = _annotated(bare, pipeline)
    changed = [n for n, blind in enumerate(results) if _parse(blind) != _parse(documents[n])]
    replays = _annotated([bare[n] for n in changed], pipeline, as_format_1=True)
    shaped = {}
    for number, replay in zip(changed, replays, strict=True):
        stored, blind = documents[number], results[number]
        if stored.annotator != pipeline.name:  # another version cannot tell what was given
            replay = stored
        if replay.sentences != stored.sentences:  # given, so that labels can only have cut tokens
            if blind.tokens == stored.tokens:
                continue
            bare[number] = replace(bare[number], sentences=stored.sentences)
            [blind] = _annotated([bare[number]], pipeline)
        if _parse(blind) != _parse(replay):
            shaped[number] = replay
    add_missing_layers([bare[number] for number in shaped], annotator=name)
    return [
        _with_given_layers(bare[number], stored, shaped[number]) if number in shaped else stored
        for number, stored in enumerate(documents)
    ]


def _as_given(stored: RawDocument, pipeline: "Pipeline") -> RawDocument:
    """The text and labels, with the tokens and sentences that cannot have been the annotator's."""
    raw = RawDocument(
        stored.doc_id, stored.text, mentions=stored.mentions, relations=stored.relations
    )
    raw.labelled_pairs = stored.labelled_pairs
    whole, _ = pipeline.tokenize(stored.text)
    own = _cut_at_edges(whole, _mention_spans(stored) + (stored.sentences or []))
    if not np.array_equal(own, span_array(stored.tokens or [])) or set(stored.tags) - {"xpos"}:
        raw.tokens, raw.words = stored.tokens, stored.words
    ids = {mention.id for mention in stored.mentions or ()}
    if stored.labelled_pairs == "listed" and ids == {"e1", "e2"}:  # SemEval gives its sentences
        raw.sentences = stored.sentences
    return raw


def _annotated(
    bare: list[RawDocument], pipeline: "Pipeline", *, as_format_1: bool = False
) -> list[RawDocument]:
    from sparkfcm.annotation.parsing import complete  # importing spaCy takes seconds

    raw_documents, analyses = [replace(raw, tags={}) for raw in bare], []
    for raw in raw_documents:
        cuts = _mention_spans(raw) if as_format_1 else []
        analyses.append(_prepare(raw, pipeline, cuts + (raw.sentences or [])))
        if as_format_1:
            analyses[-1].starts[_held_together(raw)] = boundaries.NO_START
    complete(raw_documents, analyses, pipeline, ner=True)
    return raw_documents


def _prepare(raw: RawDocument, pipeline: "Pipeline", cuts: Sequence[Span]) -> "Analysis":
    """Format 1 took spaCy's tokens, cut at each edge of `cuts`, and the parser's sentences."""
    from sparkfcm.annotation.pipeline import Analysis

    given = raw.tokens is not None
    if not given:
        tokens = _cut_at_edges(pipeline.tokenize(raw.text)[0], cuts)
        raw.tokens = list(zip(*tokens.T.tolist(), strict=True))
    tokens = span_array(raw.tokens or [])
    attributes = np.zeros((len(tokens), 1), np.uint64)
    if not (given and pipeline.norms):
        attributes = pipeline.attributes_of(raw.text, tokens)
    spaces = np.append(tokens[1:, 0] > tokens[:-1, 1], False)
    breaks = tokens[:, 0].searchsorted([blank.start() for blank in _BLANK_LINE.finditer(raw.text)])
    starts = boundaries.sentence_starts(raw, tokens, tokens[:, 0].searchsorted(breaks))
    return Analysis(raw.spell_words(), spaces, attributes, starts)


def _cut_at_edges(tokens: NDArray[np.int64], spans: Sequence[Span]) -> NDArray[np.int64]:
    """Split the tokens in which one of the spans begins or ends."""
    edges = np.unique(span_array(spans))
    begun = tokens[:, 0].searchsorted(edges)
    cuts = edges[begun > tokens[:, 1].searchsorted(edges, side="right")]
    return np.sort(np.concatenate([tokens, np.column_stack([cuts, cuts])]), axis=0)


def _with_given_layers(blind: RawDocument, stored: RawDocument, replay: RawDocument) -> RawDocument:
    """Keep each layer that the annotator did not make, and leave out those that were left out."""
    same_tokens = blind.tokens == stored.tokens
    for name in _TOKEN_LAYERS:
        values = getattr(stored, name)
        if values is None or (same_tokens and values != getattr(replay, name)):
            setattr(blind, name, values)
    if same_tokens and stored.tags != replay.tags:
        blind.tags = stored.tags
    return blind


def _parse(raw: RawDocument) -> tuple[Any, ...]:
    return raw.tokens, raw.sentences, raw.heads, raw.deps


def _mention_spans(raw: RawDocument) -> list[Span]:
    return [(mention.start, mention.end) for mention in raw.mentions or ()]


def _held_together(raw: RawDocument) -> NDArray[np.bool_]:
    """For each token, whether the labels kept format 1 from starting a sentence there."""
    spans = {mention.id: (mention.start, mention.end) for mention in raw.mentions or ()}
    pairs = [spans[relation.subject] + spans[relation.object] for relation in raw.relations or ()]
    held = [*spans.values(), *((min(edges), max(edges)) for edges in pairs)]
    tokens = span_array(raw.tokens or [])
    return boundaries.inside(token_ranges(tokens, held), len(tokens))[:-1]


def _laid_out(stored: RawDocument) -> bool:
    """Whether a reader made the text from sentences of words, with `RawDocument.from_words`."""
    tokens = stored.tokens or []
    words = [stored.text[start:end] for start, end in tokens]
    firsts = token_ranges(span_array(tokens), stored.sentences or [])[:, 0].tolist()
    sentences = [words[first:last] for first, last in pairwise([*firsts, len(words)])]
    return RawDocument.from_words("", sentences).text == stored.text


def _load(name: str, annotator: str) -> "Pipeline":
    from sparkfcm.annotation.pipeline import load_pipeline  # importing spaCy takes seconds

    try:
        return load_pipeline(name)
    except SparkfcmError as error:
        raise SparkfcmError(
            "These labelled documents are of format 1, whose sentences were cut to fit the labels. "
            f"Cutting them anew needs their annotator, {annotator}: install it, or ingest them "
            f"again. {error}"
        ) from error
