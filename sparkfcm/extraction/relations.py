"""From mentions to relations: form pairs, score them, and decide which become rows."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.extraction.assertion import AssertionDetector, Assertions
from sparkfcm.extraction.joint import JointScorer, may_carry_a_row
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.extraction.overruled import Contenders, reaching_into_lists, with_the_same_heads
from sparkfcm.extraction.relation_scorer import PairScorer, Scores
from sparkfcm.extraction.selection import Selector
from sparkfcm.features.context import NO_CONTEXT, find_context
from sparkfcm.features.list_items import ListItems, find_list_items
from sparkfcm.features.pairs import Pairs, pair_blocks
from sparkfcm.models.model import RelationModel
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import join, offsets_of


class Pairing(Protocol):
    """Forms the pairs to score. With `involving`, only those that have a mention marked in it."""

    def __call__(
        self,
        docs: DocumentBatch,
        mentions: Mentions,
        items: ListItems,
        involving: np.ndarray | None,
    ) -> Iterable[Pairs]: ...


@dataclass(frozen=True)
class WindowPairs:
    """The `Pairing` of the mentions within a recipe's window, but not across a list's `items`."""

    recipe: Recipe

    def __call__(
        self,
        docs: DocumentBatch,
        mentions: Mentions,
        items: ListItems | None = None,
        involving: np.ndarray | None = None,
    ) -> Iterator[Pairs]:
        recipe, context = self.recipe, NO_CONTEXT
        if recipe.reads_documents:
            window = recipe.window or 0
            context = find_context(docs, mentions, window, nearest_only=recipe.from_facts)
        return pair_blocks(docs.tokens, mentions, recipe.max_between, items, involving, context)


class PairPredictions(NamedTuple):
    """A block of scored pairs, and the numbers of those that become rows."""

    pairs: Pairs
    scores: Scores
    chosen: np.ndarray
    ruled_out: int  # likely enough, but turned away by a rule
    overruled: np.ndarray  # the sorted keys of the whole batch's pairs that `overruled.py` names
    assertions: Assertions  # of the chosen pairs

    def attributions(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's part in the best label's margin over "no relation", as (offsets, values).

        Each chosen pair has a run of values, one for each token from the start of its first
        mention's sentence to the end of its second's.
        """
        chosen = self.chosen
        starts = self.pairs.first.sentence_start[chosen]
        offsets = offsets_of(self.pairs.second.sentence_end[chosen] - starts)
        labels, origins = self.scores.top.label[chosen], offsets[:-1] - starts
        return offsets, self.scores.attributions(chosen, labels, origins, offsets[-1])

    def evidence_tokens(self) -> np.ndarray:
        """For each chosen pair, the token with the largest attribution."""
        tokens = self.pairs.first.sentence_start[self.chosen]
        _move_to_largest(*self.attributions(), tokens)
        return tokens


class RelationPredictor:
    """Either of `scorer` and `pairing` may be replaced with another kind."""

    def __init__(self, model: RelationModel, scorer: PairScorer, options: ExtractOptions) -> None:
        self.model, self.scorer = model, scorer
        self.pairing: Pairing = WindowPairs(model.recipe)
        self.selector = Selector(model, options)
        self.assertions = AssertionDetector(model, options.cues)

    def predict(
        self, docs: DocumentBatch, mentions: Mentions, *, rows_only: bool = False
    ) -> Iterator[PairPredictions]:
        """With `rows_only`, pairs whose mentions are too doubtful for a row may go unscored."""
        involving = None
        if rows_only and isinstance(self.scorer, JointScorer):
            joint = self.scorer.calibration
            involving = may_carry_a_row(joint, mentions.confidence, self.selector.lowest_threshold)
        items = find_list_items(docs.tokens, mentions)
        contend = partial(self._contenders, docs, mentions, items)
        overruled = np.union1d(
            with_the_same_heads(mentions, contend), reaching_into_lists(mentions, items, contend)
        )
        for pairs, scores in self.score(docs, mentions, items, involving):
            likely = self.selector.likely(scores.top)
            permitted = self.selector.permitted(mentions, pairs, scores.top, likely)
            chosen = _without(pairs, permitted, overruled)
            ruled_out = len(likely) - len(permitted)
            assertions = self.assertions.judge(docs, pairs, scores.top.label, chosen)
            yield PairPredictions(pairs, scores, chosen, ruled_out, overruled, assertions)

    def score(
        self,
        docs: DocumentBatch,
        mentions: Mentions,
        items: ListItems,
        involving: np.ndarray | None = None,
    ) -> Iterator[tuple[Pairs, Scores]]:
        return self.scorer.score(docs, mentions, self.pairing(docs, mentions, items, involving))

    def eligible(self, mentions: Mentions, block: PairPredictions) -> np.ndarray:
        """Number the pairs of a block that would become rows if they were likely enough."""
        pairs, top = block.pairs, block.scores.top
        permitted = self.selector.permitted(mentions, pairs, top, np.arange(len(top.label)))
        return _without(pairs, permitted, block.overruled)

    def _contenders(
        self, docs: DocumentBatch, mentions: Mentions, items: ListItems, involving: np.ndarray
    ) -> Contenders:
        blocks = [Contenders(*(np.zeros(0, kind) for kind in (np.int64, int, float, bool, bool)))]
        for pairs, scores in self.score(docs, mentions, items, involving):
            top, every = scores.top, np.arange(len(pairs.first_mention))
            likely = np.isin(every, self.selector.likely(top))
            permitted = np.isin(every, self.selector.permitted(mentions, pairs, top, every))
            blocks.append(Contenders(pairs.keys(), top.label, top.probability, likely, permitted))
        return join(blocks)


def _without(pairs: Pairs, chosen: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Leave out the chosen pairs that are among the sorted `keys`."""
    if not len(keys):
        return chosen
    own = pairs.keys(chosen)
    return chosen[keys.take(np.searchsorted(keys, own), mode="clip") != own]


@kernel
def _move_to_largest(offsets: np.ndarray, values: np.ndarray, tokens: np.ndarray) -> None:
    for i in range(len(tokens)):
        largest = offsets[i]
        for position in range(offsets[i], offsets[i + 1]):
            largest = position if values[position] > values[largest] else largest
        tokens[i] += largest - offsets[i]
