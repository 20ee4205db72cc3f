"""A model's manifest. Reading one needs no NumPy, so that looking at a model is instant."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from sparkfcm.errors import SparkfcmError

MANIFEST = "manifest.json"
FORMAT = "sparkfcm-model"
FORMAT_VERSION = 1


def seal(manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Add the `id`: a hash of the rest, which names the other files by their own hashes."""
    content = json.dumps({k: v for k, v in manifest.items() if k != "id"}, sort_keys=True)
    return {
        **json.loads(json.dumps(manifest)),
        "id": hashlib.sha256(content.encode()).hexdigest()[:16],
    }


def write_manifest(folder: Path, manifest: Mapping[str, Any]) -> dict[str, Any]:
    """Store a manifest, and return it with its id."""
    sealed = seal(manifest)
    (folder / MANIFEST).write_text(json.dumps(sealed, indent=2) + "\n", encoding="utf-8")
    return sealed


def read_manifest(folder: Path, kind: str | None = None, name: str | None = None) -> dict[str, Any]:
    """Read and check a manifest. Messages call the model `name`, by default its folder."""
    name = name or str(folder)
    if not (folder / MANIFEST).is_file():
        raise SparkfcmError(f"{name} is not a model: it has no {MANIFEST}; `train` makes one")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
    except ValueError as error:
        raise _damaged(name, f"{MANIFEST} is not JSON ({error})") from None
    if not isinstance(manifest, dict) or manifest.get("format") != FORMAT:
        raise SparkfcmError(f"{name} is not a model: its {MANIFEST} was not written by sparkfcm")
    version = manifest.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SparkfcmError(
            f"the model {name} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade sparkfcm"
        )
    if seal(manifest) != manifest:
        raise _damaged(name, f"{MANIFEST} was altered")
    if kind not in (None, found := manifest["recipe"]["kind"]):
        raise SparkfcmError(f"{name} is a model of {found}, and one of {kind} is needed here")
    return manifest


def labels_of(manifest: Mapping[str, Any]) -> list[str]:
    return sorted({name for name, _ in manifest["classes"] if name is not None})


def verify(folder: Path, manifest: Mapping[str, Any], name: str | None = None) -> None:
    """Check that each array file has the content that its name promises."""
    from sparkfcm.primitives.array_file import content_name

    for file in manifest["files"].values():
        if not (folder / file).is_file() or content_name(folder / file) != file:
            raise _damaged(name or str(folder), f"{file} is missing, truncated or altered")


def _damaged(name: str, cause: str) -> SparkfcmError:
    return SparkfcmError(f"the model {name} is damaged: {cause}; copy or train it again")
