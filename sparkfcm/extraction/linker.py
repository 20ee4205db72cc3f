"""What `benchmarks/speed/peers/pytorch.py` imports, until it uses `RelationScorer` itself."""

from collections.abc import Iterator

from sparkfcm.documents.corpus import Corpus, Mentions
from sparkfcm.extraction.relation_scorer import RelationScorer
from sparkfcm.features.pairs import Pairs, pair_blocks
from sparkfcm.models.model import Model
from sparkfcm.models.scorer import Scored


class Linker:
    def __init__(self, model: Model) -> None:
        self._scorer = RelationScorer(model)

    def score(self, corpus: Corpus, mentions: Mentions) -> Iterator[tuple[Pairs, Scored]]:
        blocks = pair_blocks(corpus.tokens, mentions, self._scorer.model.recipe.max_between)
        return ((p, scores.scored) for p, scores in self._scorer.score(corpus, mentions, blocks))
