"""Moves model folders between the driver's disk, their URIs and the executors.

A model folder is a manifest and files named by their content. So a new model's files go in beside
the old one's, and replacing the manifest is the one step that publishes it.
"""

import atexit
import json
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Generic, NamedTuple, cast, overload

from pyspark import SparkFiles
from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.manifest import FORMAT, MANIFEST, kind_of, parse_manifest
from sparkfcm.models.model import M, Model
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.locks import exclusive
from sparkfcm.spark.io.storage import Location, local_path
from sparkfcm.spark.io.tables.layouts import BOOKKEEPING

_WRITTEN = f"{BOOKKEEPING}/written"
"""Holds an empty file for each file that was published here, so that no other is ever deleted."""

_NEXT_MANIFEST = f"{BOOKKEEPING}/next-{MANIFEST}"


def is_model(spark: SparkSession, where: str | os.PathLike[str]) -> bool:
    with explained():
        return _manifest(Location.of(spark, where)) is not None


def check_model_output(spark: SparkSession, where: str | os.PathLike[str], kind: str) -> None:
    """Refuse an output that is neither vacant nor a model of `kind`. Call it before training."""
    with explained():
        root = Location.of(spark, where)
        unfinished, manifest = (root / _WRITTEN).exists(), _manifest(root)
        if not (root.is_vacant() or unfinished or manifest or _only_locked(root)):
            raise SparkfcmError(
                f"{root} exists and is not a sparkfcm model, so it will not be replaced. "
                "Give a new or empty folder as the output."
            )
        found = _kind(manifest.read_bytes()) if manifest else None
        if found and found != kind:
            raise SparkfcmError(
                f"{root} is a model of {found}, so a model of {kind} will not replace it. "
                "Give another folder as the output."
            )


def publish_model(spark: SparkSession, source: Path, where: str | os.PathLike[str]) -> None:
    """Copy the local model folder `source` to `where`, whole or not at all."""
    kind = _kind((source / MANIFEST).read_bytes())
    check_model_output(spark, where, kind)
    with explained():
        root = Location.of(spark, where)
        with exclusive(root, root / BOOKKEEPING) as recheck:
            check_model_output(spark, where, kind)  # another run may have published since
            if (root / _NEXT_MANIFEST).exists():
                (root / _NEXT_MANIFEST).replace(root / MANIFEST)
            names = {file.name for file in source.iterdir() if file.is_file()} - {MANIFEST}
            upload = root / BOOKKEEPING / "upload"
            for name in sorted(names):
                (root / _WRITTEN / name).write_bytes(b"")
                upload.upload(source / name)
                upload.replace(root / name)
            recheck()
            (root / _NEXT_MANIFEST).write_whole((source / MANIFEST).read_bytes())
            (root / _NEXT_MANIFEST).replace(root / MANIFEST)
            for name in set((root / _WRITTEN).names()) - names:
                (root / name).delete()
                (root / _WRITTEN / name).delete()


def fetch_model(spark: SparkSession, where: str | os.PathLike[str]) -> Path:
    """Return a local folder with the model: its own, or a copy that lasts as long as we run."""
    if (local := local_path(where)) and (local / MANIFEST).exists():
        return local
    with explained():
        root = Location.of(spark, where)
        if not root.exists():
            raise SparkfcmError(f"{root} does not exist. Check the model's path.")
        manifest = _manifest(root)
        if manifest is None:
            raise SparkfcmError(f"{root} is not a sparkfcm model. Give the output of `train`.")
        copy = Path(tempfile.mkdtemp(dir=_scratch()))
        manifest.download(copy / MANIFEST)
        for name in set(root.names()) - {MANIFEST, BOOKKEEPING}:
            (root / name).download(copy / name)
        return copy


def ship(spark: SparkSession, file: Path) -> str:
    """Send each executor a file that is named by its content, once; return the name to `locate`.

    Spark reads a file whenever an executor first wants it, and refuses one name from two paths. So
    it is given our own link to the content, which outlives the model's folder.
    """
    context = spark.sparkContext
    kept = _scratch() / context.applicationId / file.name
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        try:
            kept.hardlink_to(file.resolve())
        except OSError:  # on another device
            shutil.copyfile(file, kept)
        context.addFile(kept.as_uri())
    return file.name


def locate(name: str) -> Path:
    """In a task, find a file that was shipped."""
    return Path(SparkFiles.get(name))


def _manifest(root: Location) -> Location | None:
    """A model's manifest. Where a rename cannot overwrite, a kill may leave only the next one."""
    for file in (root / MANIFEST, root / _NEXT_MANIFEST):
        if file.exists():
            try:
                return file if json.loads(file.read_bytes())["format"] == FORMAT else None
            except (ValueError, LookupError, TypeError):
                return None
    return None


def _kind(manifest: bytes) -> str:
    return kind_of(json.loads(manifest))


def _only_locked(root: Location) -> bool:
    return root.names() == [BOOKKEEPING] and set((root / BOOKKEEPING).names()) <= {"lock", "leases"}


@cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="sparkfcm-models-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


class Shipped(NamedTuple, Generic[M]):
    """All that a task's closure needs to carry of a model."""

    manifest: str

    def open(self) -> M:
        return cast(M, Model.open(parse_manifest(json.loads(self.manifest)), locate))


def open_model(spark: SparkSession, where: str | os.PathLike[str], kind: type[M]) -> M:
    """Open the model at a URI, after checking that it is whole and of the right kind."""
    return kind.load(fetch_model(spark, where), str(where))


@overload
def ship_model(spark: SparkSession, model: M) -> Shipped[M]: ...
@overload
def ship_model(spark: SparkSession, model: None) -> None: ...
def ship_model(spark: SparkSession, model: M | None) -> Shipped[M] | None:
    if model is None:
        return None
    for file in model.files.values():
        ship(spark, file)
    return Shipped(json.dumps(model.manifest.as_stored()))


def open_shipped(shipped: Shipped[M] | None) -> M | None:
    return None if shipped is None else shipped.open()
