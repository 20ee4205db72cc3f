"""Whether the parts that `sparkfcm setup` installs are there. Checking imports none of them."""

import json
from importlib.metadata import distributions, version
from importlib.util import find_spec
from pathlib import Path

from sparkfcm.errors import SparkfcmError

DEFAULT_PIPELINE = "en_core_web_lg"

HOROVOD_BUILD = "0.28.1+iface"
"""The release, and a label for the line that `install/build-horovod.sh` mends in it."""


def torch_version() -> str | None:
    return version("torch") if any(distributions(name="torch")) else None


def has_horovod() -> bool:
    """Is Horovod there with a native library built for this torch? Plain pip installs none."""
    package = find_spec("horovod")
    if package is None or package.origin is None:
        return False
    try:
        built_for = json.loads(Path(package.origin).with_name("metadata.json").read_bytes())
    except (OSError, ValueError):
        return False
    return "pytorch" in built_for and built_for["pytorch"] == torch_version()


def has_pipeline(name: str = DEFAULT_PIPELINE) -> bool:
    return name.isidentifier() and find_spec(name) is not None


def require_horovod() -> None:
    if not has_horovod():
        raise horovod_unusable("is not installed")


def horovod_unusable(cause: str) -> SparkfcmError:
    return SparkfcmError(
        f"training on several workers needs Horovod, which {cause}; "
        "run `sparkfcm setup`, or train with --workers 1"
    )


def require_pipeline(name: str = DEFAULT_PIPELINE) -> None:
    """Stop unless spaCy's pipeline package `name` is installed."""
    if not has_pipeline(name):
        fix = "sparkfcm setup" if name == DEFAULT_PIPELINE else f"python -m spacy download {name}"
        raise SparkfcmError(f"the spaCy pipeline {name!r} is not installed; run `{fix}`")
