"""Chooses among found spans that overlap."""

import numpy as np

from sparkfcm.documents.batch import Spans
from sparkfcm.features.spans import MAX_LENGTH
from sparkfcm.models.manifest import SpanLimits
from sparkfcm.models.probabilities import TopLabels
from sparkfcm.primitives.kernel import kernel


def choose_spans(spans: Spans, top: TopLabels, limits: SpanLimits) -> np.ndarray:
    """Mark the spans to keep: of two that clash, the likelier mention."""
    best_first = np.argsort(top.nothing, kind="stable")
    if limits.nests and not limits.nests_in_own_class:
        kept, labels = np.zeros(len(best_first), np.bool_), top.label[best_first]
        for label in np.unique(labels):
            kept |= resolve_overlaps(spans, best_first[labels == label], nests=False)
        best_first = best_first[kept[best_first]]
    return resolve_overlaps(spans, best_first, nests=limits.nests)


def resolve_overlaps(spans: Spans, best_first: np.ndarray, *, nests: bool) -> np.ndarray:
    """Mark each of `best_first` that clashes with no better one. With `nests`, one may hold one."""
    kept = np.zeros(len(spans.start), np.bool_)
    kept_lengths = np.zeros(spans.end.max(initial=0), np.int64)
    _keep_best(spans, best_first, nests, kept_lengths, kept)
    return kept


@kernel
def _keep_best(
    spans: Spans, best_first: np.ndarray, nests: bool, kept_lengths: np.ndarray, kept: np.ndarray
) -> None:
    """Bit `n` of `kept_lengths[token]` records a kept span of `n + 1` tokens that starts there."""
    for span in best_first:
        start, end, clashes = spans.start[span], spans.end[span], False
        for other in range(max(start - MAX_LENGTH, spans.sentence_start[span]), end):
            lengths, other_end = kept_lengths[other], other + 1
            while lengths:
                if lengths & 1 and other_end > start:
                    inside = other <= start and end <= other_end
                    around = start <= other and other_end <= end
                    clashes |= not (nests and (inside or around))
                lengths, other_end = lengths >> 1, other_end + 1
        kept[span] = not clashes
        if not clashes:
            kept_lengths[start] |= 1 << (end - start - 1)
