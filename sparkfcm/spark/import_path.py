"""Lets Python processes that the JVM starts import PySpark from its files, not from archives."""

import os
import sys


def prefer_installed_pyspark() -> None:
    """Drop the archives that Spark puts on `sys.path`, if they only repeat the installed package.

    Code in an archive is compiled at every import, and each task rereads every archive's index.
    """
    inside_package = tuple(os.path.join(os.path.realpath(path), "pyspark", "") for path in sys.path)
    for archive in [path for path in sys.path if os.path.realpath(path).startswith(inside_package)]:
        sys.path.remove(archive)
        sys.path_importer_cache.pop(archive, None)
