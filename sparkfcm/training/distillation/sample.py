"""Chooses the sentences for the teacher to label, by their words alone and so on any engine."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, columns_for
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.documents.validation import accept, sift
from sparkfcm.evaluation.comparison import without_labels
from sparkfcm.extraction.screen import Screen
from sparkfcm.models.model import EndToEndModel
from sparkfcm.models.transformer.pieces import tokens_of
from sparkfcm.primitives.arrow_columns import as_lists, struct_of
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import integers, owners_of
from sparkfcm.training.examples.split import HeldOutText

COLUMNS = columns_for((), offsets=True)
PRIORITY = "priority"
CANDIDATES = pa.schema([*map(DOCUMENTS.field, COLUMNS), (PRIORITY, pa.float64())])
"""A sentence as a document of its own, whose id is a hash of its words."""

POOL = 8
"""The fast model looks at this many sentences for each that is wanted."""

_FAVOUR = 8
"""A sentence that may hold a relation is this many times as likely to be chosen."""

_PROMISING = 0.02
_SHORTEST, _LONGEST = 3, 150  # tokens
_PER_CORE, _FEWEST, _MOST = 2_000, 4_000, 200_000
_DRAWS = 2**31 - 1


def default_size(cores: int) -> int:
    """About a minute's reading for RoBERTa, on all the cores."""
    return min(max(_PER_CORE * cores, _FEWEST), _MOST)


def candidates(
    model: EndToEndModel, share: float, batches: Iterable[pa.RecordBatch]
) -> Iterator[pa.RecordBatch]:
    """About `share` of the sentences. The sample is the distinct ones of the lowest PRIORITY."""
    assert model.relations is not None
    assert model.relations.manifest.teacher is not None
    screen, held_out = Screen(model), HeldOutText(*model.relations.manifest.teacher.held_out_text)
    for batch in batches:
        docs, _ = sift(without_labels(batch, "mentions"), ())
        lengths, drawn = np.diff(docs.sentence_bounds), _uniform(docs.sentence_keys) <= share
        chosen = np.flatnonzero(drawn & (lengths >= _SHORTEST) & (lengths <= _LONGEST))
        if not len(chosen):
            continue
        own = accept(_as_documents(docs, chosen), ())
        priority = _uniform(hash_strings(own.batch["doc_id"]))
        priority[screen.scores(own) >= _PROMISING] /= _FAVOUR
        # Training holds text out by its hash, and must find only human labels there.
        yield own.batch.append_column(PRIORITY, pa.array(priority)).filter(
            ~held_out.sentences(own, False)
        )


def choose(found: Iterable[pa.RecordBatch], size: int) -> pa.Table:
    """The sample, from all `candidates` in one process."""
    table = pa.Table.from_batches(found, CANDIDATES).sort_by(
        [(PRIORITY, "ascending"), ("text", "ascending")]
    )
    _, firsts = np.unique(table["doc_id"].to_numpy(), return_index=True)
    return table.take(np.sort(firsts)[:size])


def _uniform(hashes: np.ndarray) -> np.ndarray:
    return hashes % _DRAWS / _DRAWS


def _as_documents(docs: DocumentBatch, sentences: np.ndarray) -> pa.RecordBatch:
    tokens, bounds = tokens_of(docs, sentences)
    start, end = (docs.sentences[name][sentences] for name in ("start", "end"))
    count, zeros = len(sentences), np.zeros(len(sentences), np.int32)
    whole = struct_of(
        DOCUMENTS.field("sentences").type.value_type,
        start=zeros,
        end=end - start,
        token_start=zeros,
        token_end=np.diff(bounds),
    )
    columns = {
        "doc_id": pa.array(docs.sentence_keys[sentences]).cast(pa.string()),
        "text": docs.texts.cut(docs.sentences.document[sentences], start, end),
        "words": pa.ListArray.from_arrays(bounds, docs.words.values.take(tokens)),
        "sentences": as_lists(whole, np.arange(count), count),
        "mentions": pa.nulls(count, DOCUMENTS.field("mentions").type),
    }
    for name in ("token_starts", "token_ends"):
        offsets = integers(docs.batch[name].flatten())[tokens] - start[owners_of(bounds)]
        columns[name] = pa.ListArray.from_arrays(bounds, offsets)
    return pa.record_batch(columns, schema=pa.schema(map(DOCUMENTS.field, COLUMNS)))
