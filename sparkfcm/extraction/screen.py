"""The screen: the fast model's view of which sentences may hold a relation."""

import numpy as np

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.extraction.identity.resolution import identified
from sparkfcm.extraction.joint import with_joint
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.extraction.mentions import gather_mentions
from sparkfcm.extraction.relation_scorer import PairScorer, RelationScorer
from sparkfcm.extraction.relations import WindowPairs
from sparkfcm.features.examples import pairable
from sparkfcm.models.model import EndToEndModel
from sparkfcm.models.recipe import Recipe

FAINTEST_MENTION = 0.005
"""The lowest probability of a mention that the screen pairs. It should miss little."""

_MAX_BETWEEN = 32


def sentence_scores(
    docs: DocumentBatch, mentions: Mentions, recipe: Recipe, scorer: PairScorer
) -> np.ndarray:
    """For each sentence, the highest probability that one of its pairs is related."""
    best = np.zeros(len(docs.sentences.values))
    if recipe.reads_documents:
        mentions = identified(docs, mentions)
    if recipe.max_between is None:
        recipe = recipe.replace(max_between=_MAX_BETWEEN)
    blocks = WindowPairs(recipe)(docs, mentions)
    for pairs, scores in scorer.score(docs, mentions, blocks):
        np.maximum.at(best, mentions.sentence[pairs.first_mention], 1 - scores.top.nothing)
    return best


class Screen:
    """Gives training the `sentence_scores` that the pipeline would work out."""

    def __init__(self, model: EndToEndModel) -> None:
        assert model.relations is not None
        self._detector, self._recipe = MentionDetector(model.entities), model.relations.recipe
        self._scorer = with_joint(RelationScorer(model.relations), model.relations.manifest.joint)

    def scores(self, docs: DocumentBatch) -> np.ndarray:
        docs = self._detector.model.read(docs)
        entities = gather_mentions(docs, self._detector, floor=FAINTEST_MENTION)
        return sentence_scores(docs, pairable(entities.mentions), self._recipe, self._scorer)
