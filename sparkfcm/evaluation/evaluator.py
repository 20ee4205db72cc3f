"""Runs a model on labelled documents and counts how it did, in each setting that applies."""

from collections import Counter, defaultdict
from collections.abc import Iterable

import numpy as np
import pyarrow as pa

from sparkfcm.documents.corpus import Corpus, Mentions, columns_for
from sparkfcm.documents.validation import accept
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.evaluation.counts import (
    NOTE,
    Candidates,
    Counts,
    Gold,
    count_outcomes,
    distinct_gold,
    judge,
)
from sparkfcm.extraction.extractor import Extractor
from sparkfcm.extraction.linker import Linker
from sparkfcm.extraction.mentions import gather_mentions
from sparkfcm.extraction.tagger import Tagger
from sparkfcm.features.gold import LABEL_COLUMNS, GoldRelations, entity_labels, typed
from sparkfcm.features.unseen import noun_candidates, without_strings
from sparkfcm.models.model import Model
from sparkfcm.models.probabilities import Guesses, join_guesses
from sparkfcm.models.recipe import ENTITIES, RELATIONS
from sparkfcm.primitives.lists import booleans, pack

GIVEN, FOUND = "given mentions", "found mentions"
"""The settings: with the gold mentions, and with them hidden."""

SENTENCE_SAMPLE = 100_000
"""A model remembers this many of its training sentences: those with the lowest hashes."""

_LOWEST_FOUND = 0.01
_SHORTEST_COMPARED = 6


class Evaluator:
    """`model` is of either kind. With a relation model, `entities` adds the end-to-end setting."""

    def __init__(self, model: Model, entities: Model | None = None) -> None:
        self.model = model
        if model.recipe.kind == ENTITIES and entities is not None:
            raise UsageError("--entities goes with a relation model, and this is an entity model")
        if model.recipe.types == ENTITIES and entities is None:
            raise SparkfcmError("this model takes its types from an entity model: pass --entities")
        models = (model, entities) if model.recipe.kind == RELATIONS else (None, model)
        self._extractor = Extractor(*models)

    @property
    def label_column(self) -> str:
        return "relations" if self._extractor.linker else "mentions"

    @property
    def columns(self) -> list[str]:
        """The columns of the documents table that `count` reads."""
        extractor = self._extractor
        labels = (
            LABEL_COLUMNS if extractor.linker else ["domain", *["tags"] * self.model.recipe.unseen]
        )
        return [*columns_for(extractor.layers, offsets=extractor.tagger is not None), *labels]

    def count(self, batches: Iterable[pa.RecordBatch]) -> dict[str, Counts]:
        """Count the outcomes on the labelled documents, by setting."""
        totals: dict[str, Counts] = defaultdict(Counter)
        for batch in batches:
            labelled = batch.filter(batch[self.label_column].is_valid())
            if labelled.num_rows:
                corpus = accept(labelled, self._extractor.layers)
                for setting, counts in self._count_settings(corpus).items():
                    totals[setting].update(counts + self._count_familiar(corpus))
        return totals

    def _count_settings(self, corpus: Corpus) -> dict[str, Counts]:
        extractor, everything = self._extractor, np.ones(len(corpus), np.bool_)
        linker, tagger = extractor.linker, extractor.tagger
        if linker is None:
            assert tagger is not None
            return _count_entities(corpus, tagger)
        given = extractor.arguments(gather_mentions(corpus, tagger))
        settings = {GIVEN: given} | ({FOUND: tagger.find(corpus, everything)[0]} if tagger else {})
        return {
            name: _count_relations(corpus, linker, mentions) for name, mentions in settings.items()
        }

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


def _count_relations(corpus: Corpus, linker: Linker, mentions: Mentions) -> Counts:
    relations, domains = GoldRelations(corpus, mentions), corpus.batch["domain"]
    keys, guessed = [np.zeros(0, np.int64)], []
    for pairs, scored in linker.score(corpus, mentions):
        known = booleans(relations.labels_of(pairs.first_mention, pairs.second_mention).is_valid())
        keys.append(pack(pairs.first_mention[known], pairs.second_mention[known]))
        guessed.append(scored.guesses.take(known))
    key, guesses = np.concatenate(keys), join_guesses(guessed)
    output = guesses.probability >= linker.model.calibration.threshold
    candidates = Candidates(
        key, domains.take(corpus.document_of(mentions)[key >> 32]), guesses, output
    )

    # Repeats are judged on the gold mentions, so that every setting has the same gold relations.
    as_given, classes = GoldRelations(corpus, corpus.given_mentions), linker.model.classes
    kept = distinct_gold(as_given.keys, as_given.labels, classes)
    gold = Gold.of(
        relations.keys[kept],
        domains.take(relations.document[kept]),
        relations.labels.take(kept),
        classes,
    )
    counts = count_outcomes(candidates, gold, judge(candidates, gold), classes)

    sentence = corpus.given_mentions.sentence
    across = (sentence[as_given.subject] != sentence[as_given.object])[kept]
    lost = ~np.isin(gold.keys, key) & ~across
    counts[NOTE, "across sentences"] = int(across.sum())
    counts[NOTE, "missing a mention"] = int((lost & (gold.keys < 0)).sum())
    counts[NOTE, "beyond a limit"] = int((lost & (gold.keys >= 0)).sum())
    return counts


def _count_entities(corpus: Corpus, tagger: Tagger) -> dict[str, Counts]:
    model, given = tagger.model, corpus.given_mentions
    if model.recipe.unseen:
        given = without_strings(corpus, noun_candidates(corpus), model.arrays["seen_strings"])
    given = typed(given)
    labels, domains = entity_labels(given), corpus.batch["domain"]
    kept = distinct_gold(given.spans.keys(), labels, model.classes)
    gold = Gold.of(
        given.spans.keys()[kept],
        domains.take(corpus.document_of(given)[kept]),
        labels.take(kept),
        model.classes,
    )

    def count(mentions: Mentions, guesses: Guesses, output: np.ndarray) -> Counts:
        keys = mentions.spans.keys()
        candidates = Candidates(keys, domains.take(corpus.document_of(mentions)), guesses, output)
        counts = count_outcomes(candidates, gold, judge(candidates, gold), model.classes)
        counts[NOTE, "missing a mention"] = int(np.isin(gold.keys, keys, invert=True).sum())
        return counts

    distinct = given.take(np.unique(given.spans.keys(), return_index=True)[1])
    settings = {GIVEN: count(distinct, *tagger.classify(corpus, distinct.spans))}
    if not model.manifest["listed_candidates"]:
        found, guesses = tagger.find(corpus, np.ones(len(corpus), np.bool_), _LOWEST_FOUND)
        settings[FOUND] = count(found, guesses, guesses.probability >= model.calibration.threshold)
    return settings
