"""A whole training run as one rank sees it: batches in, a model's contents out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import columns_for
from sparkfcm.evaluation.signals import find_signals
from sparkfcm.extraction.tagger import BEFORE_REFIT, Tagger
from sparkfcm.features.gold import LABEL_COLUMNS
from sparkfcm.features.mention_types import NO_LEXICON, MentionTypes
from sparkfcm.models.manifest import write_manifest
from sparkfcm.models.model import Model, save_model
from sparkfcm.models.recipe import ENTITIES, Recipe
from sparkfcm.training.collective import Arrays, Rank
from sparkfcm.training.entities import EntityData
from sparkfcm.training.relations import relation_examples, within_reach
from sparkfcm.training.schedule import pack_json, unpack_json
from sparkfcm.training.sightings import Spotter
from sparkfcm.training.trainer import train
from sparkfcm.vectors.table import read_vectors

_PAIR_COLUMNS = ("doc_id", "sentence_index", "sentence_key", "labels", "first", "second")
_FACTS, _SIGHTINGS = "facts", "sightings"


@dataclass(frozen=True)
class Task:
    """A recipe, and what it draws on beside the data."""

    recipe: Recipe
    vectors: Path | None = None
    lexicon: np.ndarray = field(default_factory=lambda: NO_LEXICON)
    entities: Model | None = None  # whose mentions a relation model should learn from
    from_pairs: bool = False  # whether the batches are featurized already
    has_dev: bool = False

    @property
    def columns(self) -> list[str]:
        """The columns that `run` reads, beside `split.DEV`."""
        recipe = self.recipe
        if self.from_pairs:
            return [*_PAIR_COLUMNS, *recipe.template_keys]
        if recipe.kind == ENTITIES:
            return columns_for(recipe.layers, offsets=recipe.unseen) + ["tags"] * recipe.unseen
        layers = recipe.layers | (self.entities.recipe.layers if self.entities else set())
        return [*columns_for(layers, offsets=self.entities is not None), *LABEL_COLUMNS]

    def run(self, batches: Iterable[pa.RecordBatch], rank: Rank) -> Arrays:
        """Train. Every rank returns the same arrays, which `save` takes."""
        spotter = Spotter(self.recipe)
        arrays, facts = self._train(batches, rank, spotter)
        facts[_SIGHTINGS] = spotter.over_all_ranks(rank.collective)
        return {**arrays, _FACTS: pack_json(facts)}

    def _train(
        self, batches: Iterable[pa.RecordBatch], rank: Rank, spotter: Spotter
    ) -> tuple[Arrays, dict[str, Any]]:
        recipe = self.recipe
        types, vectors = MentionTypes(recipe.types, self.lexicon), read_vectors(self.vectors)
        if recipe.kind == ENTITIES:
            data = EntityData(batches, recipe, rank)
            examples = spotter.watch(data.examples())
            arrays, facts, earlier = train(
                examples, recipe, types, vectors, rank, has_dev=self.has_dev
            )
            before_refit = {BEFORE_REFIT + name: array for name, array in earlier.items()}
            return arrays | data.arrays() | before_refit, facts | data.facts()
        if not self.from_pairs:
            tagger = Tagger(self.entities, before_refit=True) if self.entities else None
            batches = relation_examples(batches, recipe, tagger, rank.collective)
        examples = spotter.watch(within_reach(batches, recipe))
        arrays, facts, _ = train(examples, recipe, types, vectors, rank, has_dev=self.has_dev)
        return {**arrays, "lexicon": self.lexicon}, facts

    def save(self, folder: Path, result: Arrays, provenance: Mapping[str, Any]) -> dict[str, Any]:
        """Write the model to an empty folder, and return its manifest."""
        arrays = {name: array for name, array in result.items() if name != _FACTS}
        facts = {
            **provenance,
            **unpack_json(result[_FACTS]),
            "entity_model": self.entities and self.entities.id,
        }
        sightings = facts.pop(_SIGHTINGS)
        manifest = save_model(folder, self.recipe, arrays, self.vectors, facts)
        signals = find_signals(Model(manifest, folder.joinpath), sightings)
        return write_manifest(folder, manifest | {"signals": signals})
