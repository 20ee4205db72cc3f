"""Makes a large corpus of a small one, without letting a cache profit from the repeats.

Each copy keeps its documents' sentences, parses, mentions and labels. Its words are drawn afresh
from a Zipf distribution over the whole vocabulary of the vectors.
"""

import math
from collections.abc import Iterator
from functools import cache

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.validation import accept
from sparkfcm.installed import DEFAULT_PIPELINE


@cache
def vocabulary() -> pa.Array:
    """One word for each vector, the commonest first."""
    import spacy

    vocab = spacy.load(DEFAULT_PIPELINE, enable=[]).vocab
    first_key = {row: key for key, row in reversed(vocab.vectors.key2row.items())}
    return pa.array([vocab.strings[first_key[row]] for row in sorted(first_key)])


def varied_copies(
    documents: pa.Table, copies: int, *, share: float = 1.0
) -> Iterator[pa.RecordBatch]:
    """Yield one batch per copy. `share` is the part of the words that are replaced."""
    batch, words = one_batch(documents), vocabulary()
    cumulative = np.cumsum(1 / np.arange(1, len(words) + 1))
    random, count = np.random.default_rng(0), len(batch["words"].flatten())
    for copy in range(copies):
        drawn = words.take(np.searchsorted(cumulative, random.random(count) * cumulative[-1]))
        replaced = random.random(count) < share
        columns = dict(zip(batch.schema.names, batch.columns, strict=True))
        columns["doc_id"] = pc.binary_join_element_wise(str(copy), batch["doc_id"], "/")
        for name, values in (("words", drawn), ("lemmas", pc.utf8_lower(drawn))):
            mixed = pc.if_else(replaced, values, batch[name].flatten())
            columns[name] = pa.ListArray.from_arrays(batch[name].offsets, mixed)
        yield pa.record_batch(columns, schema=batch.schema)


def count_pairs(documents: pa.Table) -> int:
    """The pairs of mentions that share a sentence."""
    counts = (np.bincount(accept(b, ()).given_mentions.sentence) for b in documents.to_batches())
    return sum(int((n * (n - 1) // 2).sum()) for n in counts)


def copies_for(documents: pa.Table, pairs: int) -> int:
    """How many copies have at least so many pairs."""
    return math.ceil(pairs / count_pairs(documents))


def one_batch(documents: pa.Table) -> pa.RecordBatch:
    (batch,) = documents.combine_chunks().to_batches()
    return batch
