"""Files and folders at any URI that Hadoop can reach, as the driver sees them."""

import os
import re
import uuid
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.spark.internals import java, session_state

GLOB_CHARACTER = re.compile(r"[\\*?\[\]{}]")
CATALOG = "catalog:"

_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:")
_FILE_SCHEME = re.compile(r"(?i)file:(//[^/]*)?(?=/)")


def hadoop_package(spark: SparkSession) -> Any:
    """Java's `org.apache.hadoop.fs`."""
    return java(spark).org.apache.hadoop.fs


def file_system(spark: SparkSession, path: Any) -> Any:
    """Hadoop's `FileSystem` for a `Path`."""
    return path.getFileSystem(session_state(spark).newHadoopConf())


def expand_glob(spark: SparkSession, pattern: str) -> list[str]:
    """The URIs that match. They are fetched as one string, as each call to the JVM is slow."""
    hadoop = hadoop_package(spark)
    path = hadoop.Path(pattern)
    paths = hadoop.FileUtil.stat2Paths(file_system(spark, path).globStatus(path))
    if not paths:
        return []
    return str(java(spark).scala.Predef.genericWrapArray(paths).mkString("\0")).split("\0")


def escape_glob(uri: str) -> str:
    """A glob that matches `uri` alone."""
    return GLOB_CHARACTER.sub(r"\\\g<0>", uri)


def local_path(where: str | os.PathLike[str]) -> Path | None:
    """The absolute path that a plain path or a `file:` URI names; None for any other URI."""
    text = os.fspath(where)
    if not text:
        raise UsageError("A path is empty. Give a local path or a URI.")
    if scheme := _FILE_SCHEME.match(text):
        return Path(os.path.normpath(text[scheme.end() :]))
    if (scheme := _SCHEME.match(text)) and text.startswith("/", scheme.end()):
        return None
    return Path(text).expanduser().resolve()


def _check_scheme(text: str) -> None:
    """Refuse what was meant as a URI and would make a local folder, such as `s3:bucket`."""
    if text.startswith(CATALOG):
        raise UsageError(
            f"{text} names a catalog table, and only the input of `ingest` can be one. "
            "Give a folder; `register` adds a folder of tables to a catalog."
        )
    scheme, top = _SCHEME.match(text), text.partition("/")[0]
    if scheme and local_path(text) and not _FILE_SCHEME.match(text) and not os.path.exists(top):
        raise UsageError(
            f"{text} is neither a URI nor plainly a path. "
            f"Write {scheme[0]}//... for a URI, or ./{text} for a local path."
        )


def _check_spelling(spark: SparkSession, text: str) -> None:
    """Refuse a path that Java would garble, since it would write to another one."""
    if text.isascii():
        return
    shown = os.fsencode(text).decode(errors="backslashreplace")
    if re.search("[\ud800-\udfff]", text):
        raise UsageError(f"Spark cannot use {shown}, as its name is not UTF-8. Use another name.")
    encoding = java(spark).System.getProperty("sun.jnu.encoding")
    if text.startswith("file:") and encoding != "UTF-8":
        raise SparkfcmError(
            f"This session's Java spells file names in {encoding}, so it cannot use {shown}. "
            "Start Spark with LC_ALL=C.UTF-8, or use a path in ASCII."
        )


