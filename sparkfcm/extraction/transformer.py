"""From a transformer's reading to mentions, and to the pairs among them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import Mentions, Spans
from sparkfcm.extraction.joint import LEAST_DOUBTFUL
from sparkfcm.extraction.overlaps import choose_spans
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.manifest import SpanLimits
from sparkfcm.models.probabilities import TopLabels
from sparkfcm.models.transformer.model import Transformer
from sparkfcm.models.transformer.reading import Reading, distributions


class ScoredSpans(NamedTuple):
    spans: Spans
    probabilities: np.ndarray  # (spans, types)


class ScoredPairs(NamedTuple):
    first: np.ndarray  # (pairs,): numbers of mentions
    second: np.ndarray
    probabilities: np.ndarray  # (pairs, relations), were both mentions right


def score_spans(model: Transformer, reading: Reading) -> ScoredSpans:
    spans = reading.candidates()
    scores = reading.span_scores(spans)
    return ScoredSpans(spans, distributions(scores, model.calibrations.mentions))


def find_mentions(
    model: Transformer, reading: Reading, scored: ScoredSpans, floor: float = LEAST_DOUBTFUL
) -> tuple[Mentions, TopLabels]:
    """The spans that are mentions with probability `floor`, and clash with no likelier one."""
    docs, top = reading.corpus, best_labels(scored.probabilities)
    likely = np.flatnonzero(1 - top.nothing >= floor)
    limits = SpanLimits(budget=0, nests=True, nests_in_own_class=model.labels.same_type_nests)
    kept = likely[choose_spans(scored.spans.take(likely), top.take(likely), limits)]
    spans, top = docs.new_spans(scored.spans.start[kept], scored.spans.end[kept]), top.take(kept)
    types = pa.array(model.labels.types.names, pa.string()).take(top.label)
    return replace(docs.new_mentions(spans, types), confidence=1 - top.nothing), top


def score_pairs(model: Transformer, reading: Reading, mentions: Mentions) -> ScoredPairs:
    """Score each two of the reading's `mentions` that share a sentence."""
    blocks = pair_blocks(reading.corpus.tokens, mentions)
    ends = [(pairs.first_mention, pairs.second_mention) for pairs in blocks]
    first, second = np.hstack([np.zeros((2, 0), np.int32), *ends])
    scores = reading.pair_scores(mentions, first, second)
    return ScoredPairs(first, second, distributions(scores, model.calibrations.pairs))


def best_labels(probabilities: np.ndarray) -> TopLabels:
    labels = probabilities * (np.arange(probabilities.shape[1]) != NOTHING)
    best = np.maximum(labels.argmax(axis=1), 1).astype(np.int32)
    return TopLabels(
        best, labels.max(axis=1).astype(float), probabilities[:, NOTHING].astype(float)
    )
