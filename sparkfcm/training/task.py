"""What each rank does to train one set of weights: batches in, a model out."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, columns_for
from sparkfcm.documents.validation import accept
from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.signals import find_signals
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.features.gold import LABEL_COLUMNS
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.models.labels import Classes
from sparkfcm.models.manifest import (
    ClassifierManifest,
    EntityManifest,
    RelationManifest,
)
from sparkfcm.models.model import BEFORE_REFIT, EntityModel, Model, RelationModel, StoredModel
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.lists import runs_by
from sparkfcm.settings import ENTITIES, RELATIONS
from sparkfcm.training.distributed.collective import Collective, Rank
from sparkfcm.training.examples.counts import ExampleCounts
from sparkfcm.training.examples.encoding import Encoder, KeyReader, Vocabulary
from sparkfcm.training.examples.entities import EntityData
from sparkfcm.training.examples.facts import with_fact_keys
from sparkfcm.training.examples.relations import relation_examples, within_reach
from sparkfcm.training.examples.shard import Shard, Spool, join_on_disk, regrouped
from sparkfcm.training.examples.split import DEV, HeldOutText, choose_split
from sparkfcm.training.examples.stats import CorpusStats
from sparkfcm.training.sgd.learner import Learner
from sparkfcm.training.sgd.schedule import Schedule
from sparkfcm.vectors.table import Vectors, read_vectors

_PAIR_COLUMNS = (
    "doc_id",
    "sentence_index",
    "sentence_key",
    "labels",
    "first",
    "second",
    "cue_kind",
)
_BLOCK = 8_192


@dataclass(frozen=True)
class Trained:
    """A set of weights. Every rank ends with the same."""

    kind: type[Model]
    manifest: ClassifierManifest
    arrays: Mapping[str, np.ndarray]
    before_refit: Mapping[str, np.ndarray]  # the weights that had not seen `held_out`, if others
    held_out: HeldOutText
    vectors: Path | None

    def model(self, before_refit: bool = False) -> Model:
        arrays = {**self.arrays, **self.before_refit} if before_refit else self.arrays
        return self.kind(self.manifest, arrays, self.vectors)


@dataclass(frozen=True)
class Task:
    """A recipe, and what it draws on beside the data."""

    recipe: Recipe
    stats: CorpusStats
    vectors: Path | None
    vectors_name: str | None
    lexicon: np.ndarray
    entities: EntityModel | None  # whose mentions a relation model should learn from
    from_pairs: bool  # whether the batches are featurized already
    has_dev: bool
    _: KW_ONLY
    files: Mapping[str, Path] = field(default_factory=dict)  # others that ranks read, by role
    held_out_share: float | None = None  # by default, as suits a refit or none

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

    def run(self, batches: Iterable[pa.RecordBatch], rank: Rank) -> StoredModel:
        """Train. Every rank returns the same model, which is not yet saved."""
        if self.recipe.kind == RELATIONS:
            return self.fit_relations(self._pairs(batches, rank.collective), rank).model()
        spool = Spool(rank.scratch / "documents")
        deque(spool.keep(batches), maxlen=0)

        def read_documents() -> Iterator[tuple[DocumentBatch, bool]]:
            for batch, is_dev in runs_by(spool, DEV):
                yield accept(batch.filter(batch["mentions"].is_valid()), self.recipe.layers), is_dev

        trained = self.fit_entities(EntityData(read_documents, self.recipe, rank.collective), rank)
        earlier = {BEFORE_REFIT + name: array for name, array in trained.before_refit.items()}
        return replace(trained, arrays={**trained.arrays, **earlier}).model()

    def fit_relations(
        self, examples: Iterable[pa.RecordBatch], rank: Rank, within: HeldOutText | None = None
    ) -> Trained:
        trained = self.fit(examples, rank, within)
        manifest = RelationManifest(**dict(trained.manifest))
        arrays = {**trained.arrays, "lexicon": self.lexicon}
        return replace(trained, kind=RelationModel, manifest=manifest, arrays=arrays)

    def fit_entities(
        self, spans: EntityData, rank: Rank, within: HeldOutText | None = None
    ) -> Trained:
        trained = self.fit(spans.examples(), rank, within)
        manifest = EntityManifest(
            **dict(trained.manifest), finder=spans.limits, listed_candidates=spans.listed
        )
        arrays = {**trained.arrays, **spans.arrays}
        return replace(trained, kind=EntityModel, manifest=manifest, arrays=arrays)

    def fit(
        self, examples: Iterable[pa.RecordBatch], rank: Rank, within: HeldOutText | None = None
    ) -> Trained:
        """Learn from examples of any kind. `within` is the text to hold out, if that is settled."""
        recipe, collective, scratch = self.recipe, rank.collective, rank.scratch
        types, vectors = MentionTypes(recipe.types, self.lexicon), read_vectors(self.vectors)
        classes, vocabulary, shard, counts = prepare(examples, recipe, types, vectors, rank)
        counts.balance.check(collective)
        split = choose_split(
            shard, collective, scratch, refit=recipe.refit, within=within, share=self.held_out_share
        )
        if self.has_dev and not split.given:
            raise SparkfcmError(
                "the dev data has no labelled example; label it, or leave --dev out"
            )
        schedule = Schedule(recipe, shard, split, len(classes), rank)
        weights = schedule.run(
            partial(Learner, recipe, classes, vocabulary, vectors, shard, collective, scratch)
        )
        arrays = {**weights, **vocabulary._asdict(), "sentences": counts.sentences()}
        manifest = ClassifierManifest(**self._manifest_fields(classes, counts, schedule))
        signals = find_signals(Model(manifest, arrays, self.vectors), counts.label_words())
        manifest, earlier = manifest.replace(signals=signals), schedule.best if split.refit else {}
        return Trained(Model, manifest, arrays, earlier, split.held_out, self.vectors)

    def _manifest_fields(
        self, classes: Classes, counts: ExampleCounts, schedule: Schedule
    ) -> dict[str, Any]:
        recipe, stats = self.recipe, self.stats
        labels = stats.dependency_labels if "deps" in recipe.layers else {}
        # A mixture of documents counts as "all" if enough was learnt from unlisted pairs.
        all_pairs = stats.labelled_pairs == ["all"] or (
            recipe.kind == RELATIONS and counts.balance.has_unlisted_negatives
        )
        return {
            "recipe": recipe,
            "classes": list(zip(classes.names, classes.reversed, strict=True)),
            "calibration": schedule.calibration,
            "training": schedule.summary,
            "mention_types": counts.mention_types(),
            "vectors": self.vectors_name,
            "layers": sorted(recipe.layers),
            "annotators": sorted(stats.annotators),
            "parse_schemes": sorted(stats.parse_schemes),
            "dependency_labels": dict(sorted(labels.items())),
            "labelled_pairs": "all" if all_pairs else "listed",
            "entity_model": self.entities and self.entities.id,
            **({"assertions": counts.assertions()} if recipe.kind == RELATIONS else {}),
        }

    def _pairs(
        self, batches: Iterable[pa.RecordBatch], collective: Collective
    ) -> Iterator[pa.RecordBatch]:
        if not self.from_pairs:
            detector = MentionDetector(self.entities.before_refit()) if self.entities else None
            batches = relation_examples(batches, self.recipe, detector, collective)
        return within_reach(batches, self.recipe)


def prepare(
    examples: Iterable[pa.RecordBatch],
    recipe: Recipe,
    types: MentionTypes,
    vectors: Vectors,
    rank: Rank,
) -> tuple[Classes, Vocabulary, Shard, ExampleCounts]:
    """Agree on classes and vocabulary with the other ranks, and encode this rank's examples."""
    reader = KeyReader(recipe.templates, types, vectors)
    counts, spool = ExampleCounts(recipe, reader, rank.collective), Spool(rank.scratch / "examples")
    labelled = (b.filter(b["labels"].is_valid()) if b["labels"].null_count else b for b in examples)
    # Blocks of one size make the result independent of how the input was batched.
    for batch in spool.keep(regrouped(map(with_fact_keys, labelled), _BLOCK)):
        counts.add(batch)
    classes = counts.classes()
    vocabulary = counts.vocabulary(len(classes), vectors.codes.shape[1])
    shard = join_on_disk(map(Encoder(reader, vocabulary, classes).encode, spool), rank.scratch)
    spool.discard()
    return classes, vocabulary, shard, counts
