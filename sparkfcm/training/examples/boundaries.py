"""The examples that a boundary tagger learns from: every token, with its place in a mention."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.extraction.proposals import BEGIN, INSIDE, LAST, UNIT
from sparkfcm.features.examples import pairable, span_examples
from sparkfcm.features.gold import Labelling, named_labels
from sparkfcm.features.spans import token_blocks
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.lists import ranges
from sparkfcm.training.examples.split import marked


def boundary_examples(
    documents: Iterable[tuple[DocumentBatch, bool]], recipe: Recipe
) -> Iterator[pa.RecordBatch]:
    """Each batch comes with whether it is dev data."""
    for docs, is_dev in documents:
        spans, count = pairable(docs.given_mentions).spans, len(docs.tokens.word)
        inside, starts, ends = np.zeros((3, count), np.int8)
        inside[ranges(spans.start, spans.end - spans.start)] = 1
        starts[spans.start] = ends[spans.end - 1] = 1
        # Where mentions nest, an edge of any of them wins over being inside another.
        tagged = np.flatnonzero(inside)
        tags = pa.array([INSIDE, BEGIN, LAST, UNIT]).take((starts + 2 * ends)[tagged])
        labelling = Labelling(tagged, named_labels(tags))
        for block in token_blocks(docs):
            labels = labelling.of(block.start, np.ones(len(block.start), np.bool_))
            yield marked(span_examples(docs, block, labels, recipe.templates), is_dev)
