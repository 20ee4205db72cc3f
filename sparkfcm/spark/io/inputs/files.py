"""From the files, folders and globs that a user names to one list of files."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Self

import pyarrow as pa
from pyspark.sql import SparkSession
from pyspark.sql import functions as F

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.formats import listing
from sparkfcm.formats.files import common_root
from sparkfcm.formats.listing import File, is_hidden, readable
from sparkfcm.spark.io.inputs import remote
from sparkfcm.spark.io.storage import (
    CATALOG,
    GLOB_CHARACTER,
    Location,
    escape_glob,
    expand_glob,
    local_path,
)

_DATE = re.compile(r"(\d{4})\D?(\d\d)\D?(\d\d)")


@dataclass
class InputFiles:
    spark: SparkSession
    root: str = ""  # the folder that holds them all
    patterns: list[str] = field(default_factory=list)  # each input as an absolute glob
    local: list[File] = field(default_factory=list)
    remote: list[File] = field(default_factory=list)
    remote_patterns: list[str] = field(default_factory=list)
    passed_over: int = 0  # empty files and hidden ones

    @classmethod
    def find(cls, spark: SparkSession, inputs: Sequence[str], batch: str) -> Self:
        """List the inputs, of which there may be no file. A path that looks wrong is an error."""
        found = cls(spark)
        folders = [found._add(where, batch) for where in dict.fromkeys(inputs)]
        found.root = common_root(readable(os.fsencode(folder)) for folder in folders)
        found.local, found.remote = sorted(set(found.local)), sorted(set(found.remote))
        return found

    @property
    def files(self) -> list[File]:
        return self.local + self.remote

    def fingerprint(self) -> str:
        """Changes with any file's name, size or time. Batches store it, so keep its formula."""
        uris = [b"file:" + file.path for file in self.local] + [file.path for file in self.remote]
        sizes, times = [f.size for f in self.files], [f.modified * 1000 for f in self.files]
        files = self.spark.createDataFrame(pa.table([uris, sizes, times], ["uri", "size", "time"]))
        hashes = files.select(F.xxhash64(*files.columns).alias("hash")).toArrow()
        return str(sum(hashes["hash"].to_pylist()))

    def _add(self, where: str, batch: str) -> str:
        """Add one input's files, and return the folder that holds them."""
        pattern, folder, named = self._resolve(where)
        self.patterns.append(readable(os.fsencode(pattern)))
        matches = self._expand(pattern)
        if not matches:
            if not (
                self._is_day_without_files(pattern, batch) or (not named and self._is_bare(folder))
            ):
                problem = "does not exist" if named else "matches no file"
                shown = readable(os.fsencode(re.sub(r"\\(.)", r"\1", pattern)))
                raise SparkfcmError(f"{shown} {problem}. Check the path.")
            return folder
        if pattern.startswith("/"):
            files, passed_over = listing.list_files(matches, named=named)
            self.local += files
        else:
            files, passed_over = remote.list_files(self.spark, pattern, matches)
            self.remote += files
            self.remote_patterns.append(pattern)
        self.passed_over += passed_over
        return folder

    def _resolve(self, where: str) -> tuple[str, str, bool]:
        """An absolute glob, the folder below which it matches, and whether it is a plain name.

        What exists is taken literally, whatever its characters.
        """
        if where.startswith(CATALOG):
            raise UsageError(f"{where} is a catalog table, which needs --format table")
        if path := local_path(where):
            full, exists, is_folder = str(path), os.path.exists(path), os.path.isdir(path)
            if exists and not is_folder and not os.path.isfile(path):
                raise SparkfcmError(f"{where} is a pipe or a device. Save its content to a file.")
        else:
            location = Location.of(self.spark, where)
            full, exists, is_folder = location.uri, location.exists(), location.is_folder()
            if exists and not is_folder and is_hidden(location.name):
                raise SparkfcmError(f"Spark takes {where} for a hidden file. Rename it.")
        wild = None if exists else GLOB_CHARACTER.search(where)
        if wild is None:
            return escape_glob(full), full if is_folder else full.rpartition("/")[0], True
        fixed = where[: where.rfind("/", 0, wild.start()) + 1]
        folder = str(local_path(fixed or ".") or Location.of(self.spark, fixed)).removesuffix("/")
        return f"{escape_glob(folder)}/{where.removeprefix(fixed)}", folder, False

    def _expand(self, pattern: str) -> list[str]:
        if pattern.startswith("/"):
            return listing.expand_glob(pattern)
        return expand_glob(self.spark, pattern)

    def _is_bare(self, folder: str) -> bool:
        """Whether the folder is there, with nothing in it that a glob could have been meant for."""
        names = (path.rpartition("/")[2] for path in self._expand(f"{escape_glob(folder)}/*"))
        return bool(self._expand(escape_glob(folder))) and all(map(is_hidden, names))

    def _is_day_without_files(self, pattern: str, batch: str) -> bool:
        """Whether the path names the batch's date, and other days are there but not this one.

        A mistyped folder is not there at all, and a disk that is not mounted shows no other day.
        """
        date = _DATE.search(batch)
        day = date and re.match(".*" + r"\D*".join(date.groups()), pattern)
        if not day:
            return False
        return not self._expand(f"{day[0]}*") and bool(self._expand(f"{os.path.dirname(day[0])}/*"))
