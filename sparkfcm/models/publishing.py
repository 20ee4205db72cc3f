"""Puts a model in its output folder, whole or not at all.

A model folder is a manifest and files named by their content. So a new model's files go in beside
the old one's, and replacing the manifest is the one step that publishes it.
"""

import json
from collections.abc import Callable
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, TypeAlias

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.manifest import FORMAT, MANIFEST, kind_of
from sparkfcm.primitives.local_files import BOOKKEEPING, Recheck

Place: TypeAlias = Any  # a `LocalPath` or, in a job, a `Location` on any of Hadoop's file systems

_WRITTEN = f"{BOOKKEEPING}/written"
"""Holds an empty file for each file that was published here, so that no other is ever deleted."""

_NEXT_MANIFEST = f"{BOOKKEEPING}/next-{MANIFEST}"


def check_output(root: Place, kind: str) -> None:
    """Refuse an output that is neither vacant nor a model of `kind`. Call it before training."""
    unfinished, manifest = (root / _WRITTEN).exists(), find_manifest(root)
    if not (root.is_vacant() or unfinished or manifest or _only_locked(root)):
        raise SparkfcmError(
            f"{root} exists and is not a sparkfcm model, so it will not be replaced. "
            "Give a new or empty folder as the output."
        )
    found = kind_of(json.loads(manifest.read_bytes())) if manifest else None
    if found and found != kind:
        raise SparkfcmError(
            f"{root} is a model of {found}, so a model of {kind} will not replace it. "
            "Give another folder as the output."
        )


def publish(
    source: Path, root: Place, lock: Callable[[Place, Place], AbstractContextManager[Recheck]]
) -> None:
    """Copy the local model folder `source` to `root`."""
    kind = kind_of(json.loads((source / MANIFEST).read_bytes()))
    check_output(root, kind)
    with lock(root, root / BOOKKEEPING) as recheck:
        check_output(root, kind)  # another run may have published since
        if (root / _NEXT_MANIFEST).exists():
            (root / _NEXT_MANIFEST).replace(root / MANIFEST)
        names = {file.name for file in source.iterdir() if file.is_file()} - {MANIFEST}
        upload = root / BOOKKEEPING / "upload"
        (root / _WRITTEN).make_folder()
        for name in sorted(names):
            (root / _WRITTEN / name).write_bytes(b"")
            upload.upload(source / name)
            upload.replace(root / name)
        recheck()
        upload.upload(source / MANIFEST)
        upload.replace(root / _NEXT_MANIFEST)
        (root / _NEXT_MANIFEST).replace(root / MANIFEST)
        for name in set((root / _WRITTEN).names()) - names:
            (root / name).delete()
            (root / _WRITTEN / name).delete()


def find_manifest(root: Place) -> Place | None:
    """A model's manifest. Where a rename cannot overwrite, a kill may leave only the next one."""
    for file in (root / MANIFEST, root / _NEXT_MANIFEST):
        if file.exists():
            try:
                return file if json.loads(file.read_bytes())["format"] == FORMAT else None
            except (ValueError, LookupError, TypeError):
                return None
    return None


def _only_locked(root: Place) -> bool:
    return root.names() == [BOOKKEEPING] and set((root / BOOKKEEPING).names()) <= {"lock", "leases"}
