"""The FM paper's unseen-entity protocol.

Candidates are the entities and every other noun. Training drops the strings that have more than
one label. Dev and test data drop every string that was a candidate in training.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.primitives.hashing import hash_runs, symbol
from sparkfcm.primitives.lists import booleans, lengths_of, ranges
from sparkfcm.vectors.identity import LOWER_CASE


def noun_candidates(docs: DocumentBatch) -> Mentions:
    """The given mentions, and each noun outside them as a mention of type O."""
    given = docs.given_mentions
    is_labelled = booleans(docs.batch["mentions"].is_valid())
    is_candidate = _nouns(docs) & is_labelled[docs.words.document]
    is_candidate[ranges(given.spans.start, given.spans.end - given.spans.start)] = False
    tokens = np.flatnonzero(is_candidate).astype(np.int32)
    nouns = docs.new_mentions(
        docs.spans(tokens, tokens + 1, tokens), pa.repeat(OUTSIDE, len(tokens))
    )
    return given.joined(nouns).in_text_order()


def string_keys(docs: DocumentBatch, spans: Spans) -> np.ndarray:
    """Hash each span's words in lower case."""
    return hash_runs(docs.tokens.word & LOWER_CASE, spans.start, spans.end)


def without_strings(docs: DocumentBatch, mentions: Mentions, keys: np.ndarray) -> Mentions:
    return mentions.take(np.flatnonzero(~np.isin(string_keys(docs, mentions.spans), keys)))


def _nouns(docs: DocumentBatch) -> np.ndarray:
    """By the documents' own Penn tags, as in the paper, else by Universal POS."""
    tags = pc.map_lookup(docs.batch["tags"], "xpos", "first")
    nouns = np.isin(docs.tokens.pos, [symbol("NOUN"), symbol("PROPN")])
    is_tagged = lengths_of(tags) == np.diff(docs.words.offsets)
    own_tags = tags.filter(is_tagged).flatten()
    nouns[is_tagged[docs.words.document]] = booleans(pc.starts_with(own_tags, "NN"))
    return nouns
