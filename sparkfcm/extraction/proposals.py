"""What makes a span worth scoring: how likely each token is to start, end or continue a mention."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.features import gap_counts
from sparkfcm.features.spans import ENDS, GOES_ON, STARTS, token_blocks
from sparkfcm.models.model import EntityModel, Model
from sparkfcm.models.scorer import Scorer

TokenCosts = Callable[[DocumentBatch], np.ndarray]
"""-log P(event) for STARTS, ENDS and GOES_ON, shape (tokens, 3)."""

TAGS = "B", "I", "L", "U"
"""A token's place in a mention: it begins it, is inside, is last, or is a unit by itself."""


def token_costs(model: EntityModel) -> TokenCosts:
    """By the model's boundary tagger or, if it reads tags, by its counts of them."""
    if model.boundaries:
        return BoundaryTagger(model.boundaries).costs
    return partial(gap_counts.token_costs, counts=model.arrays["gap_counts"])


class BoundaryTagger:
    """A small model that gives each token one of `TAGS`, or none, whatever the mention's type."""

    def __init__(self, model: Model) -> None:
        self._scorer, self._calibration = Scorer(model), model.calibration
        self._rows = [TAGS.index(str(name)) for name in model.classes.names[1:]]

    def costs(self, docs: DocumentBatch) -> np.ndarray:
        odds = np.zeros((len(TAGS), len(docs.tokens.word)), np.float32)
        for block in token_blocks(docs):
            margins = self._scorer.score(docs.tokens, block).margins[:, : len(self._rows)]
            logits = margins.T * self._calibration.inverse_temperature - self._calibration.bias
            odds[self._rows, block.start[0] : block.end[-1]] = np.exp(logits.clip(-20, 20))
        begin, inside, last, unit = odds / (1 + odds.sum(axis=0))
        # A mention goes on if both tokens at a gap allow it. That costs nothing from a
        # probability of one half, so that a long mention is not penalised at every gap.
        goes_on = np.minimum(np.roll(begin + inside, 1), inside + last)
        rates = np.empty((len(begin), 3), np.float32)
        rates[:, STARTS], rates[:, ENDS] = begin + unit, last + unit
        rates[:, GOES_ON] = np.minimum(2 * goes_on, 1)
        return -np.log(rates + np.float32(1e-9))
