"""The guards of extraction, for labelled documents that a model is about to be scored on."""

from collections import Counter

import pyarrow as pa

from sparkfcm.extraction import guards
from sparkfcm.extraction.controls import Controls
from sparkfcm.features.gold import only_listed_pairs
from sparkfcm.features.mention_types import GIVEN
from sparkfcm.models.model import Model
from sparkfcm.models.recipe import RELATIONS

PROVENANCE = ("parse_scheme", "labelled_pairs")
"""The columns that `Vetter` reads beside those that the models do."""


class Vetter:
    """`model` is of either kind. The `counts` of several vetters add."""

    def __init__(self, model: Model, entities: Model | None, controls: Controls) -> None:
        self.counts: Counter[str] = Counter()
        self._controls = controls
        self._models = [model, entities] if entities else [model]
        self._relations = model if model.recipe.kind == RELATIONS else None
        self._known = frozenset(model.classes.labels)
        if self._relations:
            self._known = guards.known_types(model if model.recipe.types == GIVEN else None)
        guards.check_models(self._relations, entities, controls)

    def admit(self, documents: pa.RecordBatch) -> pa.RecordBatch:
        """Raise on a mismatch, or count the documents' types and return them."""
        controls = self._controls
        layers = {layer for model in self._models for layer in model.recipe.layers}
        guards.check_annotation(documents, self._models, layers, controls)
        unlisted = documents.select(["doc_id", "mentions"]).filter(~only_listed_pairs(documents))
        guards.check_pairs(unlisted, self._relations, controls, finding=False)

        types = controls.rename(documents["mentions"].flatten().field("type"))
        self.counts.update(guards.count_types(types, self._known))
        return documents

    def check_types(self) -> None:
        guards.check_types(self.counts, self._known)
