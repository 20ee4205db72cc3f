"""`--accurate`: the teacher rereads the sentences that pass the screen.

There its mentions and its pairs' probabilities replace the fast model's. The rest of the pipeline
is the same.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from weakref import WeakKeyDictionary

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.documents.schema import MAX_MENTIONS_PER_SENTENCE
from sparkfcm.extraction.joint import with_joint
from sparkfcm.extraction.mentions import Entities, rename_types
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.extraction.relation_scorer import PairScorer, Scores
from sparkfcm.extraction.screen import sentence_scores
from sparkfcm.extraction.transformer import best_labels, find_mentions, score_pairs, score_spans
from sparkfcm.features.examples import pairable
from sparkfcm.features.pairs import Pairs
from sparkfcm.models.labels import NOTHING
from sparkfcm.models.model import RelationModel
from sparkfcm.models.probabilities import TopLabels
from sparkfcm.models.transformer.model import Transformer
from sparkfcm.models.transformer.reading import Reading
from sparkfcm.primitives.hashing import hash_pairs, hash_strings
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.lists import booleans
from sparkfcm.tally import Tally


@dataclass(frozen=True)
class RereadScores:
    """The teacher's probabilities. It cannot tell words' parts, so those are the fast model's."""

    fast: Scores
    probabilities: np.ndarray  # (pairs, classes)
    top: TopLabels

    def margins(self, chosen: np.ndarray) -> np.ndarray:
        logarithms = np.log(np.maximum(self.probabilities[chosen], 1e-12))
        return logarithms - logarithms[:, [NOTHING]]

    def distribution(self, chosen: np.ndarray) -> np.ndarray:
        return self.probabilities[chosen]

    def attributions(
        self, chosen: np.ndarray, labels: np.ndarray, origins: np.ndarray, size: int
    ) -> np.ndarray:
        return self.fast.attributions(chosen, labels, origins, size)


class Rereader:
    """A `PairScorer` for the batches that have been through `reread`.

    The encoder's vectors are too large to keep for a batch, so `reread` scores the pairs at once.
    """

    def __init__(self, model: RelationModel, fast: PairScorer, options: ExtractOptions) -> None:
        assert model.manifest.teacher is not None
        self.manifest, self._model, self._options = model.manifest.teacher, model, options
        self._fast, self._screening = fast, with_joint(fast, model.manifest.joint)
        # For each batch: an index of its pairs' keys, and their probabilities.
        self._pairs = WeakKeyDictionary[DocumentBatch, tuple[np.ndarray, np.ndarray]]()

    @cached_property
    def _teacher(self) -> Transformer:
        return Transformer.load(self.manifest, self._model.files)

    def reread(
        self, docs: DocumentBatch, entities: Entities, arguments: Mentions, tally: Tally
    ) -> Entities:
        """Revise the fast model's `entities`, of which `arguments` form pairs."""
        scores = sentence_scores(docs, arguments, self._model.recipe, self._screening)
        passed = scores >= self.manifest.screen
        tally.counts["reread"] += int(passed.sum())
        confidence, sentence = entities.mentions.confidence, entities.mentions.sentence
        replaced = passed[sentence] & bool(self.manifest.types)  # without types it finds none
        stays = ~replaced & (confidence >= self.manifest.mentions.threshold)
        kept = entities.take(np.flatnonzero(np.isnan(confidence) | stays))

        parts, keys = [kept], [np.zeros(0, np.int64)]
        probabilities = [np.zeros((0, len(self._model.classes)), np.float32)]
        for reading in self._teacher.read(docs, np.flatnonzero(passed)):
            parts.append(self._find(reading))
            mentions = reading.own(self._arguments(_joined([kept, parts[-1]])))
            first, second, own = score_pairs(self._teacher, reading, mentions)
            keys.append(_pair_keys(_mention_keys(mentions), first, second))
            probabilities.append(own @ self._to_fast_classes)
        self._pairs[docs] = build_index(np.concatenate(keys)), np.concatenate(probabilities)
        revised = _joined(parts)
        return revised.take(np.argsort(revised.mentions.sentence, kind="stable"))

    def score(
        self, docs: DocumentBatch, mentions: Mentions, blocks: Iterable[Pairs]
    ) -> Iterator[tuple[Pairs, Scores]]:
        """A pair that was not reread keeps the fast model's probabilities."""
        (index, reread), keys = self._pairs[docs], _mention_keys(mentions)
        for pairs, fast in self._fast.score(docs, mentions, blocks):
            rows = look_up(index, _pair_keys(keys, pairs.first_mention, pairs.second_mention)) - 1
            probabilities = fast.distribution(np.arange(len(rows)))
            probabilities[rows >= 0] = reread[rows[rows >= 0]]
            yield pairs, RereadScores(fast, probabilities, best_labels(probabilities))

    def _find(self, reading: Reading) -> Entities:
        """The teacher's mentions, in the documents that were given none."""
        docs = reading.corpus
        searched = booleans(docs.batch["mentions"].is_null()) & (
            not self._options.mentions_from_ner
        )
        found, top = find_mentions(self._teacher, reading, score_spans(self._teacher, reading))
        untyped = pa.nulls(len(found), pa.string())
        entities = Entities(found, untyped, found.types, pa.array(top.probability))
        return entities.take(np.flatnonzero(searched[docs.document_of(found)]))

    def _arguments(self, entities: Entities) -> Mentions:
        """With their given types alone, and none of a sentence so crowded that it is rejected."""
        types = rename_types(entities.given_types, self._options)
        mentions = pairable(replace(entities.mentions, types=types))
        company = np.bincount(mentions.sentence)[mentions.sentence]
        return mentions.take(np.flatnonzero(company <= MAX_MENTIONS_PER_SENTENCE))

    @cached_property
    def _to_fast_classes(self) -> np.ndarray:
        """(the teacher's classes, the fast model's): 1 where they are the same."""
        own, fast = (
            list(zip(classes.names, classes.reversed, strict=True))
            for classes in (self._teacher.labels.relations, self._model.classes)
        )
        return np.array([[one == other for other in fast] for one in own], np.float32)


def _joined(parts: list[Entities]) -> Entities:
    mentions, *columns = zip(*parts, strict=True)
    return Entities(reduce(Mentions.joined, mentions), *map(pa.concat_arrays, columns))


def _mention_keys(mentions: Mentions) -> np.ndarray:
    """Hashes that stay the same when mentions are left out or numbered anew."""
    return hash_strings(mentions.ids) + mentions.spans.keys()


def _pair_keys(mention_keys: np.ndarray, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return hash_pairs(mention_keys[first], mention_keys[second])
