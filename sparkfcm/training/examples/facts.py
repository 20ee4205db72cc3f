"""Examples from document-level labels: each fact labels the bag of its entities' pairs."""

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch, Mentions
from sparkfcm.features.facts import GoldFacts, labelled_by_facts
from sparkfcm.features.gold import LABELS, MISSING, only_listed_pairs, sure_labels
from sparkfcm.features.pairs import Pairs
from sparkfcm.primitives.hashing import hash_pairs, hash_strings
from sparkfcm.primitives.lists import offsets_of, pack, ranges

FACT_KEY = "fact_key"
"""The column that is the same for the examples of one bag, and 0 for one with its own label."""


class FactLabeller:
    def __init__(self, docs: DocumentBatch, mentions: Mentions) -> None:
        self._facts = facts = GoldFacts(docs, mentions)
        document = docs.document_of(mentions)
        self._applies = labelled_by_facts(docs.batch)[document] & (facts.entity != MISSING)
        self._complete = ~only_listed_pairs(docs.batch)[document]
        entities = hash_strings(mentions.identity("entity"))
        self._hashes = hash_pairs(hash_strings(docs.batch["doc_id"])[document], entities)

        # Each fact twice: for the pairs in which its subject comes first, and for the others.
        usable = np.flatnonzero(np.minimum(facts.subject, facts.object) != MISSING)
        usable = usable[facts.subject[usable] != facts.object[usable]]
        subject, object_ = facts.subject[usable], facts.object[usable]
        keys = np.append(pack(subject, object_), pack(object_, subject))
        order = np.argsort(keys, kind="stable")
        self._keys, self._reversed = keys[order], order >= len(usable)
        self._relations = facts.relation.take(np.tile(usable, 2)[order])

    def label(self, examples: pa.RecordBatch, pairs: Pairs) -> pa.RecordBatch:
        """Label the examples of `pairs` that facts apply to. One comes once for each of its facts.

        Entities with no fact are unrelated, unless the document lists only some of its facts.
        """
        first, second = pairs.first_mention, pairs.second_mention
        applies = self._applies[first] & self._applies[second]
        keys = pack(self._facts.entity[first], self._facts.entity[second])
        starts = self._keys.searchsorted(keys)
        counts = (self._keys.searchsorted(keys, side="right") - starts) * applies
        stated, owners = ranges(starts, counts), np.arange(len(keys)).repeat(counts)
        unrelated = np.flatnonzero(applies & (counts == 0) & self._complete[first])

        relations, backwards = self._relations.take(stated), self._reversed[stated]
        sizes = np.repeat([1, 0], [len(stated), len(unrelated)])
        labels = sure_labels(relations, backwards)
        lists = pa.ListArray.from_arrays(offsets_of(sizes), labels, LABELS)

        one, other = self._hashes[first], self._hashes[second]
        subjects = np.where(backwards, other[owners], one[owners])
        of_facts = hash_pairs((one + other)[owners], hash_pairs(subjects, hash_strings(relations)))
        bags = np.append(of_facts, (one + other)[unrelated]) | 1
        bagged = examples.take(np.append(owners, unrelated))
        bagged = bagged.set_column(bagged.schema.get_field_index("labels"), "labels", lists)
        own = with_fact_keys(examples.filter(~applies))
        return pa.concat_batches([own, bagged.append_column(FACT_KEY, pa.array(bags))])


def with_fact_keys(examples: pa.RecordBatch) -> pa.RecordBatch:
    """With that column last. Examples that lack it have their own labels."""
    if FACT_KEY in examples.schema.names:
        return examples.drop_columns(FACT_KEY).append_column(FACT_KEY, examples[FACT_KEY])
    return examples.append_column(FACT_KEY, pa.array(np.zeros(len(examples), np.int64)))
