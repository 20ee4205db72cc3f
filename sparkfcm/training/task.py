"""A whole training run as one rank sees it: batches in, a model out."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import columns_for
from sparkfcm.errors import SparkfcmError
from sparkfcm.evaluation.signals import find_signals
from sparkfcm.extraction.tagger import BEFORE_REFIT, Tagger
from sparkfcm.features.gold import LABEL_COLUMNS
from sparkfcm.features.mention_types import NO_LEXICON, MentionTypes
from sparkfcm.models.labels import Classes
from sparkfcm.models.manifest import EntityManifest, RelationManifest, SpanLimits
from sparkfcm.models.model import EntityModel, Model, RelationModel
from sparkfcm.models.recipe import Recipe
from sparkfcm.settings import ENTITIES, RELATIONS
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
from sparkfcm.vectors.table import Vectors, read_vectors

_PAIR_COLUMNS = ("doc_id", "sentence_index", "sentence_key", "labels", "first", "second")
_BLOCK = 8_192


@dataclass(frozen=True)
class Task:
    """A recipe, and what it draws on beside the data."""

    recipe: Recipe
    stats: CorpusStats
    vectors: Path | None = None
    vectors_name: str | None = None
    lexicon: np.ndarray = field(default_factory=lambda: NO_LEXICON)
    entities: EntityModel | None = None  # whose mentions a relation model should learn from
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
        fields: dict[str, Any] = {
            **self._provenance(counts),
            "classes": list(zip(classes.names, classes.reversed, strict=True)),
            "calibration": schedule.calibration,
            "training": schedule.summary,
        }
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

    def _provenance(self, counts: ExampleCounts) -> dict[str, Any]:
        """What the manifest says about the model's settings and sources."""
        recipe, stats = self.recipe, self.stats
        labels = stats.dependency_labels if "deps" in recipe.layers else {}
        # A mixture of documents counts as "all" if enough was learnt from unlisted pairs.
        all_pairs = stats.labelled_pairs == ["all"] or (
            recipe.kind == RELATIONS and counts.balance.has_unlisted_negatives
        )
        return {
            "recipe": recipe,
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
            tagger = Tagger(self.entities, before_refit=True) if self.entities else None
            batches = relation_examples(batches, self.recipe, tagger, collective)
        return within_reach(batches, self.recipe)


class Prepared(NamedTuple):
    classes: Classes
    vocabulary: Vocabulary
    shard: Shard
    counts: ExampleCounts


def prepare(
    examples: Iterable[pa.RecordBatch],
    recipe: Recipe,
    types: MentionTypes,
    vectors: Vectors,
    rank: Rank,
) -> Prepared:
    """Agree on classes and vocabulary with the other ranks, and encode this rank's examples."""
    reader = KeyReader(recipe.templates, types, vectors)
    counts, spool = ExampleCounts(recipe, reader, rank.collective), Spool(rank.scratch / "examples")
    # Blocks of one size make the result independent of how the input was batched.
    for batch in spool.keep(regrouped(_labelled(examples), _BLOCK)):
        counts.add(batch)
    classes = counts.classes()
    vocabulary = counts.vocabulary(len(classes), vectors.codes.shape[1])
    shard = join_on_disk(map(Encoder(reader, vocabulary, classes).encode, spool), rank.scratch)
    spool.discard()
    return Prepared(classes, vocabulary, shard, counts)


def _labelled(examples: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    for batch in examples:
        yield batch.filter(batch["labels"].is_valid()) if batch["labels"].null_count else batch
