"""What `sparkfcm.load` returns: it scores texts and Arrow batches in this process."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.annotation import migration
from sparkfcm.documents.schema import DOCUMENTS, widened
from sparkfcm.errors import UsageError
from sparkfcm.extraction.extractor import Extractor, Predictions, Setup
from sparkfcm.extraction.rows import relation_rows
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.models.model import Model
from sparkfcm.serving.calls import SCHEMAS, flags_as_keywords, predict_all, require_columns, rows_of
from sparkfcm.settings import ENTITIES, RELATIONS
from sparkfcm.tally import Tally

Document = str | Mapping[str, Any]
Documents: TypeAlias = Document | Iterable[Document] | pa.RecordBatch | pa.Table
Mentions = Sequence[Mapping[str, Any] | Sequence[Any]]

_DOCUMENTS_AT_ONCE = 4_096
_NO_RELATIONS = "this is an entity model: call `entities`, or load a relation model"
_ONE_THREAD_IN_SPACY = threading.Lock()


class Explanation(NamedTuple):
    """A row of `relations`, and each word's share of its label's margin over "no relation"."""

    row: dict[str, Any]
    words: list[str]
    shares: list[float]

    def __str__(self) -> str:
        claim = "{subject_text} {relation} {object_text} ({probability:.2f})".format(**self.row)
        pairs = zip(self.words, self.shares, strict=True)
        return "\n".join([claim, *(f"{share:+7.2f}  {word}" for word, share in pairs)])


class Predictor:
    """Safe to call from several threads.

    Each method takes a text, a dict like a `jsonl` line, a list of either, or an Arrow batch or
    table. With one text, `mentions` lists (start, end), (start, end, type) or dicts.
    """

    def __init__(self, setup: Setup, annotator: str) -> None:
        self._setup, self._columns = setup, setup.columns
        self._reading = IngestOptions(annotator=annotator, **setup.annotation)
        self._idle: SimpleQueue[Extractor] = SimpleQueue()
        self._idle.put(Extractor(self._setup))

    def relations(self, documents: Documents, mentions: Mentions | None = None) -> pa.Table:
        """The rows that `extract` would write to `relations`."""
        if self._setup.relations is None:
            raise UsageError(_NO_RELATIONS)
        return self._table(RELATIONS, documents, mentions)

    def entities(self, documents: Documents, mentions: Mentions | None = None) -> pa.Table:
        """The rows that `extract` would write to `entities`."""
        return self._table(ENTITIES, documents, mentions)

    @flags_as_keywords()
    def explain(self, documents: Documents, mentions: Mentions | None = None) -> list[Explanation]:
        """One explanation for each row of `relations`."""
        if (model := self._setup.relations) is None:
            raise UsageError(_NO_RELATIONS)
        batches, tally = self._batches(documents, mentions), Tally()
        with self._extractor() as extractor:
            predicted = (predict_all(extractor, batch, tally) for batch in batches)
            return [one for predictions in predicted for one in _explain(predictions, model)]

    @flags_as_keywords()
    def _table(self, name: str, documents: Documents, mentions: Mentions | None) -> pa.Table:
        batches, tally = self._batches(documents, mentions), Tally()
        with self._extractor() as extractor:
            parts = [rows for batch in batches for rows in rows_of(name, extractor, batch, tally)]
        return pa.Table.from_batches(parts, SCHEMAS[name])

    def _batches(self, documents: Documents, mentions: Mentions | None) -> list[pa.RecordBatch]:
        if mentions is not None:
            if not isinstance(documents, str):
                raise UsageError("`mentions` goes with one text; give each document its own")
            documents = {"text": documents, "mentions": list(map(_as_record, mentions))}
        table = documents_table(documents, self._reading)
        require_columns(table.column_names, self._columns)
        schema = pa.schema(map(DOCUMENTS.field, self._columns))
        return list(table.select(self._columns).cast(schema).to_batches(_DOCUMENTS_AT_ONCE))

    @contextmanager
    def _extractor(self) -> Iterator[Extractor]:
        """An extractor writes to scratch arrays of its own, so it serves one call at a time."""
        try:
            extractor = self._idle.get_nowait()
        except Empty:
            extractor = Extractor(self._setup)
        yield extractor
        self._idle.put(extractor)


def documents_table(documents: Documents, reading: IngestOptions | None = None) -> pa.Table:
    """Annotate texts and records, and bring stored documents up to date."""
    if isinstance(documents, pa.RecordBatch | pa.Table):
        table = pa.table(documents)
        if "words" in table.column_names:
            return _upgraded(widened(table))
        documents = table
    reading = reading or IngestOptions()
    with _ONE_THREAD_IN_SPACY if reading.parse else nullcontext():
        listed = [documents] if isinstance(documents, str | Mapping) else documents
        return read_documents(listed, reading)


def _upgraded(table: pa.Table) -> pa.Table:
    whole = set(migration.COLUMNS) <= set(table.column_names)
    if not (whole and pc.any(pc.equal(table["format_version"], migration.SHAPED_VERSION)).as_py()):
        return table
    with _ONE_THREAD_IN_SPACY:
        return pa.Table.from_batches(map(migration.upgrade, table.to_batches()), table.schema)


def _explain(predictions: Predictions, model: Model) -> Iterator[Explanation]:
    docs = predictions.docs
    for block in predictions.relations:
        rows = relation_rows(docs, predictions.arguments, block, model).to_pylist()
        offsets, shares = block.attributions()
        for i, first_word in enumerate(block.pairs.first.sentence_start[block.chosen]):
            own = shares[offsets[i] : offsets[i + 1]].tolist()
            words = docs.words.values.slice(first_word, len(own)).to_pylist()
            yield Explanation(rows[i], words, own)


def _as_record(mention: Mapping[str, Any] | Sequence[Any]) -> Mapping[str, Any]:
    if isinstance(mention, Mapping):
        return mention
    return dict(zip(("start", "end", "type"), mention, strict=False))
