"""The per-user folder for whatever is built once a host: kernels, vectors, Horovod's wheel."""

import os
from pathlib import Path


def cache_folder(name: str) -> Path:
    """Return the cache's subfolder `name`, creating it if need be."""
    default = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "sparkfcm"
    folder = Path(os.environ.get("SPARKFCM_CACHE") or default) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder
