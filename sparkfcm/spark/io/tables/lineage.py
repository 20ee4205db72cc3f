"""Which corpus an output was made from, and which of its batches are up to date.

A folder of documents keeps ids that last through moves, copies and new batches. A folder made from
it keeps those ids and its address. Folders of the first release have no ids, and are known by the
content ids of the batches of documents. One made straight from files keeps each batch's
inputs.
"""

import json
import uuid
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.io.tables.folder import Folder
from sparkfcm.spark.io.tables.records import BatchRecord, as_json, read_json
from sparkfcm.spark.io.tables.store import Store, load_records

_FILES = {"files"}
"""The ids of a folder that is made straight from files."""


def name_corpus(documents: Folder) -> None:
    """Give a folder of documents its ids, before any of its batches is replaced."""
    if not documents.corpus.exists():
        _save(documents, _ids(documents) or {uuid.uuid4().hex})


def follow(output: Store, documents: Store, *, adopt: bool = False, remedy: str = "") -> None:
    """Tie `output` to `documents`. Unless told to adopt them, refuse those of another corpus."""
    ids = _ids(documents.folder) | {documents.folder.root.uri}
    followed = _stored(output.folder)
    known = followed or {record.input_fingerprint for record in output.records.values()}
    content_ids = {record.content_id for record in documents.records.values()}
    if (output.records or output.damaged) and known.isdisjoint(ids | content_ids) and not adopt:
        address = "".join(f" ({one.removeprefix('file:')})" for one in followed if "/" in one)
        raise SparkfcmError(
            f"{output.folder.root} was made from other documents{address} than "
            f"{documents.folder.root}, and its rows could be lost. Give another folder as the "
            f"output, or ingest both corpora into one folder as different batches.{remedy}"
        )
    if ids != followed:
        _save(output.folder, ids)


def follow_files(
    output: Store, batch: str, inputs: Sequence[str], *, adopt: bool = False, remedy: str = ""
) -> None:
    """As `follow`, for a batch of files. It may replace only a batch that was made from them."""
    followed, old = _stored(output.folder), output.records.get(batch)
    if (output.records or output.damaged) and followed != _FILES and not adopt:
        raise SparkfcmError(
            f"{output.folder.root} was made from stored documents, not from files, and its rows "
            f"could be lost. Give another folder as the output.{remedy}"
        )
    if old and (others := set(old.inputs or ["stored documents"]) - set(inputs)) and not adopt:
        raise SparkfcmError(
            f"The batch {batch!r} of {output.folder.root} was made from {min(others)}, and its "
            f"rows could be lost. Name a new batch with --batch.{remedy}"
        )
    if followed != _FILES:
        _save(output.folder, _FILES)


def _ids(documents: Folder) -> set[str]:
    if stored := _stored(documents):
        return stored
    records, _ = load_records(documents.finished)
    return {record.content_id for record in records.values()}


def _stored(folder: Folder) -> set[str]:
    return set(read_json(folder.corpus)) if folder.corpus.exists() else set()


def _save(folder: Folder, ids: set[str]) -> None:
    folder.corpus.write_whole(json.dumps(sorted(ids)).encode())


NEW, CHANGED, OUTDATED, CURRENT, ORPHANED = "new", "changed", "outdated", "current", "orphaned"
DAMAGED = "damaged"
"""The input's record is missing or unreadable. A damaged output is simply made again."""


def batch_status(
    inputs: Store,
    outputs: Store,
    models: Mapping[str, str],
    settings: Mapping[str, Any],
) -> dict[str, str]:
    """Give each batch of either side its state, in order of name."""
    incomplete = outputs.incomplete()

    def state(batch: str) -> str:
        if batch in inputs.damaged:
            return DAMAGED
        if batch not in inputs.records:
            return ORPHANED
        content_id = inputs.records[batch].content_id
        return status_of(outputs.records.get(batch), content_id, incomplete, models, settings)

    batches = {*inputs.records, *inputs.damaged, *outputs.records, *outputs.damaged}
    return {batch: state(batch) for batch in sorted(batches)}


def status_of(
    made: BatchRecord | None,
    content_id: str,
    incomplete: Collection[str],
    models: Mapping[str, str],
    settings: Mapping[str, Any],
) -> str:
    """The state of an output's batch, whose input is there and has this id."""
    if made is None:
        return NEW
    if made.input_fingerprint != content_id or made.batch in incomplete:
        return CHANGED
    return CURRENT if (made.models, made.settings) == (models, as_json(settings)) else OUTDATED
