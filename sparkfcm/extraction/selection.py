"""The user's say in which scored pairs become rows: thresholds, distances and types."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import Mentions
from sparkfcm.extraction.options import ANY_TYPE, ExtractOptions
from sparkfcm.features.pairs import Pairs
from sparkfcm.models.model import RelationModel
from sparkfcm.models.probabilities import TopLabels
from sparkfcm.primitives.lists import integers


class Selector:
    def __init__(self, model: RelationModel, options: ExtractOptions) -> None:
        self._options = options
        overall, own = options.threshold(model.manifest), dict(options.label_probabilities)
        self._thresholds = np.array([own.get(name or "", overall) for name in model.classes.names])
        self.lowest_threshold = float(self._thresholds.min())
        self._types = sorted({name for _, *types in options.allowed_types for name in types})
        self._allowed = self._tabulate_allowed(model)

    def likely(self, top: TopLabels) -> np.ndarray:
        """Number the pairs whose best label reaches its threshold."""
        chosen = np.flatnonzero(top.probability >= self.lowest_threshold)
        if self._options.label_probabilities:
            chosen = chosen[top.probability[chosen] >= self._thresholds[top.label[chosen]]]
        return chosen

    def permitted(
        self, mentions: Mentions, pairs: Pairs, top: TopLabels, chosen: np.ndarray
    ) -> np.ndarray:
        """Keep the chosen pairs that obey the limits on distance and on types."""
        options = self._options
        if options.max_token_distance is not None:
            between = pairs.second.start[chosen] - pairs.first.end[chosen]
            chosen = chosen[between <= options.max_token_distance]
        if options.max_dependency_distance is not None:
            arcs = pairs.paths.offsets[chosen + 1] - pairs.paths.offsets[chosen] - 1
            chosen = chosen[arcs <= options.max_dependency_distance]
        if options.allowed_types:
            first, second = (
                self._number(mentions.types.take(side[chosen]))
                for side in (pairs.first_mention, pairs.second_mention)
            )
            chosen = chosen[self._allowed[top.label[chosen], first, second]]
        return chosen

    def _number(self, types: pa.Array) -> np.ndarray:
        """Types that no rule names share the last number."""
        return integers(pc.index_in(types, pa.array(self._types)), null=len(self._types))

    def _tabulate_allowed(self, model: RelationModel) -> np.ndarray:
        """Shape (classes, types of the first mention, types of the second)."""
        classes, size = model.classes, len(self._types) + 1
        allowed = np.ones((len(classes), size, size), np.bool_)
        for number, name in enumerate(classes.names):
            rules = [types for relation, *types in self._options.allowed_types if relation == name]
            table = np.full((size, size), not rules)
            for types in rules:
                cells = (slice(None) if t == ANY_TYPE else self._types.index(t) for t in types)
                table[tuple(cells)] = True
            if name in classes.symmetric:
                table = table | table.T
            allowed[number] = table.T if classes.reversed[number] else table
        return allowed
