"""A training run: what a user asks for (`Request`), and what each rank then does (`Task`)."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import columns_for
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.evaluation.signals import find_signals
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.features import mention_types
from sparkfcm.features.gold import LABEL_COLUMNS
from sparkfcm.features.mention_types import MentionTypes
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.labels import Classes
from sparkfcm.models.manifest import EntityManifest, RelationManifest, SpanLimits
from sparkfcm.models.model import BEFORE_REFIT, EntityModel, Model, RelationModel
from sparkfcm.models.recipe import Recipe, label_column, make_recipe
from sparkfcm.settings import ENTITIES, RELATIONS, TrainingOptions
from sparkfcm.training.distributed.collective import Collective, Rank
from sparkfcm.training.examples.counts import ExampleCounts
from sparkfcm.training.examples.encoding import Encoder, KeyReader, Vocabulary
from sparkfcm.training.examples.entities import EntityData
from sparkfcm.training.examples.relations import relation_examples, within_reach
from sparkfcm.training.examples.shard import Shard, Spool, join_on_disk, regrouped
from sparkfcm.training.examples.split import choose_split
from sparkfcm.training.examples.stats import CorpusStats
from sparkfcm.training.sgd.learner import Learner
from sparkfcm.training.sgd.schedule import Schedule
from sparkfcm.vectors.sources import load_vectors
from sparkfcm.vectors.table import Vectors, read_vectors

_PAIR_COLUMNS = ("doc_id", "sentence_index", "sentence_key", "labels", "first", "second")
_BLOCK = 8_192


@dataclass(frozen=True)
class Request:
    """A recipe whose templates are still to be chosen, and the resources that it names."""

    recipe: Recipe
    vectors: str = DEFAULT_PIPELINE
    lexicon: str | None = None  # a path, for WordNet or Brown types
    entities: EntityModel | None = None

    @classmethod
    def of(cls, options: TrainingOptions, entities: EntityModel | None = None) -> Self:
        given = options.model_dump(include=set(Recipe.model_fields), exclude_unset=True)
        return cls(make_recipe(**given), options.vectors, options.lexicon, entities)

    def __post_init__(self) -> None:
        types = self.recipe.types
        if (types in (mention_types.WORDNET, mention_types.BROWN)) != (self.lexicon is not None):
            raise UsageError(
                "--types wordnet and --types brown go with --lexicon PATH, and only they do"
            )
        if types == mention_types.ENTITIES and self.entities is None:
            raise UsageError("--types entities needs --entities MODEL")

    def plan(
        self, stats: CorpusStats, *, from_pairs: bool = False, has_dev: bool = False
    ) -> "Task":
        if not stats.documents:
            key = label_column(self.recipe.kind)
            raise SparkfcmError(f"there are no labels to train on: no document has `{key}`")
        recipe = self.recipe.choose_templates(stats.layers)
        vectors = load_vectors(self.vectors) if recipe.needs_vectors else None
        lexicon = mention_types.NO_LEXICON
        if self.lexicon is not None:
            lexicon = mention_types.read_lexicon(recipe.types, Path(self.lexicon))
        name = Path(self.vectors).name if vectors else None
        return Task(recipe, stats, vectors, name, lexicon, self.entities, from_pairs, has_dev)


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

    def run(self, batches: Iterable[pa.RecordBatch], rank: Rank) -> Model:
        """Train. Every rank returns the same model, which is not yet saved."""
        recipe, collective, scratch = self.recipe, rank.collective, rank.scratch
        types, vectors = MentionTypes(recipe.types, self.lexicon), read_vectors(self.vectors)
        spans = EntityData(batches, recipe, rank) if recipe.kind == ENTITIES else None
        examples = spans.examples() if spans else self._pairs(batches, collective)
        classes, vocabulary, shard, counts = prepare(examples, recipe, types, vectors, rank)
        counts.balance.check(collective)
        split = choose_split(shard, collective, scratch, refit=recipe.refit)
        if self.has_dev and not split.given:
            raise SparkfcmError(
                "the dev data has no labelled example; label it, or leave --dev out"
            )
        schedule = Schedule(recipe, shard, split, len(classes), rank)
        weights = schedule.run(
            partial(Learner, recipe, classes, vocabulary, vectors, shard, collective, scratch)
        )

        arrays = {**weights, **vocabulary._asdict(), "sentences": counts.sentences()}
        fields = self._manifest_fields(classes, counts, schedule)
        model: Model
        if spans:
            if split.refit:
                arrays |= {BEFORE_REFIT + name: array for name, array in schedule.best.items()}
            limits = SpanLimits(budget=spans.finder.budget, nests=spans.finder.nests)
            manifest = EntityManifest(**fields, finder=limits, listed_candidates=spans.listed)
            model = EntityModel(manifest, arrays | spans.arrays(), self.vectors)
        else:
            arrays["lexicon"] = self.lexicon
            model = RelationModel(RelationManifest(**fields), arrays, self.vectors)
        model.manifest = model.manifest.replace(signals=find_signals(model, counts.label_words()))
        return model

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
    for batch in spool.keep(regrouped(labelled, _BLOCK)):
        counts.add(batch)
    classes = counts.classes()
    vocabulary = counts.vocabulary(len(classes), vectors.codes.shape[1])
    shard = join_on_disk(map(Encoder(reader, vocabulary, classes).encode, spool), rank.scratch)
    spool.discard()
    return classes, vocabulary, shard, counts
