"""The documents that an extractor's parts learn from."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.documents.validation import accept
from sparkfcm.documents.words_only import WordsOnlyBatch
from sparkfcm.models.manifest import UNTYPED
from sparkfcm.primitives.lists import lengths_of, offsets_of, runs_by
from sparkfcm.training.distributed.collective import Collective, Rank
from sparkfcm.training.examples.shard import Spool
from sparkfcm.training.examples.split import DEV, HeldOutText
from sparkfcm.vectors.table import Vectors

_TAUGHT_AT_ONCE = 4_096
_ALSO_CASELESS = 5
"""One in this many of a teacher's sentences."""


class LabelledDocuments:
    """A rank's labelled documents, kept on its disk to be read once for each part.

    Iterating gives the human labels alone. The parts learn from a teacher's too.
    """

    def __init__(self, batches: Iterable[pa.RecordBatch], vectors: Vectors, rank: Rank) -> None:
        self._spool, self._vectors = Spool(rank.scratch / "documents"), vectors
        self._taught: list[pa.RecordBatch] = []
        counts = np.zeros(3, np.int64)
        for batch in self._spool.keep(batches):
            batch = batch.filter(pc.invert(batch[DEV]))
            labels = batch["relations"].flatten().field("label")
            types = batch["mentions"].flatten().field("type")
            facts = batch["facts"].flatten()
            counts += len(labels) - labels.null_count, len(types) - types.null_count, len(facts)
        rank.collective.allreduce(counts)
        self.has_relations, self.has_types, self.has_facts = (counts > 0).tolist()

    def __iter__(self) -> Iterator[tuple[DocumentBatch, bool]]:
        """Each run of documents, with whether it is dev data."""
        for batch, is_dev in runs_by(self._spool, DEV):
            yield accept(batch if self.has_types else _with_one_type(batch), ()), is_dev

    def as_given(self) -> Iterator[tuple[DocumentBatch, bool]]:
        """Likewise, but untyped mentions stay so."""
        for batch, is_dev in runs_by(self._spool, DEV):
            yield accept(batch, ()), is_dev

    def add_taught(self, sentences: pa.Table, collective: Collective) -> int:
        """Add a teacher's sentences, but none that a person labelled. Returns all ranks' count."""
        own = [np.zeros(0, np.int64), *(docs.sentence_keys for docs, _ in self)]
        labelled = collective.allgather(np.concatenate(own))
        for batch in sentences.to_batches(_TAUGHT_AT_ONCE):
            self._taught.append(batch.filter(~np.isin(accept(batch, ()).sentence_keys, labelled)))
        count = np.array([sum(map(len, self._taught))])
        collective.allreduce(count)
        return int(count[0])

    def for_relations(self) -> Iterator[tuple[DocumentBatch, bool]]:
        for batch, is_dev in runs_by(self._spool, DEV):
            labelled = pc.or_(batch["relations"].is_valid(), batch["facts"].is_valid())
            docs = accept(batch.filter(labelled), ())
            yield WordsOnlyBatch(docs, self._vectors), is_dev
        for batch in self._taught:
            yield WordsOnlyBatch(accept(batch, ()), self._vectors), False

    def for_mentions(self, held_out: HeldOutText | None) -> Iterator[tuple[DocumentBatch, bool]]:
        """Training text comes a second time without its case, so that a model can do without."""
        for docs, is_dev in self:
            yield WordsOnlyBatch(docs, self._vectors), is_dev
            if is_dev:
                continue
            if held_out:  # whose scores are to hold for ordinary text
                trained_on = docs.sentences.document[~held_out.sentences(docs, is_dev)]
                docs = accept(docs.batch.take(np.unique(trained_on)), ())
            yield WordsOnlyBatch(docs, self._vectors, hide_case=True), is_dev
        for batch in self._taught:
            yield WordsOnlyBatch(accept(batch, ()), self._vectors), False
            some = accept(batch.slice(0, len(batch) // _ALSO_CASELESS), ())
            yield WordsOnlyBatch(some, self._vectors, hide_case=True), False


def _with_one_type(batch: pa.RecordBatch) -> pa.RecordBatch:
    """Untyped mentions can still be found, as a class of their own."""
    lists, kind = batch["mentions"], batch["mentions"].type.value_type
    columns = dict(zip(kind.names, lists.flatten().flatten(), strict=True))
    columns["type"] = columns["type"].fill_null(UNTYPED)
    mentions = pa.StructArray.from_arrays(list(columns.values()), fields=list(kind))
    typed = pa.ListArray.from_arrays(offsets_of(lengths_of(lists)), mentions)
    return batch.drop_columns("mentions").append_column("mentions", typed)
