"""Chooses how many sentences apart a pair's mentions may be, from where the labels lie."""

from collections.abc import Iterable

import numpy as np

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.extraction.identity.resolution import identified
from sparkfcm.features.facts import GoldFacts, labelled_by_facts
from sparkfcm.features.gold import GoldRelations
from sparkfcm.primitives.lists import booleans
from sparkfcm.training.distributed.collective import Collective

WIDEST_DEFAULT = 5
COVERAGE = 0.95
"""The window reaches this share of the labels that the widest would."""


def choose_window(documents: Iterable[tuple[DocumentBatch, bool]], collective: Collective) -> int:
    """Each run of documents comes with whether it is dev data, which has no say."""
    counts = np.zeros(WIDEST_DEFAULT + 1, np.int64)
    for docs, is_dev in documents:
        if not is_dev:
            distances = _distances(docs)
            counts += np.bincount(distances[distances <= WIDEST_DEFAULT], minlength=len(counts))
    collective.allreduce(counts)
    return int(np.searchsorted(np.cumsum(counts), COVERAGE * counts.sum()))


def _distances(docs: DocumentBatch) -> np.ndarray:
    mentions = docs.given_mentions
    gold = GoldRelations(docs, mentions)
    related = booleans(gold.labels.field("label").is_valid())
    distances = np.abs(mentions.sentence[gold.subject] - mentions.sentence[gold.object])[related]
    if (by_facts := labelled_by_facts(docs.batch)).any():
        facts = GoldFacts(docs, identified(docs, mentions))
        distances = np.append(distances, facts.distances()[by_facts[facts.document]])
    return distances
