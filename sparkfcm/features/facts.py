"""A batch's own `facts`, laid on the entities of its mentions."""

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.documents.names import fold
from sparkfcm.features.gold import MISSING
from sparkfcm.primitives.lists import booleans, pack, ranges

FAR = 2**30
"""The distance between the ends of a fact, if no mention stands for one of them."""


def labelled_by_facts(documents: pa.RecordBatch) -> np.ndarray:
    """For each document, whether its facts are all that is known of its pairs."""
    return booleans(documents["facts"].is_valid()) & booleans(documents["relations"].is_null())


class GoldFacts:
    """The `facts` column, with each end as the number of an entity, or MISSING.

    `mentions` have their identities. Entities are numbered over the batch, each in one document.
    """

    def __init__(self, docs: DocumentBatch, mentions: Mentions) -> None:
        self._sentence, document = mentions.sentence, docs.document_of(mentions)
        entities = mentions.identity("entity")
        names = docs.texts.cut(document, mentions.start, mentions.end).to_pylist()
        self._numbers: dict[tuple[int, str], int] = {}
        self._by_name: dict[tuple[int, str], int] = {}
        for own, entity, name in zip(document.tolist(), entities.to_pylist(), names, strict=True):
            if entity is not None:
                number = self._numbers.setdefault((own, entity), len(self._numbers))
                self._by_name.setdefault((own, fold(name)), number)
        self.entity = self.find(document, entities)  # of each mention

        facts = docs.facts
        self.document, self.relation = facts.document, facts.values.field("relation")
        self.subject = self.find(self.document, facts.values.field("subject"))
        self.object = self.find(self.document, facts.values.field("object"))

    def find(self, documents: np.ndarray, ends: pa.Array) -> np.ndarray:
        """The entity that each id or name stands for in its document."""
        found = np.full(len(ends), MISSING)
        for i, key in enumerate(zip(documents.tolist(), ends.to_pylist(), strict=True)):
            if key in self._numbers:
                found[i] = self._numbers[key]
            elif key[1] is not None:
                found[i] = self._by_name.get((key[0], fold(key[1])), MISSING)
        return found

    def distances(self) -> np.ndarray:
        """For each fact, how many sentences apart its entities' nearest mentions are."""
        known = np.flatnonzero((self.subject != MISSING) & (self.object != MISSING))
        places = np.unique(pack(self.entity, self._sentence)[self.entity != MISSING])
        subjects = self.subject[known]
        starts, ends = (places.searchsorted(e << 32) for e in (subjects, subjects + 1))
        facts = known.repeat(ends - starts)
        wanted = pack(self.object[facts], places[ranges(starts, ends - starts)] & 2**32 - 1)
        distances = np.full(len(self.document), FAR)
        for shift in (-1, 0):  # the object's mention before, and after
            nearest = places.take(places.searchsorted(wanted) + shift, mode="clip")
            np.minimum.at(distances, facts, np.abs(nearest - wanted))
        return distances
