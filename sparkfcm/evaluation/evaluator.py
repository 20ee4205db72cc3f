"""Runs a model on labelled documents and counts how it did, in each setting that applies."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

import numpy as np
import pyarrow as pa

from sparkfcm.annotation import migration
from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.documents.schema import widened
from sparkfcm.documents.validation import accept
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.evaluation.comparison import compare_entities, compare_relations, without_labels
from sparkfcm.evaluation.counts import NOTE, Counts
from sparkfcm.evaluation.facts import compare_facts
from sparkfcm.evaluation.metrics import LEAK_SHARE, summarize
from sparkfcm.evaluation.mistakes import Comparison, Mistake, find_mistakes, most_confident
from sparkfcm.extraction import compatibility
from sparkfcm.extraction.extractor import Extractor, Setup, crowded_documents
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.extraction.mentions import rename_types
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.extraction.relations import RelationPredictor
from sparkfcm.features.facts import labelled_by_facts
from sparkfcm.features.gold import mention_keys, only_listed_pairs, typed
from sparkfcm.features.unseen import noun_candidates, without_strings
from sparkfcm.models.model import EntityModel, Model, RelationModel, StoredModel, by_kind
from sparkfcm.models.recipe import label_column
from sparkfcm.tally import Tally

logger = logging.getLogger(__name__)

GIVEN, FOUND = "given mentions", "found mentions"
"""The settings: with the gold mentions, and with them hidden."""

SENTENCE_SAMPLE = 100_000
"""A model remembers this many of its training sentences: those with the lowest hashes."""

Setting = tuple[str, Counts, Comparison]

_LOWEST_FOUND = 0.01
_SHORTEST_COMPARED = 6


class Evaluator:
    """Counts the rows that an `Extractor` gives for labelled documents, with their labels hidden.

    `model` is of any kind. With a relation model, `entities` adds the end-to-end setting.
    As it counts, it keeps in `mistakes`, by setting, the `keep` most confident wrong outputs and as
    many misses. The tallies of several evaluators add, for `summarize`.
    """

    columns = (*migration.COLUMNS, "domain", "facts")
    """The columns of the documents table that `count` reads."""

    def __init__(
        self,
        model: StoredModel,
        entities: EntityModel | None = None,
        options: ExtractOptions | None = None,
        *,
        keep: int = 0,
    ) -> None:
        self.kind, (relations, entities) = model.kind, by_kind(model, entities)
        self.model = model = cast(Model, relations or entities)
        self.entities = entities if relations else None
        self.options, self.keep = options or ExtractOptions(), keep
        self.label_column = label_column(model.kind)
        self.label_columns = [self.label_column, *["facts"] * bool(relations)]
        self.mistakes: dict[str, list[Mistake]] = defaultdict(list)
        self.tally = Tally()
        # Only listed pairs count where only those were labelled, so `count` makes that check.
        options = self.options.replace(all_pairs=True)
        setup = Setup(relations, entities, options)
        self._extractor, self.annotation = Extractor(setup), setup.annotation
        self._known_types = relations.known_types if relations else frozenset(model.classes.labels)
        relation_options = options.replace(type_map=(), all_pairs=False, any_parse=False)
        if not relations and relation_options != ExtractOptions():
            raise UsageError(
                "--mentions, --min-probability, --allow and the distance limits go with a relation "
                "model, and this is an entity model"
            )

    def count(self, batches: Iterable[pa.RecordBatch]) -> dict[str, Counts]:
        """Count the outcomes on the labelled documents, by setting."""
        totals: dict[str, Counts] = defaultdict(Counter)
        for labelled in map(migration.upgrade, self._labelled(batches)):
            if not labelled.num_rows:
                continue
            self._extractor.check(labelled)
            docs = self._extractor.as_read(accept(labelled, self._extractor.layers))
            for setting, counts, comparison in self._compare(docs):
                totals[setting].update(counts + self._count_familiar(docs))
                if self.keep:
                    new = find_mistakes(docs, comparison, self.model.classes, self.keep)
                    known = [*self.mistakes[setting], *new]
                    self.mistakes[setting] = most_confident(known, self.keep)
        return totals

    def summarize(
        self, counts: Mapping[str, Counts], batches: Sequence[str] = ()
    ) -> dict[str, Any]:
        """All that `evaluate --json` prints. Raise if the counts cannot be trusted."""
        if not counts:
            keys = "` or `".join(self.label_columns)
            raise SparkfcmError(f"there is nothing to evaluate on: no document has `{keys}`")
        compatibility.check_types(self.tally, self._known_types)
        threshold = self.options.threshold(self.model.manifest)
        scores = {setting: summarize(own, threshold) for setting, own in counts.items()}
        if (share := scores[GIVEN]["trained_on_share"]) > LEAK_SHARE:
            leak = f"The model was trained on {share:.0%} of these sentences"
            logger.warning("%s, so the scores are too hopeful.", leak)
        about: dict[str, Any] = {
            "model_id": self.model.id,
            "kind": self.kind,
            "batches": list(batches),
        }
        if scores[GIVEN]["scored_by_facts"]:
            about["fact_threshold"] = cast(RelationModel, self.model).manifest.fact_threshold
        return {**about, **scores[GIVEN], "end_to_end": scores.get(FOUND)}

    def _labelled(self, batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        """Those that are scored by their facts come apart from the others."""
        for batch in map(widened, batches):
            yield batch.filter(batch[self.label_column].is_valid())
            if "facts" in self.label_columns:
                yield batch.filter(labelled_by_facts(batch))

    def _compare(self, docs: DocumentBatch) -> Iterator[Setting]:
        if self._extractor.predictor:
            return self._compare_relations(docs, self._extractor.predictor)
        assert self._extractor.detector is not None
        return self._compare_entities(docs, self._extractor.detector)

    def _compare_relations(
        self, docs: DocumentBatch, predictor: RelationPredictor
    ) -> Iterator[Setting]:
        extractor, given = self._extractor, docs.batch.drop_columns(["relations", "facts"])
        compare = compare_facts if labelled_by_facts(docs.batch).all() else compare_relations
        unlisted = given.select(["doc_id", "mentions"]).filter(~only_listed_pairs(given))
        compatibility.check_pairs(unlisted, extractor.relation_model, self.options, finding=False)
        predictions = extractor.predict(given, self.tally, partial=True)
        yield GIVEN, *compare(docs, predictions, predictor)
        # `extract` refuses to find mentions for a model of listed pairs.
        may_find = self.model.manifest.labelled_pairs == "all" or self.options.all_pairs
        if extractor.finds_mentions and may_find:
            hidden = without_labels(given, "mentions")
            predictions = extractor.predict(hidden, Tally(), partial=True)
            yield FOUND, *compare(docs, predictions, predictor)

    def _compare_entities(
        self, docs: DocumentBatch, detector: MentionDetector
    ) -> Iterator[Setting]:
        model, given = detector.model, docs.given_mentions
        rename = partial(rename_types, options=self.options)
        self.tally.add(compatibility.count_types(rename(given.types), self._known_types))
        if model.recipe.unseen:
            given = without_strings(docs, noun_candidates(docs), model.arrays["seen_strings"])
        given = typed(replace(given, types=rename(given.types)))
        distinct = given.take(np.unique(mention_keys(docs, given), return_index=True)[1])
        classified = detector.classify(docs, distinct.spans)
        yield GIVEN, *compare_entities(docs, detector, given, distinct, *classified)
        if not model.manifest.listed_candidates:
            # The curves need spans below the threshold too. Those displace none above it.
            floor = min(_LOWEST_FOUND, model.calibration.threshold)
            found, top = detector.find(docs, np.ones(len(docs), np.bool_), floor)
            output = 1 - top.nothing >= model.calibration.threshold
            crowded = crowded_documents(docs, found.take(np.flatnonzero(output)))
            output &= ~crowded[docs.document_of(found)]
            yield FOUND, *compare_entities(docs, detector, given, found, top, output)

    def _count_familiar(self, docs: DocumentBatch) -> Counts:
        """Short sentences recur by chance, so they say nothing about a leak."""
        known, keys = self.model.arrays["sentences"], docs.sentence_keys
        comparable = np.diff(docs.sentence_bounds) >= _SHORTEST_COMPARED
        if len(known) == SENTENCE_SAMPLE:
            comparable &= keys <= known[-1]
        notes = {
            "sentences": len(keys),
            "comparable": comparable.sum(),
            "trained on": np.isin(keys[comparable], known).sum(),
        }
        return Counter({(NOTE, name): int(count) for name, count in notes.items()})
