"""Finds and classifies mentions with an entity model."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import Corpus, Mentions, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.extraction.overlaps import resolve_overlaps
from sparkfcm.features.spans import candidate_blocks, in_blocks
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.model import EntityModel
from sparkfcm.models.probabilities import Guesses, guess, join_guesses
from sparkfcm.models.scorer import Scored, Scorer
from sparkfcm.primitives.lists import join

BEFORE_REFIT = "before_refit."
"""Starts the names of the weights that had not yet seen the held-out documents."""

_GIVEN_MENTION = -5.0
"""Added to the log-odds of NOTHING: a span that someone marked is far likelier to be an entity
than one of the spans that we search."""


class Classified(NamedTuple):
    guesses: Guesses
    is_entity: np.ndarray


class Tagger:
    def __init__(self, model: EntityModel, *, before_refit: bool = False) -> None:
        self.model = model
        earlier = {
            name.removeprefix(BEFORE_REFIT): array
            for name, array in model.arrays.items()
            if before_refit and name.startswith(BEFORE_REFIT)
        }
        self.scorer = Scorer(model, earlier)
        self._names = pa.array([name or OUTSIDE for name in model.classes.names])

    def score(self, corpus: Corpus, spans: Spans) -> Scored:
        """Score a block of spans as `find` would."""
        return self.scorer.score(corpus.tokens, spans)

    def classify(self, corpus: Corpus, spans: Spans) -> Classified:
        """Classify given spans."""
        calibration = self.model.calibration
        if not self.model.manifest.listed_candidates:
            calibration = calibration.replace(bias=calibration.bias + _GIVEN_MENTION)
        margins = (self.scorer.score(corpus.tokens, block).margins for block in in_blocks(spans))
        guesses = join_guesses([guess(block, len(self._names), calibration) for block in margins])
        if self.model.manifest.listed_candidates:
            return Classified(guesses, guesses.probability >= calibration.threshold)
        return Classified(guesses, guesses.nothing < 0.5)

    def find(
        self, corpus: Corpus, searched: np.ndarray, floor: float | None = None
    ) -> tuple[Mentions, Guesses]:
        """Find the mentions of the documents marked in `searched`.

        A span is kept if it is an entity with probability `floor`, even if its class is in doubt.
        """
        floor = self.model.calibration.threshold if floor is None else floor
        spans, guessed = [corpus.spans(*np.zeros((3, 0), np.int32))], []
        for block in candidate_blocks(corpus, self.model.finder, searched):
            guesses = self.scorer.score(corpus.tokens, block).guesses
            likely = np.flatnonzero(1 - guesses.nothing >= floor)
            spans.append(block.take(likely))
            guessed.append(guesses.take(likely))
        found, guesses = join(spans), join_guesses(guessed)
        best_first = np.argsort(guesses.nothing, kind="stable")
        kept = resolve_overlaps(found, best_first, nests=self.model.finder.nests)
        guesses = guesses.take(kept)
        return corpus.new_mentions(found.take(kept), self._names.take(guesses.label)), guesses

    def describe(self, classified: Classified) -> tuple[pa.Array, np.ndarray]:
        """Each span's class, which may be O, and that class's probability."""
        guesses, is_entity = classified
        names = self._names.take(np.where(is_entity, guesses.label, NOTHING))
        return names, np.where(is_entity, guesses.probability, guesses.nothing)
