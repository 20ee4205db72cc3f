"""The one pipeline: documents, mentions, pairs, scores, decisions. It needs no engine.

Rows, explanations and `evaluate`'s scores are all made from what `Extractor.predict` returns.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import LAYERS, DocumentBatch, Mentions, columns_for
from sparkfcm.documents.schema import MAX_MENTIONS_PER_SENTENCE
from sparkfcm.documents.validation import sift
from sparkfcm.extraction import compatibility
from sparkfcm.extraction.identity.resolution import identify
from sparkfcm.extraction.joint import LEAST_DOUBTFUL, with_joint
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.extraction.mentions import Entities, gather_mentions, rename_types
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.extraction.relation_scorer import PairScorer, RelationScorer
from sparkfcm.extraction.relations import PairPredictions, RelationPredictor
from sparkfcm.extraction.rereading import Rereader
from sparkfcm.extraction.rows import entity_rows, rejected_rows, relation_rows
from sparkfcm.extraction.screen import FAINTEST_MENTION
from sparkfcm.features import mention_types
from sparkfcm.features.examples import pairable
from sparkfcm.models.model import EntityModel, RelationModel
from sparkfcm.tally import Tally

TableRows = tuple[str, pa.RecordBatch]


@dataclass
class Predictions:
    """What the models make of a batch of documents."""

    docs: DocumentBatch  # the sound documents
    crowded: np.ndarray  # for each of those, whether it is rejected for its many mentions
    rejected: list[tuple[pa.RecordBatch, str]]  # with the reason
    candidates: Entities
    doubtful: np.ndarray  # for each of those, whether it is a mention only if a row has it
    arguments: Mentions  # those that form pairs, with the types that the relation model expects
    relations: Iterator[PairPredictions]  # scored as it is read, a bounded block at a time

    def __post_init__(self) -> None:
        self._in_rows = np.zeros(len(self.arguments), np.bool_)
        self.relations = map(self._note_arguments, self.relations)

    def entities(self) -> Entities:
        """The mentions to write. If any is doubtful, this uses up `relations`: read that first."""
        if not self.doubtful.any():
            return self.candidates
        deque(self.relations, maxlen=0)
        in_rows = self.arguments.spans.keys()[self._in_rows]
        kept = ~self.doubtful | np.isin(self.candidates.mentions.spans.keys(), in_rows)
        return self.candidates.take(np.flatnonzero(kept))

    def _note_arguments(self, block: PairPredictions) -> PairPredictions:
        for mentions in (block.pairs.first_mention, block.pairs.second_mention):
            self._in_rows[mentions[block.chosen]] = True
        return block


class Setup(NamedTuple):
    """All that decides the rows of some documents."""

    relations: RelationModel | None
    entities: EntityModel | None
    options: ExtractOptions = ExtractOptions()

    @property
    def finds_mentions(self) -> bool:
        return self.entities is not None or self.options.mentions_from_ner

    @property
    def layers(self) -> frozenset[str]:
        layers = frozenset({"ner", "heads", "pos"} if self.options.mentions_from_ner else ())
        if self.options.max_dependency_distance is not None:
            layers |= {"heads"}
        return layers.union(*(m.recipe.layers for m in (self.relations, self.entities) if m))

    @property
    def columns(self) -> list[str]:
        """The columns of the documents table that `Extractor.extract` reads."""
        own = columns_for(self.layers, offsets=self.finds_mentions)
        return [*own, "source", "metadata", "parse_scheme"]

    @property
    def annotation(self) -> dict[str, Any]:
        """The changes to `IngestOptions` that give raw text what the models read, and no more."""
        models = [model for model in (self.relations, self.entities) if model]
        changes: dict[str, Any] = {} if "ner" in self.layers else {"ner": False}
        if rules := next((m.tokenizer_rules for m in models if m.tokenizer_rules), None):
            changes["rules"] = rules
        # A model that was trained on parsed text needs the parse to choose its mentions' heads.
        needs_heads = any(m.manifest.parse_schemes and not m.tokenizer_rules for m in models)
        if self.layers.isdisjoint(LAYERS) and not needs_heads:
            changes["parse"] = False
        return changes


class Extractor:
    """Make one per thread, and keep it: making one indexes the models."""

    def __init__(self, setup: Setup) -> None:
        compatibility.check_models(*setup)
        relations, entities, self.options = setup
        self.relation_model, self.entity_model = relations, entities
        self.layers, self.finds_mentions = setup.layers, setup.finds_mentions
        self.known_types = compatibility.known_types(relations)
        self.detector = MentionDetector(entities) if entities else None
        self._sure = entities.calibration.threshold if entities else 0.0
        pairs_doubtful = relations is not None and relations.manifest.joint is not None
        self._floor = min(self._sure, LEAST_DOUBTFUL) if pairs_doubtful else self._sure
        self.predictor: RelationPredictor | None = None
        self._scorers = [self.detector.scorer] if self.detector else []
        self._rereader: Rereader | None = None
        if relations:
            scorer = RelationScorer(relations)
            pair_scorer: PairScorer = with_joint(scorer, relations.manifest.joint)
            if self.options.accurate:
                self._rereader = Rereader(relations, scorer, self.options)
                teacher = self._rereader.manifest
                pair_scorer = with_joint(self._rereader, teacher.joint)
                self._sure, self._floor = teacher.mentions.threshold, FAINTEST_MENTION
            self.predictor = RelationPredictor(relations, pair_scorer, self.options)
            self._scorers.insert(0, scorer.scorer)

    def predict(
        self,
        documents: pa.RecordBatch,
        tally: Tally,
        *,
        partial: bool = False,
        rows_only: bool = False,
    ) -> Predictions:
        """Run the pipeline, and add to `tally` what it read. Raise on a mismatch.

        The share of unseen types is judged on all that `tally` holds so far. With `partial`, the
        caller will add up several parts and give their tally to `compatibility.check_types`.
        With `rows_only`, it wants no scores of the pairs that give no row.
        """
        self.check(documents)
        docs, rejected = sift(documents, self.layers)
        docs, from_ner = self.as_read(docs), self.options.mentions_from_ner
        entities = gather_mentions(docs, self.detector, from_ner=from_ner, floor=self._floor)
        if self._rereader:
            entities = self._rereader.reread(docs, entities, pairable(self._typed(entities)), tally)
        crowded, accepted = crowded_documents(docs, entities.mentions), docs
        if crowded.any():
            reason = f"more than {MAX_MENTIONS_PER_SENTENCE:,} mentions were found in a sentence"
            rejected.append((docs.batch.filter(crowded), reason))
            accepted = DocumentBatch(docs.batch.filter(~crowded), self.layers)
            kept = np.flatnonzero(~crowded[docs.document_of(entities.mentions)])
            entities = entities.take(kept)
        doubtful = entities.mentions.confidence < self._sure
        typed = self._typed(entities)
        identities = identify(docs, typed, self.options.aliases, doubtful)
        entities = entities._replace(mentions=replace(entities.mentions, identities=identities))
        arguments = pairable(replace(typed, identities=identities))
        tally.counts.update(self._count_words(accepted))
        tally.add(compatibility.count_types(arguments.types, self.known_types))
        if not partial:
            compatibility.check_types(tally, self.known_types)
        relations: Iterator[PairPredictions] = iter(())
        if self.predictor:
            relations = self.predictor.predict(docs, arguments, rows_only=rows_only)
        return Predictions(docs, crowded, rejected, entities, doubtful, arguments, relations)

    def extract(
        self, documents: pa.RecordBatch, tally: Tally, *, partial: bool = False
    ) -> Iterator[TableRows]:
        """Yield the predictions as (table, rows)."""
        predictions = self.predict(documents, tally, partial=partial, rows_only=True)
        docs, arguments = predictions.docs, predictions.arguments
        for faulty, reason in predictions.rejected:
            yield "rejected", rejected_rows(faulty, reason)
        if self.relation_model:
            for block in predictions.relations:
                tally.counts.update(pairs=len(block.pairs.first_mention), ruled_out=block.ruled_out)
                yield "relations", relation_rows(docs, arguments, block, self.relation_model)
        yield "entities", entity_rows(docs, predictions.entities(), self.entity_model)

    def as_read(self, docs: DocumentBatch) -> DocumentBatch:
        """The batch as these models read it."""
        return self._scorers[0].model.read(docs) if self._scorers else docs

    def check(self, documents: pa.RecordBatch) -> None:
        """Raise if the models do not suit these documents."""
        models, options = [scorer.model for scorer in self._scorers], self.options
        compatibility.check_annotation(documents, models, self.layers, options)
        compatibility.check_pairs(
            documents, self.relation_model, options, finding=self.finds_mentions
        )

    def _typed(self, entities: Entities) -> Mentions:
        """With the types that the relation model expects."""
        types = entities.mentions.types
        if self.relation_model and self.relation_model.recipe.types == mention_types.ENTITIES:
            types = entities.classes
        return replace(entities.mentions, types=rename_types(types, self.options))

    def _count_words(self, docs: DocumentBatch) -> dict[str, int]:
        tokens = docs.tokens
        counts = {"documents": len(docs), "sentences": len(docs.sentences.values)}
        if with_vectors := [s for s in self._scorers if s.model.recipe.needs_vectors]:
            counts["no_vector"] = with_vectors[0].count_unknown(tokens)
        return counts | {"words": len(tokens.word)}


def crowded_documents(docs: DocumentBatch, mentions: Mentions) -> np.ndarray:
    """Mark the documents that have a sentence with too many of these mentions."""
    crowded = np.flatnonzero(np.bincount(mentions.sentence) > MAX_MENTIONS_PER_SENTENCE)
    return np.bincount(docs.sentences.document[crowded], minlength=len(docs)) > 0
