"""Documents in, rows out: the whole of extraction, with no engine."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import Corpus, Mentions, columns_for
from sparkfcm.documents.validation import sift
from sparkfcm.extraction.linker import Linker
from sparkfcm.extraction.mentions import Entities, gather_mentions
from sparkfcm.extraction.rows import entity_rows, rejected_rows, relation_rows
from sparkfcm.extraction.tagger import Tagger
from sparkfcm.features import mention_types
from sparkfcm.features.examples import pairable
from sparkfcm.models.model import Model


@dataclass(frozen=True)
class Controls:
    """What a user may change at extraction time."""

    mentions_from_ner: bool = False
    min_probability: float | None = None  # by default, the model's own threshold


class Extractor:
    """Make one per task and keep it: its caches fill as it goes."""

    def __init__(
        self, relations: Model | None, entities: Model | None, controls: Controls | None = None
    ) -> None:
        self.controls = controls or Controls()
        self.linker = Linker(relations) if relations else None
        self.tagger = Tagger(entities) if entities else None
        self.layers = layers_needed(relations, entities, self.controls)

    def extract(
        self, documents: pa.RecordBatch, counts: Counter[str]
    ) -> Iterator[tuple[str, pa.RecordBatch]]:
        """Yield (table, rows), and add to `counts` what was read."""
        corpus, rejected = sift(documents, self.layers)
        for faulty, reason in rejected:
            yield "rejected", rejected_rows(faulty, reason)
        entities = gather_mentions(corpus, self.tagger, from_ner=self.controls.mentions_from_ner)
        counts.update(documents=len(corpus), sentences=len(corpus.sentences.values))
        yield "entities", entity_rows(corpus, entities, self.tagger.model if self.tagger else None)
        if self.linker:
            for rows in self._relations(self.linker, corpus, self.arguments(entities), counts):
                yield "relations", rows

    def arguments(self, entities: Entities) -> Mentions:
        """The mentions that form pairs, with the types that the relation model expects."""
        if self.linker and self.tagger and self.linker.model.recipe.types == mention_types.ENTITIES:
            return pairable(replace(entities.mentions, types=entities.classes))
        return pairable(entities.mentions)

    def _relations(
        self, linker: Linker, corpus: Corpus, mentions: Mentions, counts: Counter[str]
    ) -> Iterator[pa.RecordBatch]:
        model, wanted = linker.model, self.controls.min_probability
        threshold = model.calibration.threshold if wanted is None else wanted
        for pairs, scored in linker.score(corpus, mentions):
            counts["pairs"] += len(pairs.first_mention)
            chosen = np.flatnonzero(scored.guesses.probability >= threshold)
            yield relation_rows(corpus, mentions, pairs, scored, chosen, model)


def layers_needed(
    relations: Model | None, entities: Model | None, controls: Controls
) -> frozenset[str]:
    layers = frozenset({"ner", "heads"} if controls.mentions_from_ner else ())
    return layers.union(*(model.recipe.layers for model in (relations, entities) if model))


def columns_needed(
    relations: Model | None, entities: Model | None, controls: Controls
) -> list[str]:
    """The columns of the documents table that `Extractor.extract` reads."""
    makes_mentions = entities is not None or controls.mentions_from_ner
    layers = layers_needed(relations, entities, controls)
    return [*columns_for(layers, offsets=makes_mentions), "source", "metadata"]
