"""A whole training run as one rank sees it: batches in, a model's contents out."""

from collections.abc import Iterable, Iterator, Mapping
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
from sparkfcm.models.manifest import write_manifest
from sparkfcm.models.model import Model, save_model
from sparkfcm.models.recipe import ENTITIES, Recipe
from sparkfcm.training.distributed.collective import Arrays, Collective, Rank
from sparkfcm.training.examples.counts import ExampleCounts
from sparkfcm.training.examples.encoding import Encoder, KeyReader, Vocabulary
from sparkfcm.training.examples.entities import EntityData
from sparkfcm.training.examples.relations import relation_examples, within_reach
from sparkfcm.training.examples.shard import Shard, Spool, join_on_disk, regrouped
from sparkfcm.training.examples.split import choose_split
from sparkfcm.training.sgd.learner import Learner
from sparkfcm.training.sgd.schedule import Schedule, pack_json, unpack_json
from sparkfcm.vectors.table import Vectors, read_vectors

_PAIR_COLUMNS = ("doc_id", "sentence_index", "sentence_key", "labels", "first", "second")
_FACTS, _LABEL_WORDS = "facts", "label_words"
_BLOCK = 8_192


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
        facts = {
            "classes": list(zip(classes.names, classes.reversed, strict=True)),
            "mention_types": counts.mention_types(),
            _LABEL_WORDS: counts.label_words(),
            **schedule.facts(),
        }
        if spans:
            arrays, facts = arrays | spans.arrays(), facts | spans.facts()
            if split.refit:
                arrays |= {BEFORE_REFIT + name: array for name, array in schedule.best.items()}
        else:
            arrays["lexicon"] = self.lexicon
            if counts.balance.has_unlisted_negatives:
                facts["labelled_pairs"] = "all"
        return {**arrays, _FACTS: pack_json(facts)}

    def _pairs(
        self, batches: Iterable[pa.RecordBatch], collective: Collective
    ) -> Iterator[pa.RecordBatch]:
        if not self.from_pairs:
            tagger = Tagger(self.entities, before_refit=True) if self.entities else None
            batches = relation_examples(batches, self.recipe, tagger, collective)
        return within_reach(batches, self.recipe)

    def save(self, folder: Path, result: Arrays, provenance: Mapping[str, Any]) -> dict[str, Any]:
        """Write the model to an empty folder, and return its manifest."""
        arrays = {name: array for name, array in result.items() if name != _FACTS}
        facts = {
            **provenance,
            **unpack_json(result[_FACTS]),
            "entity_model": self.entities and self.entities.id,
        }
        label_words = facts.pop(_LABEL_WORDS)
        manifest = save_model(folder, self.recipe, arrays, self.vectors, facts)
        signals = find_signals(Model(manifest, folder.joinpath), label_words)
        return write_manifest(folder, manifest | {"signals": signals})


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
