"""`sparkfcm.load`: scores texts and Arrow batches in this process."""

import os
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.annotation import migration
from sparkfcm.documents.schema import DOCUMENTS
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.extraction.extractor import Extractor, columns_needed
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.model import EntityModel, M, Model, RelationModel, by_kind
from sparkfcm.serving.arguments import require_columns
from sparkfcm.serving.explanation import Explanation, explain
from sparkfcm.serving.tables import SCHEMAS, predict_all, rows_of
from sparkfcm.settings import ENTITIES, RELATIONS

Document = str | Mapping[str, Any]
Documents: TypeAlias = Document | Iterable[Document] | pa.RecordBatch | pa.Table
Mentions = Sequence[Mapping[str, Any] | Sequence[Any]]

_DOCUMENTS_AT_ONCE = 4_096
_NO_RELATIONS = "this is an entity model: call `entities`, or load a relation model"
_ONE_THREAD_IN_SPACY = threading.Lock()


def load(
    path: str | os.PathLike[str],
    entities: str | os.PathLike[str] | None = None,
    *,
    annotator: str = DEFAULT_PIPELINE,
    **options: Any,
) -> "Predictor":
    """Open a local model folder of either kind. `entities` finds a relation model's mentions."""
    models = by_kind(_open(path, Model), _open(entities, EntityModel) if entities else None)
    return Predictor(*models, ExtractOptions.of(**options), annotator)


class Predictor:
    """Safe to call from several threads.

    Each method takes a text, a dict like a `jsonl` line, a list of either, or an Arrow batch or
    table. With one text, `mentions` lists (start, end), (start, end, type) or dicts.
    """

    def __init__(
        self,
        relations: RelationModel | None,
        entities: EntityModel | None,
        options: ExtractOptions,
        annotator: str,
    ) -> None:
        self._setup = relations, entities, options
        self._columns = columns_needed(*self._setup)
        self._reading = IngestOptions(annotator=annotator, ner="ner" in self._columns)
        self._idle: SimpleQueue[Extractor] = SimpleQueue()
        self._idle.put(Extractor(*self._setup))

    def relations(self, documents: Documents, mentions: Mentions | None = None) -> pa.Table:
        """The rows that `extract` would write to `relations`."""
        if self._setup[0] is None:
            raise UsageError(_NO_RELATIONS)
        return self._table(RELATIONS, documents, mentions)

    def entities(self, documents: Documents, mentions: Mentions | None = None) -> pa.Table:
        """The rows that `extract` would write to `entities`."""
        return self._table(ENTITIES, documents, mentions)

    def explain(self, documents: Documents, mentions: Mentions | None = None) -> list[Explanation]:
        """One explanation for each row of `relations`."""
        if (model := self._setup[0]) is None:
            raise UsageError(_NO_RELATIONS)
        batches, counts = self._batches(documents, mentions), Counter[str]()
        with self._extractor() as extractor:
            predicted = (predict_all(extractor, batch, counts) for batch in batches)
            return [one for predictions in predicted for one in explain(predictions, model)]

    def _table(self, name: str, documents: Documents, mentions: Mentions | None) -> pa.Table:
        batches, counts = self._batches(documents, mentions), Counter[str]()
        with self._extractor() as extractor:
            parts = [rows for batch in batches for rows in rows_of(name, extractor, batch, counts)]
        return pa.Table.from_batches(parts, SCHEMAS[name])

    def _batches(self, documents: Documents, mentions: Mentions | None) -> list[pa.RecordBatch]:
        if mentions is not None:
            if not isinstance(documents, str):
                raise UsageError("`mentions` goes with one text; give each document its own")
            documents = {"text": documents, "mentions": list(map(_as_record, mentions))}
        if isinstance(documents, pa.RecordBatch | pa.Table):
            table = pa.table(documents)
            if "words" not in table.column_names:
                table = self._annotate(table.to_pylist(maps_as_pydicts="lossy"))
            elif set(migration.COLUMNS) <= set(table.column_names):
                table = self._upgrade(table)
        elif isinstance(documents, str | Mapping):
            table = self._annotate([documents])
        else:
            table = self._annotate(documents)
        require_columns(table.column_names, self._columns)
        schema = pa.schema(map(DOCUMENTS.field, self._columns))
        return list(table.select(self._columns).cast(schema).to_batches(_DOCUMENTS_AT_ONCE))

    def _annotate(self, documents: Iterable[Document]) -> pa.Table:
        with _ONE_THREAD_IN_SPACY:
            return read_documents(documents, self._reading)

    def _upgrade(self, table: pa.Table) -> pa.Table:
        if not pc.any(pc.equal(table["format_version"], migration.SHAPED_VERSION)).as_py():
            return table
        with _ONE_THREAD_IN_SPACY:
            return pa.Table.from_batches(map(migration.upgrade, table.to_batches()), table.schema)

    @contextmanager
    def _extractor(self) -> Iterator[Extractor]:
        """An extractor writes to scratch arrays of its own, so it serves one call at a time."""
        try:
            extractor = self._idle.get_nowait()
        except Empty:
            extractor = Extractor(*self._setup)
        yield extractor
        self._idle.put(extractor)


def _open(path: str | os.PathLike[str], kind: type[M]) -> M:
    if "://" in os.fspath(path):
        raise SparkfcmError(f"`load` takes a local folder, not the URI {path}; copy the model here")
    return kind.load(Path(path).expanduser())


def _as_record(mention: Mapping[str, Any] | Sequence[Any]) -> Mapping[str, Any]:
    if isinstance(mention, Mapping):
        return mention
    return dict(zip(("start", "end", "type"), mention, strict=False))
