"""What can be asked about some sentences once the encoder has read them."""

import numpy as np
from scipy.special import softmax

from sparkfcm.documents.batch import DocumentBatch, Mentions, Spans
from sparkfcm.features.gold import entity_labels
from sparkfcm.models.labels import NOTHING, Classes
from sparkfcm.models.manifest import Calibration
from sparkfcm.models.transformer.heads import Heads, spans_between
from sparkfcm.models.transformer.pieces import tokens_of

MIN_BOUNDARY_LOG_ODDS = -6.0
_AT_ONCE = 8_192


class Reading:
    """Spans count the corpus's tokens, and must lie in `sentences`. Scores are not calibrated."""

    def __init__(
        self,
        corpus: DocumentBatch,
        sentences: np.ndarray,
        heads: Heads,
        types: Classes,
        max_width: int,
    ) -> None:
        self.corpus, self.sentences = corpus, sentences
        self._heads, self._types, self._max_width = heads, types, max_width
        self._tokens, self._bounds = tokens_of(corpus, sentences)

    def own(self, mentions: Mentions) -> Mentions:
        """Those that lie in these sentences."""
        return mentions.take(np.flatnonzero(np.isin(mentions.sentence, self.sentences)))

    def candidates(self) -> Spans:
        """The spans from a word that may start a mention to one that may end it, in text order."""
        likely = (self._heads.boundaries() > MIN_BOUNDARY_LOG_ODDS) & (len(self._types) > 1)
        starts, ends = np.flatnonzero(likely[:, 0]), np.flatnonzero(likely[:, 1]) + 1
        start, end = spans_between(starts, ends, self._bounds, self._max_width)
        last = self._tokens[end - 1]
        return self.corpus.spans(self._tokens[start], last + 1, last)

    def span_scores(self, spans: Spans) -> np.ndarray:
        """(spans, types)"""
        start, end = self._rows(spans)
        return np.concatenate([self._heads.spans(start[p], end[p]) for p in _parts(len(start))])

    def pair_scores(self, mentions: Mentions, first: np.ndarray, second: np.ndarray) -> np.ndarray:
        """(pairs, relations). The model's own guess stands in for a null or unknown type."""
        scores = []
        for part in _parts(len(first)):
            used, places = np.unique([first[part], second[part]], return_inverse=True)
            some = mentions.take(used)
            types = self._type_shares(some)
            scores.append(self._heads.pairs(*self._rows(some.spans), types, *places.reshape(2, -1)))
        return np.concatenate(scores)

    def _type_shares(self, mentions: Mentions) -> np.ndarray:
        if len(self._types) == 1:
            return np.zeros((len(mentions), 0), np.float32)
        shares = softmax(self.span_scores(mentions.spans)[:, 1:], axis=1)
        given = self._types.number(entity_labels(mentions))
        shares[given > NOTHING] = given[given > NOTHING, None] == np.arange(1, len(self._types))
        return shares

    def _rows(self, spans: Spans) -> tuple[np.ndarray, np.ndarray]:
        start = np.searchsorted(self._tokens, spans.start)
        return start, start + (spans.end - spans.start)


def distributions(scores: np.ndarray, calibration: Calibration) -> np.ndarray:
    """Each candidate's calibrated probability of each class."""
    exponents = calibration.inverse_temperature * scores
    exponents[:, NOTHING] += calibration.bias
    return softmax(exponents, axis=1)


def _parts(count: int) -> list[slice]:
    return [slice(start, start + _AT_ONCE) for start in range(0, max(count, 1), _AT_ONCE)]
