"""Moves model folders between the driver's disk, their URIs and the executors."""

import atexit
import json
import os
import shutil
import tempfile
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from pyspark import SparkFiles
from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.manifest import MANIFEST, TEACHER_FILES, parse_manifest
from sparkfcm.models.model import M, StoredModel
from sparkfcm.models.publishing import find_manifest, publish
from sparkfcm.primitives.local_files import BOOKKEEPING
from sparkfcm.spark.failures import explained
from sparkfcm.spark.io.locks import exclusive
from sparkfcm.spark.io.storage import Location, local_path


def is_model(spark: SparkSession, where: str | os.PathLike[str]) -> bool:
    with explained():
        return find_manifest(Location.of(spark, where)) is not None


def publish_model(spark: SparkSession, source: Path, where: str | os.PathLike[str]) -> None:
    with explained():
        publish(source, Location.of(spark, where), exclusive)


def fetch_model(spark: SparkSession, where: str | os.PathLike[str]) -> Path:
    """Return a local folder with the model: its own, or a copy that lasts as long as we run."""
    if (local := local_path(where)) and (local / MANIFEST).exists():
        return local
    with explained():
        root = Location.of(spark, where)
        if not root.exists():
            raise SparkfcmError(f"{root} does not exist. Check the model's path.")
        manifest = find_manifest(root)
        if manifest is None:
            raise SparkfcmError(f"{root} is not a sparkfcm model. Give the output of `train`.")
        copy = Path(tempfile.mkdtemp(dir=_scratch()))
        manifest.download(copy / MANIFEST)
        for name in set(root.names()) - {MANIFEST, BOOKKEEPING}:
            (root / name).download(copy / name)
        return copy


def ship(spark: SparkSession, file: Path, name: str | None = None) -> str:
    """Send each executor a file, once, under a name made from its content, by default its own.

    Returns the name to `locate`.
    Spark reads a file whenever an executor first wants it, and refuses one name from two paths. So
    it is given our own link to the content, which outlives the model's folder.
    """
    context = spark.sparkContext
    kept = _scratch() / context.applicationId / (name or file.name)
    if not kept.exists():
        kept.parent.mkdir(exist_ok=True)
        try:
            kept.hardlink_to(file.resolve())
        except OSError:  # on another device
            shutil.copyfile(file, kept)
        context.addFile(kept.as_uri())
    return kept.name


def locate(name: str) -> Path:
    """In a task, find a file that was shipped."""
    return Path(SparkFiles.get(name))


@cache
def _scratch() -> Path:
    folder = tempfile.mkdtemp(prefix="sparkfcm-models-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return Path(folder)


def open_model(spark: SparkSession, where: str | os.PathLike[str], kind: type[M]) -> M:
    """Open the model at a URI, after checking that it is whole and of the right kind."""
    return kind.load(fetch_model(spark, where), str(where))


class Shipped(NamedTuple):
    """All that a task's closure needs to carry of some models: their manifests, or None."""

    manifests: tuple[str | None, ...]

    @classmethod
    def of(
        cls, spark: SparkSession, *models: StoredModel | None, teacher: bool = False
    ) -> "Shipped":
        """A teacher's files are large, so they go only on request."""
        for role, file in (item for model in models if model for item in model.files.items()):
            if teacher or role not in TEACHER_FILES:
                ship(spark, file)
        return cls(tuple(json.dumps(m.manifest.as_stored()) if m else None for m in models))

    def open(self) -> list[Any]:
        """In a task: the models, as they were given."""
        return [
            m and StoredModel.open(parse_manifest(json.loads(m)), locate) for m in self.manifests
        ]
