"""The examples that a relation model learns from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.documents.validation import accept
from sparkfcm.extraction.identity.resolution import identified
from sparkfcm.extraction.mention_detector import MentionDetector
from sparkfcm.extraction.relations import WindowPairs
from sparkfcm.features.examples import PairExamples, pair_examples, pairable
from sparkfcm.features.facts import labelled_by_facts
from sparkfcm.features.gold import MISSING, match_mentions
from sparkfcm.features.mention_types import ENTITIES
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.lists import booleans, runs_by
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.facts import FactLabeller
from sparkfcm.training.examples.split import DEV, marked
from sparkfcm.training.examples.targets import Balance


def relation_examples(
    documents: Iterable[pa.RecordBatch],
    recipe: Recipe,
    detector: MentionDetector | None,
    collective: Collective,
) -> Iterator[pa.RecordBatch]:
    """Featurize the pairs of the given mentions or, with a detector, of those that it finds."""
    layers = recipe.layers | (detector.model.recipe.layers if detector else set())
    given_pairs = Balance(recipe.kind)
    for batch, is_dev in runs_by(documents, DEV):
        docs = accept(batch, layers)
        for pairs in pair_examples(docs, docs.given_mentions, ()) if detector else ():
            given_pairs.add(pairs["labels"], np.full(pairs.num_rows, is_dev))
        mentions = _as_detected(docs, recipe, detector) if detector else docs.given_mentions
        for examples in labelled_pairs(docs, mentions, recipe):
            yield marked(examples, is_dev)
    if detector:  # Its mistakes are negatives, but teach nothing about pairs of true mentions.
        given_pairs.check(collective)


def labelled_pairs(
    docs: DocumentBatch, mentions: Mentions, recipe: Recipe
) -> Iterator[pa.RecordBatch]:
    """Featurize the pairs in the recipe's window, labelled by relations or else by facts."""
    mentions = pairable(mentions)
    has_facts = "facts" in docs.batch.schema.names and labelled_by_facts(docs.batch).any()
    if has_facts or recipe.reads_documents:
        mentions = identified(docs, mentions)
    examples = PairExamples(docs, mentions, recipe.templates)
    facts = FactLabeller(docs, mentions) if has_facts else None
    for pairs in WindowPairs(recipe)(docs, mentions):
        yield facts.label(examples.of(pairs), pairs) if facts else examples.of(pairs)


def within_reach(examples: Iterable[pa.RecordBatch], recipe: Recipe) -> Iterator[pa.RecordBatch]:
    """Drop the pairs with more than `max_between` mentions between them."""
    for batch in examples:
        if recipe.max_between is not None:
            apart = pc.subtract(batch["second"].field("number"), batch["first"].field("number"))
            batch = batch.filter(pc.less_equal(apart, recipe.max_between + 1))
        yield batch


def _as_detected(docs: DocumentBatch, recipe: Recipe, detector: MentionDetector) -> Mentions:
    given = docs.given_mentions
    if recipe.types == ENTITIES:
        return replace(given, types=detector.describe(detector.classify(docs, given.spans))[0])
    # The detector's mistakes are what there is to learn from; what it misses still holds labels.
    found, _ = detector.find(docs, booleans(docs.batch["relations"].is_valid()))
    missed = given.take(np.flatnonzero(match_mentions(docs, given, found) == MISSING))
    return found.joined(missed).in_text_order()
