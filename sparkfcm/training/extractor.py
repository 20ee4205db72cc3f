"""`train extractor`: the fast model's three parts, one after another on the same ranks.

The relation model learns from the labelled mentions. The boundary tagger then learns which spans
to propose, and the entity model to judge them. All hold out the same text, on which the whole is
at last calibrated and scored.
"""

import json
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import pyarrow as pa

from sparkfcm.documents.batch import columns_for
from sparkfcm.extraction.proposals import BoundaryTagger
from sparkfcm.features import mention_types
from sparkfcm.features.gold import LABEL_COLUMNS
from sparkfcm.models.manifest import ExtractorManifest, RelationManifest
from sparkfcm.models.model import BOUNDARIES, TOKENIZER, EndToEndModel, prefixed
from sparkfcm.models.recipe import make_recipe
from sparkfcm.primitives.array_file import text_array
from sparkfcm.segmentation.rules import TokenizerRules
from sparkfcm.settings import ENTITIES, RELATIONS
from sparkfcm.training.distributed.collective import Rank
from sparkfcm.training.end_to_end import calibrate_and_score
from sparkfcm.training.examples.boundaries import boundary_examples
from sparkfcm.training.examples.documents import LabelledDocuments
from sparkfcm.training.examples.entities import EntityData
from sparkfcm.training.examples.relations import labelled_pairs, within_reach
from sparkfcm.training.examples.split import HeldOutText, marked
from sparkfcm.training.examples.window import choose_window
from sparkfcm.training.fact_threshold import with_fact_threshold
from sparkfcm.training.task import Task, Trained
from sparkfcm.vectors.table import read_vectors

_PARTS: dict[str, dict[str, Any]] = {
    RELATIONS: {"kind": RELATIONS, "features": "fast"},
    BOUNDARIES: {"kind": ENTITIES, "features": BOUNDARIES, "factors": 0},
    ENTITIES: {"kind": ENTITIES, "features": "fast", "factors": 2},
}
# A bag's weight moves between its pairs from epoch to epoch, so smaller steps learn more steadily.
_FROM_FACTS = {
    "from_facts": True,
    "rate": 0.025,
    "embedding_rate": 0.12,
    "tuning_rate": 0.02,
    "averaging": 0.7,
}


class FastModel(NamedTuple):
    model: EndToEndModel
    before_refit: EndToEndModel  # which has not seen `held_out`
    held_out: HeldOutText

    @property
    def relations(self) -> RelationManifest:
        assert self.model.manifest.relations is not None
        return self.model.manifest.relations


@dataclass(frozen=True)
class ExtractorTask(Task):
    """Its recipe holds the settings that the parts share."""

    tokenizer: TokenizerRules

    @property
    def columns(self) -> list[str]:
        return [*columns_for((), offsets=True), *LABEL_COLUMNS, "facts"]

    def run(self, batches: Iterable[pa.RecordBatch], rank: Rank) -> EndToEndModel:
        documents = LabelledDocuments(batches, read_vectors(self.vectors), rank)
        return self.fit_fast_model(documents, rank).model

    def fit_fast_model(
        self, documents: LabelledDocuments, rank: Rank, within: HeldOutText | None = None
    ) -> FastModel:
        """`within` is the text to hold out, if that is settled."""
        relations = None
        if documents.has_relations or documents.has_facts:
            relations = self._train_relations(documents, rank, within)
        held_out = relations.held_out if relations else None

        task = self._part(BOUNDARIES)
        examples = boundary_examples(documents.for_mentions(held_out), task.recipe)
        boundaries = task.fit(examples, rank.for_part(BOUNDARIES), held_out)

        task, own_rank = self._part(ENTITIES), rank.for_part(ENTITIES)
        tagger = BoundaryTagger(boundaries.model())
        batches_of_mentions = partial(documents.for_mentions, boundaries.held_out)
        spans = EntityData(batches_of_mentions, task.recipe, rank.collective, tagger.costs)
        entities = task.fit_entities(spans, own_rank, boundaries.held_out)

        before, after = (self._join(boundaries, entities, relations, b) for b in (True, False))
        trial = before, documents, entities.held_out, rank.collective
        scores, joint, threshold = calibrate_and_score(*trial)
        if relations and joint:
            calibration = relations.manifest.calibration.replace(threshold=threshold)
            before = before.replace_relations(joint=joint, calibration=calibration)
            after = after.replace_relations(joint=joint, calibration=calibration)
        manifest = after.manifest.replace(held_out=scores)
        if documents.has_facts:
            manifest = with_fact_threshold(manifest, *trial)
        model = EndToEndModel(manifest, after.arrays, self.vectors)
        return FastModel(model, before, entities.held_out)

    def _train_relations(
        self, documents: LabelledDocuments, rank: Rank, within: HeldOutText | None
    ) -> Trained:
        types = mention_types.GIVEN if documents.has_types else mention_types.NONE
        shared = self.recipe.model_dump(include={"symmetric", "max_between"})
        if (window := self.recipe.window) is None:
            window = choose_window(documents.for_relations(), rank.collective)
        shared |= {} if documents.has_relations else _FROM_FACTS
        task = self._part(RELATIONS, types=types, window=window, **shared)
        examples = (
            marked(pairs, is_dev)
            for docs, is_dev in documents.for_relations()
            for pairs in labelled_pairs(docs, docs.given_mentions, task.recipe)
        )
        return task.fit_relations(
            within_reach(examples, task.recipe), rank.for_part(RELATIONS), within
        )

    def _part(self, name: str, **settings: Any) -> Task:
        shared = self.recipe.model_dump(include={"seed", "epochs", "patience", "refit"})
        recipe = make_recipe(**_PARTS[name], **shared, **settings).choose_templates(())
        return replace(self, recipe=recipe)

    def _join(
        self, boundaries: Trained, entities: Trained, relations: Trained | None, before_refit: bool
    ) -> EndToEndModel:
        """Nest the parts' manifests, and give their arrays prefixes."""
        tagger, detector = boundaries.model(before_refit), entities.model(before_refit)
        arrays = prefixed(ENTITIES, {**detector.arrays, **prefixed(BOUNDARIES, tagger.arrays)})
        arrays[TOKENIZER] = text_array(json.dumps(vars(self.tokenizer)))
        parts: dict[str, Any] = {
            ENTITIES: detector.manifest.replace(part=ENTITIES, boundaries=tagger.manifest)
        }
        if relations:
            scorer = relations.model(before_refit)
            arrays |= prefixed(RELATIONS, scorer.arrays)
            # A class that was never an argument is no foreign type.
            types = dict.fromkeys(detector.classes.labels, 0) | scorer.manifest.mention_types
            parts[RELATIONS] = scorer.manifest.replace(part=RELATIONS, mention_types=types)
        return EndToEndModel(ExtractorManifest(recipe=self.recipe, **parts), arrays, self.vectors)
