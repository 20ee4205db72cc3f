"""The examples that a boundary tagger learns from: every token, with its place in a mention."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.extraction.proposals import TAGS
from sparkfcm.features.examples import span_examples
from sparkfcm.features.gold import Labelling
from sparkfcm.features.spans import token_blocks
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.lists import ranges
from sparkfcm.training.examples.soft_labels import SoftMentions, soft_labelling
from sparkfcm.training.examples.split import marked


def boundary_examples(
    documents: Iterable[tuple[DocumentBatch, bool]], recipe: Recipe
) -> Iterator[pa.RecordBatch]:
    """Each batch comes with whether it is dev data."""
    for docs, is_dev in documents:
        labelling = _tags(SoftMentions.of(docs), len(docs.tokens.word))
        for block in token_blocks(docs):
            labels = labelling.of(block.start, np.ones(len(block.start), np.bool_))
            yield marked(span_examples(docs, block, labels, recipe.templates), is_dev)


def _tags(mentions: SoftMentions, count: int) -> Labelling:
    """Where mentions nest, an edge of any of them wins over being inside another."""
    start, end, _, probability = mentions

    def chance(tokens: np.ndarray, weights: np.ndarray) -> np.ndarray:
        return np.minimum(np.bincount(tokens, weights, count), 1)

    starts, ends = chance(start, probability), chance(end - 1, probability)
    inside = chance(ranges(start, end - start), np.repeat(probability, end - start))
    unit = np.minimum(starts, ends)
    shares = np.column_stack([starts - unit, inside - np.maximum(starts, ends), ends - unit, unit])
    tokens, tags = np.nonzero(shares > 1e-6)  # its columns are in the order of TAGS
    return soft_labelling(tokens, pa.array(TAGS).take(tags), shares[tokens, tags])
