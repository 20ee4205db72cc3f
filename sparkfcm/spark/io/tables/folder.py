"""Where everything lies inside a store, and how a new batch takes the old one's place."""

import uuid
from dataclasses import dataclass

from sparkfcm.errors import SparkfcmError
from sparkfcm.primitives.local_files import BOOKKEEPING
from sparkfcm.spark.io.storage import Location
from sparkfcm.spark.io.tables.layouts import LAYOUTS, Layout, Table
from sparkfcm.spark.io.tables.records import BatchRecord, read_json

MARKER = f"{BOOKKEEPING}/store.json"


def layout_at(root: Location) -> Layout | None:
    """The kind of store at `root`, or None if there is none."""
    if not (root / MARKER).exists():
        return None
    marker = read_json(root / MARKER)
    layout = LAYOUTS.get(marker["kind"])
    if layout is None or marker["format_version"] > layout.format_version:
        raise SparkfcmError(
            f"{root} holds {marker['kind']} in format version {marker['format_version']}, "
            "which is newer than this release of sparkfcm. Upgrade sparkfcm."
        )
    return layout


@dataclass(frozen=True)
class Folder:
    root: Location
    layout: Layout

    @property
    def bookkeeping(self) -> Location:
        return self.root / BOOKKEEPING

    @property
    def finished(self) -> Location:
        """Holds the records of the batches that are in place."""
        return self.bookkeeping / "batches"

    @property
    def pending(self) -> Location:
        """Holds the records of the batches that are committed, but perhaps still staged."""
        return self.bookkeeping / "pending"

    @property
    def corpus(self) -> Location:
        """Lists the ids of the corpus that the store holds, or was made from."""
        return self.bookkeeping / "corpus.json"

    @property
    def staging_places(self) -> list[Location]:
        """Where rows may wait, the best first.

        A recursive glob over a table would find staged files, so a store that is itself a table
        stages beside itself, unless a rename could not reach it from there.
        """
        root, inside = self.root, self.bookkeeping / "staging"
        if self.layout.main.folder or root.parent == root or (root.local and root.local.is_mount()):
            return [inside]
        return [root.parent / f".{root.name}.sparkfcm-staging", inside]

    def table(self, table: Table) -> Location:
        return self.root / table.folder if table.folder else self.root

    def batch(self, table: Table, batch: str) -> Location:
        return self.table(table) / f"batch={batch}"


def staged_table(staging: Location, table: Table) -> Location:
    return staging / "ready" / table.name


def staged_batch(staging: Location, table: Table, batch: str) -> Location:
    return staged_table(staging, table) / f"batch={batch}"


def swap_in(folder: Folder, staging: Location, record: BatchRecord) -> None:
    """Retire the old batch from every table, and only then bring in the new, `runs` last.

    A batch is committed once its record is in `pending`. From then on `Store` reads the new files
    wherever they are, and each step here can be repeated, so any later run can finish the work.
    """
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
