"""Joint decisions on mentions and relations.

A row between found mentions is right only if both mentions are, so its probability takes in
theirs. Then a doubtful mention can be let through to the pairs: it stays if a sure relation
carries it over the threshold, and a sure mention needs less of the relation.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.extraction.relation_scorer import PairScorer, Scores
from sparkfcm.features.pairs import Pairs
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.manifest import JointCalibration
from sparkfcm.models.probabilities import TopLabels

LEAST_DOUBTFUL = 0.1
"""The lowest probability of a mention that forms pairs."""


def joint_probability(
    calibration: JointCalibration, relation: np.ndarray, mentions: np.ndarray
) -> np.ndarray:
    """From a label's probability between true mentions, and the product of the two mentions'."""
    own = relation**calibration.relation_power
    return calibration.ceiling * own * mentions**calibration.mention_power


def may_carry_a_row(
    calibration: JointCalibration, confidence: np.ndarray, threshold: float
) -> np.ndarray:
    """Mark the mentions that could be the likelier one of a pair that reaches `threshold`."""
    best = joint_probability(calibration, np.ones_like(confidence), confidence * confidence)
    return np.isnan(confidence) | (best >= threshold)


@dataclass(frozen=True)
class JointScores:
    """The `Scores` of some pairs, each with its labels' probabilities times its `discount`."""

    scores: Scores
    discount: np.ndarray
    top: TopLabels

    def margins(self, chosen: np.ndarray) -> np.ndarray:
        return self.scores.margins(chosen)

    def distribution(self, chosen: np.ndarray) -> np.ndarray:
        distribution = self.scores.distribution(chosen) * self.discount[chosen, None]
        distribution[:, NOTHING] = self.top.nothing[chosen]
        return distribution

    def attributions(
        self, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, size: int
    ) -> np.ndarray:
        return self.scores.attributions(chosen, labels, origins, size)


@dataclass(frozen=True)
class JointScorer:
    """A `PairScorer` that discounts another's scores for the pairs of found mentions."""

    scorer: PairScorer
    calibration: JointCalibration

    def score(
        self, docs: DocumentBatch, mentions: Mentions, blocks: Iterable[Pairs]
    ) -> Iterator[tuple[Pairs, Scores]]:
        for pairs, scores in self.scorer.score(docs, mentions, blocks):
            label, own, nothing = scores.top
            both = mentions.confidence[pairs.first_mention]
            both *= mentions.confidence[pairs.second_mention]
            joint = np.where(np.isnan(both), own, joint_probability(self.calibration, own, both))
            discount = joint / np.maximum(own, np.finfo(float).tiny)
            nothing = np.maximum(1 - (1 - nothing) * discount, 0)
            yield pairs, JointScores(scores, discount, TopLabels(label, joint, nothing))


def with_joint(scorer: PairScorer, calibration: JointCalibration | None) -> PairScorer:
    return JointScorer(scorer, calibration) if calibration else scorer
