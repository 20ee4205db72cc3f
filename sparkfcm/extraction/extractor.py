"""Documents in, rows out: the whole of extraction, with no engine."""

from collections import Counter
from collections.abc import Generator, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import Corpus, Mentions, columns_for
from sparkfcm.documents.schema import MAX_MENTIONS_PER_SENTENCE
from sparkfcm.documents.validation import sift
from sparkfcm.extraction import guards
from sparkfcm.extraction.controls import Controls
from sparkfcm.extraction.linker import Linker
from sparkfcm.extraction.mentions import Entities, gather_mentions
from sparkfcm.extraction.rows import entity_rows, rejected_rows, relation_rows
from sparkfcm.extraction.selection import Selector
from sparkfcm.extraction.tagger import Tagger
from sparkfcm.features import mention_types
from sparkfcm.features.examples import pairable
from sparkfcm.models.model import Model

TableRows = tuple[str, pa.RecordBatch]


class Extractor:
    """Make one per thread, and keep it: making one indexes the models."""

    def __init__(
        self, relations: Model | None, entities: Model | None, controls: Controls | None = None
    ) -> None:
        self.controls = controls or Controls()
        guards.check_models(relations, entities, self.controls)
        self.linker = Linker(relations) if relations else None
        self.tagger = Tagger(entities) if entities else None
        self.layers = layers_needed(relations, entities, self.controls)
        self._models = [model for model in (relations, entities) if model]
        self._known_types = guards.known_types(relations)

    def extract(
        self, documents: pa.RecordBatch, counts: Counter[str], *, partial: bool = False
    ) -> Iterator[TableRows]:
        """Yield (table, rows), and add to `counts` what was read. Raise on a mismatch.

        The share of unseen types is judged on all that `counts` holds so far. With `partial`, the
        caller will add up several parts and give their counts to `guards.check_types` instead.
        """
        linker, tagger, controls = self.linker, self.tagger, self.controls
        guards.check_annotation(documents, self._models, self.layers, controls)
        finding = tagger is not None or controls.mentions_from_ner
        guards.check_pairs(documents, linker.model if linker else None, controls, finding=finding)
        corpus, entities = yield from self._accept(documents)
        arguments = self.arguments(entities)
        counts.update(self._count_words(corpus))
        counts.update(guards.count_types(arguments.types, self._known_types))
        if not partial:
            guards.check_types(counts, self._known_types)
        yield "entities", entity_rows(corpus, entities, tagger.model if tagger else None)
        if linker:
            selector = Selector(linker.model, controls)
            for pairs, scored in linker.score(corpus, arguments):
                counts["pairs"] += len(pairs.first_mention)
                chosen = selector.choose(arguments, pairs, scored.guesses, counts)
                rows = relation_rows(corpus, arguments, pairs, scored, chosen, linker.model)
                yield "relations", rows

    def arguments(self, entities: Entities) -> Mentions:
        """The mentions that form pairs, with the types that the relation model expects."""
        types = entities.mentions.types
        if self.linker and self.linker.model.recipe.types == mention_types.ENTITIES:
            types = entities.classes
        return pairable(replace(entities.mentions, types=self.controls.rename(types)))

    def _accept(
        self, documents: pa.RecordBatch
    ) -> Generator[TableRows, None, tuple[Corpus, Entities]]:
        """Yield the rejections, and return the other documents with their mentions."""
        corpus, rejected = sift(documents, self.layers)
        for faulty, reason in rejected:
            yield "rejected", rejected_rows(faulty, reason)
        entities = gather_mentions(corpus, self.tagger, from_ner=self.controls.mentions_from_ner)
        crowded = np.bincount(entities.mentions.sentence) > MAX_MENTIONS_PER_SENTENCE
        if not crowded.any():
            return corpus, entities
        unusable = np.isin(range(len(corpus)), corpus.sentences.document[np.flatnonzero(crowded)])
        reason = f"more than {MAX_MENTIONS_PER_SENTENCE:,} mentions were found in a sentence"
        yield "rejected", rejected_rows(corpus.batch.filter(unusable), reason)
        return (yield from self._accept(corpus.batch.filter(~unusable)))

    def _count_words(self, corpus: Corpus) -> dict[str, int]:
        tokens = corpus.tokens
        counts = {"documents": len(corpus), "sentences": len(corpus.sentences.values)}
        parts = (part for part in (self.linker, self.tagger) if part)
        if with_vectors := [part.scorer for part in parts if part.model.recipe.needs_vectors]:
            counts["no_vector"] = with_vectors[0].count_unknown(tokens)
        return counts | {"words": len(tokens.word)}


def layers_needed(
    relations: Model | None, entities: Model | None, controls: Controls
) -> frozenset[str]:
    layers = frozenset({"ner", "heads"} if controls.mentions_from_ner else ())
    if controls.max_dependency_distance is not None:
        layers |= {"heads"}
    return layers.union(*(model.recipe.layers for model in (relations, entities) if model))


def columns_needed(
    relations: Model | None, entities: Model | None, controls: Controls
) -> list[str]:
    """The columns of the documents table that `Extractor.extract` reads."""
    makes_mentions = entities is not None or controls.mentions_from_ner
    layers = layers_needed(relations, entities, controls)
    return [*columns_for(layers, offsets=makes_mentions), "source", "metadata", "parse_scheme"]
