"""Checks a batch before any kernel sees it, since kernels do not check their bounds."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import LAYERS, DocumentBatch
from sparkfcm.documents.schema import (
    MAX_CHARACTERS,
    MAX_MENTIONS_PER_SENTENCE,
    MAX_TOKENS_PER_SENTENCE,
)
from sparkfcm.documents.trees import UNROOTED
from sparkfcm.errors import DocumentError
from sparkfcm.primitives.lists import booleans, integers, lengths_of, pack


class Fault(NamedTuple):
    """Why some documents, given by their rows in a batch, are unusable."""

    rows: np.ndarray
    reason: str


def sift(
    batch: pa.RecordBatch, layers: Collection[str]
) -> tuple[DocumentBatch, list[tuple[pa.RecordBatch, str]]]:
    """Split Arrow rows into the sound documents, and the others with their reasons."""
    rejected: list[tuple[pa.RecordBatch, str]] = []
    while True:
        docs = DocumentBatch(batch, layers)
        fault = next((fault for fault in _faults(docs) if len(fault.rows)), None)
        if fault is None:
            return docs, rejected
        faulty = np.zeros(batch.num_rows, np.bool_)
        faulty[fault.rows] = True
        rejected.append((batch.filter(faulty), fault.reason))
        batch = batch.filter(~faulty)


def accept(batch: pa.RecordBatch, layers: Collection[str]) -> DocumentBatch:
    """Check Arrow rows and wrap them, or raise for the first unsound document."""
    docs, rejected = sift(batch, layers)
    if rejected:
        documents, reason = rejected[0]
        raise DocumentError(reason, documents["doc_id"][0].as_py())
    return docs


def _faults(docs: DocumentBatch) -> Iterator[Fault]:
    """Each check may rely on all before it having found nothing."""
    for name in ("doc_id", "text", "words", "sentences"):
        yield Fault(np.flatnonzero(booleans(docs.batch[name].is_null())), f"it has no {name}")
    too_long = docs.texts.lengths > MAX_CHARACTERS
    yield Fault(np.flatnonzero(too_long), f"it is longer than {MAX_CHARACTERS:,} characters")
    yield from _layer_faults(docs)
    yield from _sentence_faults(docs)
    unrooted = docs.words.document[docs.tokens.depth == UNROOTED]
    yield Fault(unrooted, "its heads form a cycle or point outside their sentence")
    yield from _mention_faults(docs)


def _layer_faults(docs: DocumentBatch) -> Iterator[Fault]:
    batch, counts = docs.batch, np.diff(docs.words.offsets)
    has_offsets = "token_starts" in batch.schema.names
    names = [name for name in LAYERS if name in docs.layers]
    for name in names + ["token_starts", "token_ends"] * has_offsets:
        wrong = lengths_of(batch[name]) != counts
        lacking = wrong & booleans(batch[name].is_null())
        yield Fault(np.flatnonzero(lacking), f"it lacks the layer '{name}', which the model needs")
        yield Fault(np.flatnonzero(wrong), f"'{name}' does not have one value per token")
    if has_offsets:
        start, end = (integers(batch[name].flatten()) for name in ("token_starts", "token_ends"))
        document = docs.words.document
        yield _outside_text(docs, document, start, end, "token")
        backwards = (start[1:] < start[:-1]) & (document[1:] == document[:-1])
        yield Fault(document[1:][backwards], "its tokens are out of order")


def _sentence_faults(docs: DocumentBatch) -> Iterator[Fault]:
    sentences, counts = docs.sentences, np.diff(docs.words.offsets)
    ends = np.append(0, sentences["token_end"])
    covered = np.where(np.diff(sentences.offsets) > 0, ends[sentences.offsets[1:]], 0)
    reason = "its sentences do not cover its tokens in order"
    beyond = (ends[1:] < 0) | (ends[1:] > counts[sentences.document])
    yield Fault(np.append(np.flatnonzero(covered != counts), sentences.document[beyond]), reason)
    lengths = np.diff(docs.sentence_bounds)
    yield Fault(sentences.document[lengths < 0], reason)
    too_long = sentences.document[lengths > MAX_TOKENS_PER_SENTENCE]
    yield Fault(too_long, f"a sentence has more than {MAX_TOKENS_PER_SENTENCE:,} tokens")
    yield _outside_text(docs, sentences.document, sentences["start"], sentences["end"], "sentence")


def _mention_faults(docs: DocumentBatch) -> Iterator[Fault]:
    listed, counts = docs.listed, np.diff(docs.words.offsets)
    start, head, end = listed["token_start"], listed["head"], listed["token_end"]
    sound = (start >= 0) & (start <= head) & (head < end) & (end <= counts[listed.document])
    yield Fault(listed.document[~sound], "a mention's tokens or head lie outside its document")
    yield _outside_text(docs, listed.document, listed["start"], listed["end"], "mention")
    unsorted = (np.diff(pack(listed["start"], listed["end"])) < 0) & (np.diff(listed.document) == 0)
    yield Fault(listed.document[1:][unsorted], "its mentions are not in order of start and end")
    crowded = np.bincount(docs.given_mentions.sentence) > MAX_MENTIONS_PER_SENTENCE
    reason = f"a sentence has more than {MAX_MENTIONS_PER_SENTENCE:,} mentions"
    yield Fault(docs.sentences.document[np.flatnonzero(crowded)], reason)


def _outside_text(
    docs: DocumentBatch, document: np.ndarray, start: np.ndarray, end: np.ndarray, kind: str
) -> Fault:
    inside = (start >= 0) & (start <= end) & (end <= docs.texts.lengths[document])
    return Fault(document[~inside], f"a {kind} lies outside its text")
