"""What one Python has. This travels by value, since an executor may lack the package itself."""

import hashlib
import importlib
import os
import platform
import socket
import sys
import tempfile
from contextlib import suppress
from importlib import metadata, util
from pathlib import Path
from typing import Any

LIBRARIES = ("numpy", "pandas", "pyarrow", "numba")


def probe(distributions: tuple[str, ...], *, load_horovod: bool) -> dict[str, Any]:
    """Facts about this process. `horovod` and `cache` hold what is wrong with them, if anything."""
    versions = {}
    for name in distributions:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    source = _source_digest()
    return {
        "host": socket.gethostname(),
        "parent": os.getppid(),  # an executor's workers have one parent
        "python": f"{platform.python_version()} at {sys.executable}",
        "versions": versions,
        "source": source,
        "horovod": _horovod_fault() if load_horovod else None,
        "cache": _cache_fault() if source else None,
    }


def _source_digest() -> str | None:
    package = util.find_spec("sparkfcm")
    if package is None or package.origin is None:
        return None
    files = sorted(Path(package.origin).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(map(Path.read_bytes, files))).hexdigest()[:8]


def _horovod_fault() -> str | None:
    try:
        built = importlib.import_module("horovod.torch").gloo_built()
    except Exception as error:  # A build for another torch fails in several ways.
        return str(error).partition("\n")[0]
    return None if built else "it was built without Gloo"


def _cache_fault() -> str | None:
    try:
        kernels = importlib.import_module("sparkfcm.cache").cache_folder("kernels")
        tempfile.TemporaryFile(dir=kernels).close()
    except OSError as error:
        return str(error)
    return None
