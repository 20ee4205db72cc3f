"""The examples that an entity model learns from, and the span finder that chooses them."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.corpus import Corpus, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.documents.validation import accept
from sparkfcm.features import spans as finding
from sparkfcm.features.examples import span_examples
from sparkfcm.features.gold import MISSING, Labelling, entity_labels, match_spans, typed
from sparkfcm.features.unseen import noun_candidates, string_keys, without_strings
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import booleans, runs_by, unpack
from sparkfcm.training.collective import Rank
from sparkfcm.training.split import DEV, marked
from sparkfcm.training.spool import Spool

COVERAGE = 0.995
"""The share of training mentions that the candidates must include."""

LISTED_COVERAGE = 0.8
"""A model that saw only listed candidates cannot reject bad spans, so it is offered fewer."""

NESTED_SHARE = 0.01
_COSTS = np.arange(0, 14, 0.05)


class EntityData:
    """Reads this rank's documents, and agrees with the other ranks on what the candidates are."""

    def __init__(self, documents: Iterable[pa.RecordBatch], recipe: Recipe, rank: Rank) -> None:
        self._recipe, self._collective = recipe, rank.collective
        self._spool = Spool(rank.scratch / "documents")
        gaps, counts = finding.no_gaps(), np.zeros(3, np.int64)
        strings = [np.zeros((0, 2), np.int64)]
        for corpus, mentions, is_dev in self._read(self._spool.keep(documents)):
            if not is_dev:
                gaps += finding.count_gaps(corpus, mentions.spans)
                outside = booleans(pc.equal(mentions.types, OUTSIDE)).sum()
                counts += len(mentions), outside, _count_nested(mentions.spans)
                if recipe.unseen:
                    keys = string_keys(corpus, mentions.spans)
                    strings.append(np.column_stack([keys, hash_strings(mentions.types)]))
        self._collective.allreduce(gaps)
        self._collective.allreduce(counts)
        total, outside, nested = counts.tolist()
        self.listed = outside > 0
        self.finder = finding.Finder(gaps, self._budget(gaps), nested > NESTED_SHARE * total)
        labelled = np.unique(self._collective.allgather(np.concatenate(strings)), axis=0)
        self._seen, labels = np.unique(labelled[:, 0], return_counts=True)
        self._ambiguous = self._seen[labels > 1]

    def examples(self) -> Iterator[pa.RecordBatch]:
        for corpus, mentions, is_dev in self._read(self._spool):
            if self._recipe.unseen:
                dropped = self._seen if is_dev else self._ambiguous
                mentions = without_strings(corpus, mentions, dropped)
            known = typed(mentions)
            labelling = Labelling(known.spans.keys(), entity_labels(known))
            for spans in self._candidates(corpus, mentions):
                labels = labelling.of(spans.keys(), match_spans(spans, mentions.spans) == MISSING)
                yield marked(span_examples(corpus, spans, labels, self._recipe.templates), is_dev)
        self._spool.discard()

    def arrays(self) -> dict[str, np.ndarray]:
        return {"gap_counts": self.finder.counts, "seen_strings": self._seen}

    def facts(self) -> dict[str, Any]:
        finder = {"budget": self.finder.budget, "nests": self.finder.nests}
        return {"finder": finder, "listed_candidates": self.listed}

    def _read(self, documents: Iterable[pa.RecordBatch]) -> Iterator[tuple[Corpus, Mentions, bool]]:
        for batch, is_dev in runs_by(documents, DEV):
            corpus = accept(batch.filter(batch["mentions"].is_valid()), self._recipe.layers)
            mentions = noun_candidates(corpus) if self._recipe.unseen else corpus.given_mentions
            yield corpus, mentions, is_dev

    def _candidates(self, corpus: Corpus, mentions: Mentions) -> Iterable[Spans]:
        if self.listed:
            return finding.in_blocks(mentions.spans)
        everywhere = np.ones(len(corpus), np.bool_)
        return finding.candidate_blocks(corpus, self.finder, everywhere, mentions.spans)

    def _budget(self, gaps: np.ndarray) -> float:
        histogram = np.zeros(len(_COSTS), np.int64)
        for corpus, mentions, is_dev in self._read(self._spool):
            if not is_dev:
                costs = finding.span_costs(corpus, gaps, mentions.spans)
                histogram += np.bincount(np.searchsorted(_COSTS[:-1], costs), minlength=len(_COSTS))
        self._collective.allreduce(histogram)
        wanted = (LISTED_COVERAGE if self.listed else COVERAGE) * histogram.sum()
        return round(float(_COSTS[np.searchsorted(np.cumsum(histogram), wanted)]), 2)


def _count_nested(spans: Spans) -> int:
    """Count the distinct spans that lie inside another."""
    starts, ends = unpack(np.unique(spans.keys()))
    ends = ends[np.lexsort((-ends, starts))]  # by start, and the longest first
    return int(np.count_nonzero(ends[1:] <= np.maximum.accumulate(ends)[:-1]))
