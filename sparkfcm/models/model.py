"""A trained model, and its folder: `manifest.json` and array files named by their content."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from sparkfcm.features.mention_types import NO_LEXICON, MentionTypes
from sparkfcm.features.spans import Finder
from sparkfcm.models.labels import Classes
from sparkfcm.models.manifest import FORMAT, FORMAT_VERSION, read_manifest, verify, write_manifest
from sparkfcm.models.probabilities import Calibration
from sparkfcm.models.recipe import Recipe, make_recipe
from sparkfcm.primitives.array_file import read_arrays, write_arrays
from sparkfcm.vectors.table import read_vectors


class Model:
    """Its arrays are memory-mapped. `locate` finds a file that the manifest names."""

    def __init__(self, manifest: Mapping[str, Any], locate: Callable[[str], Path]) -> None:
        self.manifest = manifest
        self.id: str = manifest["id"]
        self.recipe = make_recipe(**manifest["recipe"])
        names, directions = zip(*manifest["classes"], strict=True)
        self.classes = Classes(names, directions, frozenset(self.recipe.symmetric))
        self.calibration = Calibration(**manifest["calibration"])
        self.files = {role: locate(name) for role, name in manifest["files"].items()}
        self.arrays = read_arrays(self.files["weights"])
        self.vectors = read_vectors(self.files.get("vectors"))

    @classmethod
    def load(cls, folder: Path, kind: str | None = None, name: str | None = None) -> "Model":
        """Open a local model folder, after checking that it is whole and of the right kind.

        Messages call the model `name`, by default its folder.
        """
        manifest = read_manifest(folder, kind, name)
        verify(folder, manifest, name)
        return cls(manifest, folder.joinpath)

    @cached_property
    def mention_types(self) -> MentionTypes:
        return MentionTypes(self.recipe.types, self.arrays.get("lexicon", NO_LEXICON))

    @cached_property
    def finder(self) -> Finder:
        """An entity model's candidate spans."""
        return Finder(self.arrays["gap_counts"], **self.manifest["finder"])


def save_model(
    folder: Path,
    recipe: Recipe,
    arrays: Mapping[str, np.ndarray],
    vectors: Path | None,
    facts: Mapping[str, Any],
) -> dict[str, Any]:
    """Fill an empty folder and return the manifest. `facts` has classes, calibration and more."""
    files = {"weights": write_arrays(folder, arrays).name}
    if vectors is not None:
        files["vectors"] = Path(shutil.copyfile(vectors, folder / vectors.name)).name
    header = {"format": FORMAT, "format_version": FORMAT_VERSION}
    return write_manifest(folder, {**header, "recipe": asdict(recipe), "files": files, **facts})
