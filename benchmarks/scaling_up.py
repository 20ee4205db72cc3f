"""Makes a large corpus of a small one, with words that vary as a real one's would.

Each copy keeps its documents' sentences, parses, mentions and labels. Its words are drawn afresh
from a Zipf distribution over the whole vocabulary of the vectors.
"""

import math
from collections.abc import Iterator
from functools import cache
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.schema import ROOT
from sparkfcm.documents.validation import accept
from sparkfcm.installed import DEFAULT_PIPELINE


@cache
def vocabulary() -> pa.Array:
    """One word for each vector, the commonest first."""
    import spacy

    vocab = spacy.load(DEFAULT_PIPELINE, enable=[]).vocab
    first_key = {row: key for key, row in reversed(vocab.vectors.key2row.items())}
    return pa.array([vocab.strings[first_key[row]] for row in sorted(first_key)])


def zipf_words(
    random: np.random.Generator, words: pa.Array, count: int, skipped: int = 0
) -> pa.Array:
    """Draw `count` of `words`, the n-th with a chance in proportion to 1 / n, past `skipped`."""
    cumulative = np.cumsum(1 / np.arange(skipped + 1, len(words) + 1))
    return words.take(skipped + np.searchsorted(cumulative, random.random(count) * cumulative[-1]))


def varied_copies(
    documents: pa.Table, copies: int, *, share: float = 1.0
) -> Iterator[pa.RecordBatch]:
    """Yield one batch per copy. `share` is the part of the words that are replaced."""
    batch, words = one_batch(documents), vocabulary()
    random, count = np.random.default_rng(0), len(batch["words"].flatten())
    for copy in range(copies):
        drawn = zipf_words(random, words, count)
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


def lengthened(document: dict[str, Any], times: int) -> dict[str, Any]:
    """A row of the documents table, written out so many times in one unlabelled document."""
    characters, tokens = len(document["text"]) + 1, len(document["words"])
    steps = {"start": characters, "end": characters}
    steps |= dict.fromkeys(("token_start", "token_end", "head"), tokens)

    def moved(span: dict[str, Any], copy: int) -> dict[str, Any]:
        new_id = {"id": f"{copy}/{span['id']}"} if "id" in span else {}
        return span | new_id | {k: span[k] + copy * step for k, step in steps.items() if k in span}

    copies = range(times)
    long = {"text": " ".join([document["text"]] * times), "tags": None}
    long |= {"relations": None, "labelled_pairs": None}
    for name in ("words", "lemmas", "pos", "deps", "ner"):
        long[name] = document[name] and document[name] * times
    for name in ("token_starts", "token_ends"):
        long[name] = [at + copy * characters for copy in copies for at in document[name]]
    for name in ("sentences", "mentions"):
        long[name] = [moved(span, copy) for copy in copies for span in document[name]]
    long["heads"] = [h if h == ROOT else h + c * tokens for c in copies for h in document["heads"]]
    return document | long


def without(documents: pa.Table, column: str) -> pa.Table:
    """The same documents, with a column of nulls."""
    field = documents.field(column)
    nulls = pa.nulls(documents.num_rows, field.type)
    return documents.set_column(documents.column_names.index(column), field, nulls)
