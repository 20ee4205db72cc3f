"""The per-user folder for whatever is built once a host: kernels, vectors, Horovod's wheel."""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path


def cache_folder(name: str) -> Path:
    """Return the cache's subfolder `name` to write in, creating it if need be.

    Unless the user chose the cache, a temporary one stands in for one that cannot be written.
    """
    if chosen := os.environ.get("SPARKFCM_CACHE"):
        return _made(Path(chosen, name))
    with suppress(OSError, RuntimeError):  # the latter if the user has no home
        if os.access(folder := _made(_usual_cache() / name), os.W_OK):
            return folder
    return _made(_temporary_cache() / name)


def filled_folder(name: str) -> Path:
    """Like `cache_folder`, but one that `setup` has filled serves even if it is now read-only."""
    with suppress(OSError, RuntimeError):
        folder = Path(os.environ.get("SPARKFCM_CACHE") or _usual_cache(), name)
        if os.listdir(folder):
            return folder
    return cache_folder(name)


def _usual_cache() -> Path:
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "sparkfcm")


def _temporary_cache() -> Path:
    """The cache holds code that we run, so nobody else may have put anything in it."""
    folder = Path(tempfile.gettempdir(), f"sparkfcm-cache-{os.getuid()}")
    with suppress(FileExistsError):
        folder.mkdir(mode=0o700)
    found = folder.lstat()
    if not stat.S_ISDIR(found.st_mode) or found.st_uid != os.getuid() or found.st_mode & 0o022:
        raise PermissionError(
            f"the home folder cannot hold the cache, and {folder} is not yours alone; "
            "set SPARKFCM_CACHE to a folder that you can write to"
        )
    return folder


def _made(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    return folder
