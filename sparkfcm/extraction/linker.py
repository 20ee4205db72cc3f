"""Scores the pairs of some mentions with a relation model."""

from collections.abc import Iterator

import numpy as np

from sparkfcm.documents.corpus import Corpus, Mentions
from sparkfcm.features.examples import describe_arguments
from sparkfcm.features.mention_types import ENTITIES, GIVEN
from sparkfcm.features.pairs import Pairs, pair_blocks
from sparkfcm.models.kernels.conjunction import NEEDS, Types
from sparkfcm.models.model import Model
from sparkfcm.models.scorer import Scored, Scorer
from sparkfcm.models.shares import word_shares
from sparkfcm.primitives.hashing import symbol
from sparkfcm.primitives.kernel import kernel
from sparkfcm.primitives.lists import gather, offsets_of


class Linker:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.scorer = Scorer(model)
        self._known_types = [symbol(name) for name in model.manifest["mention_types"]]
        keys = model.arrays["feature_keys"], model.arrays["slot_keys"]
        self._is_typed = any((some & NEEDS).any() for some in keys)

    def score(self, corpus: Corpus, mentions: Mentions) -> Iterator[tuple[Pairs, Scored]]:
        """Yield blocks of pairs with their scores."""
        types = self.model.mention_types.of(describe_arguments(corpus, mentions))
        if self.model.recipe.types in (GIVEN, ENTITIES):
            types *= np.isin(types, self._known_types)  # the same scores, for less work
        for pairs in pair_blocks(corpus.tokens, mentions, self.model.recipe.max_between):
            ends = pairs.first_mention, pairs.second_mention
            pair_types = Types(*(gather(types, end) for end in ends)) if self._is_typed else None
            yield pairs, self.scorer.score(corpus.tokens, pairs, pair_types)


def sentence_shares(
    pairs: Pairs, scored: Scored, chosen: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each word's share of the best label's margin over "no relation", for the chosen pairs.

    Returns (offsets, shares): one run per chosen pair, with a share per token of its sentence.
    """
    starts = pairs.first.sentence_start[chosen]
    offsets = offsets_of(pairs.first.sentence_end[chosen] - starts)
    labels = scored.guesses.label[chosen]
    return offsets, word_shares(scored, chosen, labels, offsets[:-1] - starts, offsets[-1])


def evidence_tokens(pairs: Pairs, scored: Scored, chosen: np.ndarray) -> np.ndarray:
    """For each chosen pair, the token with the largest share."""
    tokens = pairs.first.sentence_start[chosen]
    _move_to_largest(*sentence_shares(pairs, scored, chosen), tokens)
    return tokens


@kernel
def _move_to_largest(offsets: np.ndarray, shares: np.ndarray, tokens: np.ndarray) -> None:
    for i in range(len(tokens)):
        largest = offsets[i]
        for position in range(offsets[i], offsets[i + 1]):
            largest = position if shares[position] > shares[largest] else largest
        tokens[i] += largest - offsets[i]
