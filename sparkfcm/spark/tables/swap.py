"""Puts a committed batch in place of the old one.

A batch is committed once its record is in `pending`. From then on `Store` reads the new files
wherever they are, and each step here can be repeated, so any later run can finish the work.
"""

import uuid

from sparkfcm.spark.storage import Location
from sparkfcm.spark.tables.folder import Folder, staged_batch
from sparkfcm.spark.tables.records import BatchRecord


def swap_in(folder: Folder, staging: Location, record: BatchRecord) -> None:
    """Retire the old batch from every table, and only then bring in the new, `runs` last."""
    batch, tables = record.batch, folder.layout.tables
    for table in reversed(tables):
        live = folder.batch(table, batch)
        if live.exists() and set(live.names()).isdisjoint(record.files_of(table)):
            live.move(staging / "retired" / uuid.uuid4().hex)
    for table in tables:
        for place in folder.staging_places:
            _bring_in(staged_batch(place, table, batch), folder.batch(table, batch))
    pending, finished = folder.pending / f"{batch}.json", folder.finished / f"{batch}.json"
    if record.is_removal:
        finished.delete()
        pending.delete()
    else:
        pending.replace(finished)


def _bring_in(staged: Location, live: Location) -> None:
    names = staged.names()
    if names and not live.exists():
        staged.move(live)
        return
    # Where a rename is a copy, a kill can leave a folder partly moved.
    for name in names:
        (staged / name).replace(live / name)
