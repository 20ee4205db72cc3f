"""Finds and classifies mentions with an entity model."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.extraction.overlaps import choose_spans
from sparkfcm.extraction.proposals import token_costs
from sparkfcm.features.spans import candidate_blocks, in_blocks
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.manifest import UNTYPED
from sparkfcm.models.model import EntityModel
from sparkfcm.models.probabilities import TopLabels, join_top_labels, top_labels
from sparkfcm.models.scorer import Scored, Scorer
from sparkfcm.primitives.lists import join

_GIVEN_MENTION = -5.0
"""Added to the log-odds of NOTHING: a span that someone marked is far likelier to be an entity
than one of the spans that we search."""


class Classified(NamedTuple):
    top: TopLabels
    is_entity: np.ndarray


class MentionDetector:
    def __init__(self, model: EntityModel) -> None:
        self.model, self.scorer = model, Scorer(model)
        self._token_costs = token_costs(model)
        self._names = pa.array([name or OUTSIDE for name in model.classes.names])

    def score(self, docs: DocumentBatch, spans: Spans) -> Scored:
        """Score a block of spans as `find` would."""
        return self.scorer.score(docs.tokens, spans)

    def classify(self, docs: DocumentBatch, spans: Spans) -> Classified:
        """Classify given spans."""
        calibration = self.model.calibration
        if not self.model.manifest.listed_candidates:
            calibration = calibration.replace(bias=calibration.bias + _GIVEN_MENTION)
        margins = (self.scorer.score(docs.tokens, block).margins for block in in_blocks(spans))
        top = join_top_labels(
            [top_labels(block, len(self._names), calibration) for block in margins]
        )
        if self.model.manifest.listed_candidates:
            return Classified(top, top.probability >= calibration.threshold)
        has_no_types = self.model.classes.labels == [UNTYPED]
        return Classified(top, (top.nothing < 0.5) | has_no_types)

    def find(
        self, docs: DocumentBatch, searched: np.ndarray, floor: float | None = None
    ) -> tuple[Mentions, TopLabels]:
        """Find the mentions of the documents marked in `searched`.

        A span is kept if it is an entity with probability `floor`, even if its class is in doubt.
        """
        floor = self.model.calibration.threshold if floor is None else floor
        spans, tops = [docs.spans(*np.zeros((3, 0), np.int32))], []
        limits = self.model.manifest.finder
        for block in candidate_blocks(docs, self._token_costs(docs), limits.budget, searched):
            top = self.scorer.score(docs.tokens, block).top
            likely = np.flatnonzero(1 - top.nothing >= floor)
            spans.append(block.take(likely))
            tops.append(top.take(likely))
        found, top = join(spans), join_top_labels(tops)
        kept = choose_spans(found, top, limits)
        top = top.take(kept)
        mentions = docs.new_mentions(found.take(kept), self._names.take(top.label))
        return replace(mentions, confidence=1 - top.nothing), top

    def describe(self, classified: Classified) -> tuple[pa.Array, np.ndarray]:
        """Each span's class, which may be O, and that class's probability."""
        top, is_entity = classified
        names = self._names.take(np.where(is_entity, top.label, NOTHING))
        return names, np.where(is_entity, top.probability, top.nothing)
