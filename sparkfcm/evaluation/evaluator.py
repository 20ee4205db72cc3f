"""Runs a model on labelled documents and counts how it did, in each setting that applies."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import Corpus, columns_for
from sparkfcm.documents.validation import accept
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.evaluation.counts import NOTE, Counts
from sparkfcm.evaluation.mistakes import Mistake, Trial, find_mistakes, most_confident
from sparkfcm.evaluation.trials import try_entities, try_relations
from sparkfcm.extraction.controls import Controls
from sparkfcm.extraction.extractor import Extractor
from sparkfcm.extraction.linker import Linker
from sparkfcm.extraction.mentions import gather_mentions
from sparkfcm.extraction.tagger import Tagger
from sparkfcm.features import mention_types
from sparkfcm.features.examples import pairable
from sparkfcm.features.gold import LABEL_COLUMNS, typed
from sparkfcm.features.unseen import noun_candidates, without_strings
from sparkfcm.models.model import Model
from sparkfcm.models.recipe import ENTITIES, RELATIONS, label_column

GIVEN, FOUND = "given mentions", "found mentions"
"""The settings: with the gold mentions, and with them hidden."""

SENTENCE_SAMPLE = 100_000
"""A model remembers this many of its training sentences: those with the lowest hashes."""

Setting = tuple[str, Counts, Trial]

_LOWEST_FOUND = 0.01
_SHORTEST_COMPARED = 6


class Evaluator:
    """`model` is of either kind. With a relation model, `entities` adds the end-to-end setting.

    Of `controls`, only `type_map` applies. As it counts, it keeps in `mistakes`, by setting, the
    `keep` most confident wrong outputs and as many misses.
    """

    def __init__(
        self,
        model: Model,
        entities: Model | None = None,
        controls: Controls | None = None,
        *,
        keep: int = 0,
    ) -> None:
        self.model, self._keep = model, keep
        self.mistakes: dict[str, list[Mistake]] = defaultdict(list)
        if model.recipe.kind == ENTITIES and entities is not None:
            raise UsageError("--entities goes with a relation model, and this is an entity model")
        if model.recipe.types == mention_types.ENTITIES and entities is None:
            raise SparkfcmError("this model takes its types from an entity model: pass --entities")
        relations, tagging = (model, entities) if model.recipe.kind == RELATIONS else (None, model)
        self._extractor = Extractor(relations, tagging, controls)

    @property
    def label_column(self) -> str:
        return label_column(self.model.recipe.kind)

    @property
    def columns(self) -> list[str]:
        """The columns of the documents table that `count` reads."""
        extractor = self._extractor
        columns = columns_for(extractor.layers, offsets=extractor.tagger is not None)
        if extractor.linker:
            return [*columns, *LABEL_COLUMNS]
        return [*columns, "domain", "tags"] if self.model.recipe.unseen else [*columns, "domain"]

    def count(self, batches: Iterable[pa.RecordBatch]) -> dict[str, Counts]:
        """Count the outcomes on the labelled documents, by setting."""
        totals: dict[str, Counts] = defaultdict(Counter)
        for batch in batches:
            labelled = batch.filter(batch[self.label_column].is_valid())
            if labelled.num_rows:
                corpus = accept(labelled, self._extractor.layers)
                for setting, counts, trial in self._try(corpus):
                    totals[setting].update(counts + self._count_familiar(corpus))
                    if self._keep:
                        new = find_mistakes(corpus, trial, self.model.classes, self._keep)
                        known = [*self.mistakes[setting], *new]
                        self.mistakes[setting] = most_confident(known, self._keep)
        return totals

    def _try(self, corpus: Corpus) -> Iterator[Setting]:
        if self._extractor.linker:
            return self._try_relations(corpus, self._extractor.linker)
        assert self._extractor.tagger is not None
        return self._try_entities(corpus, self._extractor.tagger)

    def _try_relations(self, corpus: Corpus, linker: Linker) -> Iterator[Setting]:
        extractor, tagger = self._extractor, self._extractor.tagger
        given = extractor.arguments(gather_mentions(corpus, tagger))
        yield GIVEN, *try_relations(corpus, linker, given)
        if tagger:
            found, _ = tagger.find(corpus, np.ones(len(corpus), np.bool_))
            found = pairable(replace(found, types=extractor.controls.rename(found.types)))
            yield FOUND, *try_relations(corpus, linker, found)

    def _try_entities(self, corpus: Corpus, tagger: Tagger) -> Iterator[Setting]:
        model, given = self.model, corpus.given_mentions
        if model.recipe.unseen:
            given = without_strings(corpus, noun_candidates(corpus), model.arrays["seen_strings"])
        given = typed(replace(given, types=self._extractor.controls.rename(given.types)))
        distinct = given.take(np.unique(given.spans.keys(), return_index=True)[1])
        classified = tagger.classify(corpus, distinct.spans)
        yield GIVEN, *try_entities(corpus, tagger, given, distinct, *classified)
        if not model.manifest["listed_candidates"]:
            found, guesses = tagger.find(corpus, np.ones(len(corpus), np.bool_), _LOWEST_FOUND)
            output = 1 - guesses.nothing >= model.calibration.threshold
            yield FOUND, *try_entities(corpus, tagger, given, found, guesses, output)

    def _count_familiar(self, corpus: Corpus) -> Counts:
        """Short sentences recur by chance, so they say nothing about a leak."""
        known, keys = self.model.arrays["sentences"], corpus.sentence_keys
        comparable = np.diff(corpus.sentence_bounds) >= _SHORTEST_COMPARED
        if len(known) == SENTENCE_SAMPLE:
            comparable &= keys <= known[-1]
        notes = {
            "sentences": len(keys),
            "comparable": comparable.sum(),
            "trained on": np.isin(keys[comparable], known).sum(),
        }
        return Counter({(NOTE, name): int(count) for name, count in notes.items()})