@dataclass(frozen=True)
class Location:
    """A file or folder, which need not exist. `uri` is what to hand to Spark."""

    uri: str
    _files: Any = field(repr=False, compare=False)
    _hadoop_path: Any = field(repr=False, compare=False)

    @classmethod
    def of(cls, spark: SparkSession, where: str | os.PathLike[str]) -> Self:
        """Resolve a URI. A plain path is local, whatever the cluster's default file system."""
        _check_scheme(os.fspath(where))
        local = local_path(where)
        text = f"file:{local}" if local else os.fspath(where)
        _check_spelling(spark, text)
        hadoop_path = hadoop_package(spark).Path
        path = hadoop_path(text)
        files = file_system(spark, path)
        uri = files.makeQualified(path).toString()
        if uri.startswith("file:"):
            files = files.getRawFileSystem()  # writes no checksum file beside each of ours
        return cls(uri, files, hadoop_path)

    def __truediv__(self, name: str) -> Self:
        return replace(self, uri=f"{self.uri.removesuffix('/')}/{name}")

    def __str__(self) -> str:
        return str(self.local or self.uri)

    @property
    def name(self) -> str:
        return self.uri.rpartition("/")[2]

    @property
    def parent(self) -> Self:
        """The folder that holds this one. The root is its own parent."""
        parent = self._path.getParent()
        return self if parent is None else replace(self, uri=parent.toString())

    @property
    def local(self) -> Path | None:
        """The path on the driver's disk, or None on any other file system."""
        return Path(self.uri.removeprefix("file:")) if self.uri.startswith("file:") else None

    @property
    def _path(self) -> Any:
        return self._hadoop_path(self.uri)

    def exists(self) -> bool:
        return bool(self._files.exists(self._path))

    def is_folder(self) -> bool:
        return bool(self._files.isDirectory(self._path))

    def size(self) -> int:
        return int(self._files.getFileStatus(self._path).getLen())

    def total_size(self) -> int:
        """The bytes of all that a folder holds."""
        return int(self._files.getContentSummary(self._path).getLength())

    def modified(self) -> float:
        """Seconds since the epoch, by the file system's own clock."""
        return float(self._files.getFileStatus(self._path).getModificationTime()) / 1000

    def names(self) -> list[str]:
        """What the folder holds, sorted, without dot files; nothing if there is no folder."""
        if not self.is_folder():
            return []
        names = (status.getPath().getName() for status in self._files.listStatus(self._path))
        return sorted(name for name in names if not name.startswith("."))

    def is_vacant(self) -> bool:
        """Whether there is nothing here, or only a folder with nothing at all in it."""
        if not self.exists():
            return True
        return self.is_folder() and len(self._files.listStatus(self._path)) == 0

    def make_folder(self) -> None:
        if not self._files.mkdirs(self._path):
            raise SparkfcmError(f"Cannot create the folder {self}. Check that you may write there.")

    def read_bytes(self) -> bytes:
        """Read a small file. Use `download` for large ones."""
        stream = self._files.open(self._path)
        try:
            return bytes(stream.readAllBytes())
        finally:
            stream.close()

    def write_bytes(self, content: bytes) -> None:
        """Write a small file in place. Use `upload` for large ones."""
        stream = self._files.create(self._path, True)
        try:
            stream.write(content)
        finally:
            stream.close()

    def write_whole(self, content: bytes) -> None:
        """Write a small file that no reader ever sees in part."""
        draft = self.parent / f".{uuid.uuid4().hex}.draft"
        draft.write_bytes(content)
        draft.replace(self)

    def move(self, target: "Location") -> None:
        """Rename to a name that is free. Hadoop would nest a folder inside an existing one."""
        if target.exists():
            raise SparkfcmError(f"Cannot move {self} to {target}, which exists already.")
        target.parent.make_folder()
        if not self._files.rename(self._path, target._path):
            raise SparkfcmError(f"Cannot move {self} to {target}. Check that you may write there.")

    def replace(self, target: "Location") -> None:
        """Rename a file over another: in one step locally, elsewhere after deleting the other."""
        if self.local and target.local:
            self.local.replace(target.local)
        else:
            target.delete()
            self.move(target)

    def delete(self) -> None:
        """Remove the file, or the folder with all that it holds, if there is one."""
        if not self._files.delete(self._path, True) and self.exists():
            raise SparkfcmError(f"Cannot delete {self}. Check that you may write there.")

    def upload(self, source: Path) -> None:
        """Copy a file from the driver's disk to here."""
        self._files.copyFromLocalFile(False, True, self._local_path(source), self._path)

    def download(self, target: Path) -> None:
        """Copy this file to the driver's disk."""
        self._files.copyToLocalFile(False, self._path, self._local_path(target), True)

    def _local_path(self, path: Path) -> Any:
        return self._hadoop_path(f"file:{path.resolve()}")
