"""Whether the parts that `sparkfcm setup` installs are there. Checking imports none of them."""

from importlib.machinery import PathFinder
from importlib.util import find_spec

from sparkfcm.errors import SparkfcmError

DEFAULT_PIPELINE = "en_core_web_lg"


def has_horovod() -> bool:
    """A plain `pip install horovod` succeeds without the native library, so look for that."""
    package = find_spec("horovod")
    if package is None or find_spec("torch") is None:
        return False
    folders = [f"{folder}/torch" for folder in package.submodule_search_locations or []]
    return PathFinder.find_spec("mpi_lib_v2", folders) is not None


def has_pipeline(name: str = DEFAULT_PIPELINE) -> bool:
    return name.isidentifier() and find_spec(name) is not None


def require_horovod() -> None:
    if not has_horovod():
        raise SparkfcmError(
            "training on several workers needs Horovod, which is not installed; "
            "run `sparkfcm setup`, or pass --workers 1"
        )


def require_pipeline(name: str = DEFAULT_PIPELINE) -> None:
    """Stop unless spaCy's pipeline package `name` is installed."""
    if not has_pipeline(name):
        fix = "sparkfcm setup" if name == DEFAULT_PIPELINE else f"python -m spacy download {name}"
        raise SparkfcmError(f"the spaCy pipeline {name!r} is not installed; run `{fix}`")
