"""A batch's own labels, laid on whichever mentions are in play: the given or the found."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch, Mentions, Nested, Spans
from sparkfcm.documents.schema import OUTSIDE
from sparkfcm.errors import DocumentError
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.index import build_index, look_up
from sparkfcm.primitives.lists import booleans, offsets_of, pack, ranges

LABEL = pa.struct([("label", pa.string()), ("reversed", pa.bool_()), ("weight", pa.float32())])
"""`reversed` means that the subject is the second mention. A null label means no relation."""

LABELS = pa.list_(LABEL)
"""A candidate's labels: empty if it is a negative, null if nobody labelled it."""

LABEL_COLUMNS = ("domain", "relations", "labelled_pairs")
"""What labelling pairs takes from the documents table."""

MISSING = -1


def match_spans(wanted: Spans, among: Spans) -> np.ndarray:
    """Find the first span with the same tokens, or MISSING."""
    return look_up(build_index(among.keys()), wanted.keys()) - 1


def mention_keys(docs: DocumentBatch, mentions: Mentions) -> np.ndarray:
    """One number per mention, in text order: the same only for the same characters."""
    before = offsets_of(docs.texts.lengths)[docs.document_of(mentions)]
    return pack(before + mentions.start, before + mentions.end)


def match_mentions(docs: DocumentBatch, wanted: Mentions, among: Mentions) -> np.ndarray:
    """Find the first mention with the same characters, or MISSING."""
    return look_up(build_index(mention_keys(docs, among)), mention_keys(docs, wanted)) - 1


class Labelling:
    """Labels by the key of their candidate."""

    def __init__(self, keys: np.ndarray, labels: pa.Array) -> None:
        order = np.argsort(keys, kind="stable")
        self.keys, self.labels = keys[order], labels.take(order)

    def of(self, keys: np.ndarray, negative: np.ndarray) -> pa.Array:
        """Make a LABELS column. A candidate with no label is unlabelled unless `negative`."""
        starts = np.searchsorted(self.keys, keys)
        counts = np.searchsorted(self.keys, keys, side="right") - starts
        values = self.labels.take(ranges(starts, counts))
        unlabelled = pa.array((counts == 0) & ~negative)
        return pa.ListArray.from_arrays(offsets_of(counts), values, LABELS, mask=unlabelled)


def entity_labels(mentions: Mentions) -> pa.StructArray:
    """One LABEL per mention: its type, with O as no label."""
    names = pc.if_else(pc.equal(mentions.types, OUTSIDE), None, mentions.types)
    return sure_labels(names, np.zeros(len(names), np.bool_))


def sure_labels(names: pa.Array, backwards: np.ndarray) -> pa.StructArray:
    """A LABEL of weight 1 for each name."""
    fields = [names, backwards, np.ones(len(names), np.float32)]
    return pa.StructArray.from_arrays(fields, fields=list(LABEL))


def typed(mentions: Mentions) -> Mentions:
    return mentions.take(np.flatnonzero(booleans(mentions.types.is_valid())))


def only_listed_pairs(documents: pa.RecordBatch) -> np.ndarray:
    """For each document, whether nobody judged the pairs that it does not list."""
    return booleans(pc.equal(documents["labelled_pairs"], "listed"))


class GoldRelations:
    """The `relations` column, with each end as a number in `mentions`, or MISSING."""

    def __init__(self, docs: DocumentBatch, mentions: Mentions) -> None:
        self._corpus, self._mentions = docs, mentions
        listed = Nested(docs.batch["relations"])
        self.document = listed.document
        given = docs.given_mentions
        # By id where that is the same mention, since two mentions may share their characters.
        same = look_up(build_index(self._identities(mentions)), self._identities(given)) - 1
        in_play = np.where(same == MISSING, match_mentions(docs, given, mentions), same)
        self.subject, self.object = (
            in_play[self._resolve(listed.values.field(end))] for end in ("subject", "object")
        )
        name, weight = (listed.values.field(field) for field in ("label", "weight"))
        fields = [name, pa.array(self.subject > self.object), weight.fill_null(1.0)]
        self.labels = pa.StructArray.from_arrays(fields, fields=list(LABEL))

    @cached_property
    def keys(self) -> np.ndarray:
        """Each relation's `pack(first, second)`; negative if an end is MISSING."""
        return pack(np.minimum(self.subject, self.object), np.maximum(self.subject, self.object))

    def labels_of(self, first: np.ndarray, second: np.ndarray) -> pa.Array:
        """Make the LABELS column of some pairs."""
        document = self._corpus.sentences.document[self._mentions.sentence[first]]
        return self._labelling.of(pack(first, second), self.all_pairs_labelled[document])

    @cached_property
    def _labelling(self) -> Labelling:
        return Labelling(self.keys, self.labels)

    @cached_property
    def all_pairs_labelled(self) -> np.ndarray:
        """For each document, whether its unlisted pairs are known to be unrelated."""
        batch = self._corpus.batch
        return booleans(batch["relations"].is_valid()) & ~only_listed_pairs(batch)

    def _identities(self, mentions: Mentions) -> np.ndarray:
        return hash_strings(mentions.ids) + mention_keys(self._corpus, mentions)

    def _resolve(self, ids: pa.Array) -> np.ndarray:
        docs = self._corpus
        index = build_index(hash_strings(docs.given_mentions.ids) + docs.listed.document)
        found = look_up(index, hash_strings(ids) + self.document) - 1
        if (found == MISSING).any():
            relation = np.argmax(found == MISSING)
            doc_id = docs.batch["doc_id"][self.document[relation]].as_py()
            raise DocumentError(f"a relation names no mention of it: {ids[relation]}", doc_id)
        return found


def count_across_sentences(documents: pa.RecordBatch) -> int:
    """Count the relations whose ends lie in different sentences, where no model looks for one."""
    docs = DocumentBatch(documents.filter(documents["relations"].is_valid()), ())
    gold, sentence = GoldRelations(docs, docs.given_mentions), docs.given_mentions.sentence
    related = booleans(gold.labels.field("label").is_valid())
    return int(np.count_nonzero(related & (sentence[gold.subject] != sentence[gold.object])))
