"""The FM paper's unseen-entity protocol.

Candidates are the entities and every other noun. Training drops the strings that have more than
one label. Dev and test data drop every string that was a candidate in training.
"""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.corpus import Corpus, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.primitives.hashing import hash_runs, symbol
from sparkfcm.primitives.lists import booleans, lengths_of, ranges
from sparkfcm.vectors.identity import LOWER_CASE


def noun_candidates(corpus: Corpus) -> Mentions:
    """The given mentions, and each noun outside them as a mention of type O."""
    given = corpus.given_mentions
    is_labelled = booleans(corpus.batch["mentions"].is_valid())
    is_candidate = _nouns(corpus) & is_labelled[corpus.words.document]
    is_candidate[ranges(given.spans.start, given.spans.end - given.spans.start)] = False
    tokens = np.flatnonzero(is_candidate).astype(np.int32)
    nouns = corpus.new_mentions(
        corpus.spans(tokens, tokens + 1, tokens), pa.repeat(OUTSIDE, len(tokens))
    )
    return given.joined(nouns).in_text_order()


def string_keys(corpus: Corpus, spans: Spans) -> np.ndarray:
    """Hash each span's words in lower case."""
    return hash_runs(corpus.tokens.word & LOWER_CASE, spans.start, spans.end)


def without_strings(corpus: Corpus, mentions: Mentions, keys: np.ndarray) -> Mentions:
    return mentions.take(np.flatnonzero(~np.isin(string_keys(corpus, mentions.spans), keys)))


def _nouns(corpus: Corpus) -> np.ndarray:
    """By the corpus's own Penn tags, as in the paper, else by Universal POS."""
    tags = pc.map_lookup(corpus.batch["tags"], "xpos", "first")
    nouns = np.isin(corpus.tokens.pos, [symbol("NOUN"), symbol("PROPN")])
    is_tagged = lengths_of(tags) == np.diff(corpus.words.offsets)
    own_tags = tags.filter(is_tagged).flatten()
    nouns[is_tagged[corpus.words.document]] = booleans(pc.starts_with(own_tags, "NN"))
    return nouns
