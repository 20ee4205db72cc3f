"""Scores pairs of mentions: what the pipeline asks of a scorer, and FCM's answer."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.features.examples import describe_arguments
from sparkfcm.features.mention_types import ENTITIES, GIVEN
from sparkfcm.features.pairs import Pairs
from sparkfcm.models.attributions import word_attributions
from sparkfcm.models.kernels.conjunction import NEEDS, Types
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.model import Model, RelationModel
from sparkfcm.models.probabilities import TopLabels
from sparkfcm.models.scorer import Scored, Scorer
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.lists import gather


class Scores(Protocol):
    """The scores of a block of candidates. Each method works only on the `chosen` ones."""

    @property
    def top(self) -> TopLabels: ...

    def margins(self, chosen: np.ndarray) -> np.ndarray:
        """Each class's score less that of NOTHING: shape (chosen, classes)."""

    def distribution(self, chosen: np.ndarray) -> np.ndarray:
        """Each class's probability: shape (chosen, classes)."""

    def attributions(
        self, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, size: int
    ) -> np.ndarray:
        """`size` values: at `origins[i] + t`, what token `t` adds to the margin of `labels[i]`."""


class PairScorer(Protocol):
    """Any kind of relation model. Its classes are those of the extractor's model."""

    def score(
        self, docs: DocumentBatch, mentions: Mentions, blocks: Iterable[Pairs]
    ) -> Iterator[tuple[Pairs, Scores]]: ...


@dataclass(frozen=True)
class ModelScores:
    """The `Scores` of FCM or of the factorization machine."""

    model: Model
    scored: Scored

    @property
    def top(self) -> TopLabels:
        return self.scored.top

    def margins(self, chosen: np.ndarray) -> np.ndarray:
        return np.pad(self.scored.margins[chosen, : len(self.model.classes) - 1], [(0, 0), (1, 0)])

    def distribution(self, chosen: np.ndarray) -> np.ndarray:
        logits = self.model.calibration.inverse_temperature * self.margins(chosen).astype(
            np.float64
        )
        logits[:, NOTHING] += self.model.calibration.bias
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def attributions(
        self, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, size: int
    ) -> np.ndarray:
        return word_attributions(self.scored, chosen, labels, origins, size)


class RelationScorer:
    """The `PairScorer` of a trained relation model."""

    def __init__(self, model: RelationModel) -> None:
        self.model = model
        self.scorer = Scorer(model)
        self._known_types = [symbol(name) for name in model.manifest.mention_types]
        keys = model.arrays["feature_keys"], model.arrays["slot_keys"]
        self._is_typed = any((some & NEEDS).any() for some in keys)

    def score(
        self, docs: DocumentBatch, mentions: Mentions, blocks: Iterable[Pairs]
    ) -> Iterator[tuple[Pairs, ModelScores]]:
        types = self.model.mention_types.of(describe_arguments(docs, mentions))
        if self.model.recipe.types in (GIVEN, ENTITIES):
            types *= np.isin(types, self._known_types)  # the same scores, for less work
        for pairs in blocks:
            ends = pairs.first_mention, pairs.second_mention
            pair_types = Types(*(gather(types, end) for end in ends)) if self._is_typed else None
            scored = self.scorer.score(docs.tokens, pairs, pair_types)
            yield pairs, ModelScores(self.model, scored)
