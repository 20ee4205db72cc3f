"""The examples that a relation model learns from."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.corpus import Corpus, Mentions
from sparkfcm.documents.validation import accept
from sparkfcm.extraction.tagger import Tagger
from sparkfcm.features.examples import pair_examples
from sparkfcm.features.gold import MISSING, match_mentions
from sparkfcm.features.mention_types import ENTITIES
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.lists import booleans, runs_by
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.split import DEV, marked
from sparkfcm.training.examples.targets import Balance


def relation_examples(
    documents: Iterable[pa.RecordBatch],
    recipe: Recipe,
    tagger: Tagger | None,
    collective: Collective,
) -> Iterator[pa.RecordBatch]:
    """Featurize the pairs of the given mentions or, with a tagger, of those that it would give."""
    layers = recipe.layers | (tagger.model.recipe.layers if tagger else set())
    given_pairs = Balance(recipe.kind)
    for batch, is_dev in runs_by(documents, DEV):
        corpus = accept(batch, layers)
        for pairs in pair_examples(corpus, corpus.given_mentions, ()) if tagger else ():
            given_pairs.add(pairs["labels"], np.full(pairs.num_rows, is_dev))
        mentions = _as_tagged(corpus, recipe, tagger) if tagger else corpus.given_mentions
        for examples in pair_examples(corpus, mentions, recipe.templates):
            yield marked(examples, is_dev)
    if tagger:  # Its mistakes are negatives, but teach nothing about pairs of true mentions.
        given_pairs.check(collective)


def within_reach(examples: Iterable[pa.RecordBatch], recipe: Recipe) -> Iterator[pa.RecordBatch]:
    """Drop the pairs with more than `max_between` mentions between them."""
    for batch in examples:
        if recipe.max_between is not None:
            apart = pc.subtract(batch["second"].field("number"), batch["first"].field("number"))
            batch = batch.filter(pc.less_equal(apart, recipe.max_between + 1))
        yield batch


def _as_tagged(corpus: Corpus, recipe: Recipe, tagger: Tagger) -> Mentions:
    given = corpus.given_mentions
    if recipe.types == ENTITIES:
        return replace(given, types=tagger.describe(tagger.classify(corpus, given.spans))[0])
    # The tagger's mistakes are what there is to learn from; what it misses still holds labels.
    found, _ = tagger.find(corpus, booleans(corpus.batch["relations"].is_valid()))
    missed = given.take(np.flatnonzero(match_mentions(corpus, given, found) == MISSING))
    return found.joined(missed).in_text_order()
