"""Learning from labels that hold for at least one example of a bag (multi-instance learning).

A bag here is the pairs of two entities' mentions in a document. In training they share one
example's weight, most of which goes to those that the model finds likeliest to state the label.
Held out, a bag is judged by its likeliest pair, as a fact is.
"""

from collections.abc import Callable

import numpy as np

from sparkfcm.models.labels import NOTHING
from sparkfcm.training.examples.shard import Shard

Scoring = Callable[[np.ndarray], np.ndarray]
"""From the numbers of some examples to their scores: (examples, padded classes)."""

_INVERSE_TEMPERATURE = 2.0
"""0 would share a bag's weight evenly, and a large value would give it all to one pair."""

_SCORED_AT_ONCE = 2**16


class Bags:
    """Those among some of a shard's examples. Examples with labels of their own are in none."""

    def __init__(self, shard: Shard, examples: np.ndarray, classes: int) -> None:
        self._shard, self._examples, self._classes = shard, examples, classes
        # The test spares a shard with no bags a copy of its keys.
        self._places = np.flatnonzero(shard.fact_keys[examples] if shard.fact_keys.any() else [])
        self._members = examples[self._places]
        keys = shard.fact_keys[self._members]
        _, self._bag, self._sizes = np.unique(keys, return_inverse=True, return_counts=True)

    def weights(self, score: Scoring) -> np.ndarray:
        """The shard's weights, with each bag's shared out by a softmax over its margins."""
        if not len(self._members):
            return self._shard.weights
        margins = _INVERSE_TEMPERATURE * self._margins(score)
        odds = np.exp(margins - margins[self._likeliest(margins)][self._bag])
        weights = self._shard.weights.copy()
        weights[self._members] *= odds / np.bincount(self._bag, odds)[self._bag]
        return weights

    def one_of_each(self, score: Scoring) -> np.ndarray:
        """The examples, of which each bag keeps only its likeliest."""
        passed_over = np.delete(self._places, self._likeliest(self._margins(score)))
        return np.delete(self._examples, passed_over)

    def _likeliest(self, margins: np.ndarray) -> np.ndarray:
        return np.lexsort((-margins, self._bag))[np.cumsum(self._sizes) - self._sizes]

    def _margins(self, score: Scoring) -> np.ndarray:
        """Over NOTHING: of the bag's label or, in a bag that has none, of the best."""
        shard, margins = self._shard, np.empty(len(self._members), np.float32)
        for start in range(0, len(margins), _SCORED_AT_ONCE):
            members = self._members[start : start + _SCORED_AT_ONCE]
            scores, labels = score(members), shard.target_classes[shard.target_offsets[members]]
            best = scores[:, 1 : self._classes].max(axis=1)
            own = np.where(labels > NOTHING, scores[np.arange(len(labels)), labels], best)
            margins[start : start + len(members)] = own - scores[:, NOTHING]
        return margins
