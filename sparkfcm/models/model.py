"""Trained models, and their folder: `manifest.json` and array files named by their content."""

import shutil
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import ClassVar, Self, TypeVar, cast

import numpy as np

from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.features.mention_types import ENTITIES, GIVEN, MentionTypes
from sparkfcm.features.spans import Finder
from sparkfcm.models import manifest as manifests
from sparkfcm.models.labels import Classes
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.array_file import content_name, read_arrays, write_arrays
from sparkfcm.segmentation.rules import TokenizerRules
from sparkfcm.vectors.table import read_vectors

BEFORE_REFIT = "before_refit."
"""Starts the names of the weights that had not yet seen the held-out documents."""


class Model:
    """One set of weights. It needs no folder: `arrays` may be in memory, or mapped from a file."""

    kind: ClassVar[str]
    tokenizer_rules: TokenizerRules | None = None
    """Where a model has its own, they cut its texts in place of an annotator's."""

    def __init__(
        self,
        manifest: manifests.ClassifierManifest,
        arrays: Mapping[str, np.ndarray],
        vectors: Path | None,
    ) -> None:
        self.manifest, self.arrays, self.vectors = manifest, arrays, read_vectors(vectors)
        self.files = {"vectors": vectors} if vectors else {}
        self.id, self.calibration = manifest.id, manifest.calibration
        self.recipe = Recipe(**dict(manifest.recipe))
        names, directions = zip(*manifest.classes, strict=True)
        self.classes = Classes(names, directions, frozenset(self.recipe.symmetric))

    @classmethod
    def load(cls, folder: Path, name: str | None = None) -> Self:
        """Open a local model folder, after checking that it is whole and of this class.

        Messages call the model `name`, by default its folder.
        """
        name = name or str(folder)
        manifest = manifests.read_manifest(folder, name)
        if not issubclass(MODEL_CLASSES[manifest.kind], cls):
            raise SparkfcmError(
                f"{name} is a model of {manifest.kind}, and one of {cls.kind} is needed here"
            )
        for file in manifest.files.values():
            if not (folder / file).is_file() or content_name(folder / file) != file:
                raise manifests.damaged(name, f"{file} is missing, truncated or altered")
        return cls.open(manifest, folder.joinpath)

    @classmethod
    def open(cls, manifest: manifests.ClassifierManifest, locate: Callable[[str], Path]) -> Self:
        """Map a saved model's files, unchecked. `locate` finds a file by its name."""
        files = {role: locate(name) for role, name in manifest.files.items()}
        arrays = read_arrays(files["weights"])
        model = MODEL_CLASSES[manifest.kind](manifest, arrays, files.get("vectors"))
        model.files = files
        return cast(Self, model)

    def save(self, folder: Path) -> Self:
        """Write a newly trained model into a folder, and return it as stored, with its id."""
        files = {"weights": write_arrays(folder, self.arrays).name}
        if vectors := self.files.get("vectors"):
            files["vectors"] = shutil.copyfile(vectors, folder / vectors.name).name
        manifest = self.manifest.replace(files=files).sealed()
        manifest.write(folder)
        return self.open(manifest, folder.joinpath)


class RelationModel(Model):
    """Labels pairs of mentions."""

    kind = manifests.RelationManifest.kind
    manifest: manifests.RelationManifest

    @cached_property
    def mention_types(self) -> MentionTypes:
        return MentionTypes(self.recipe.types, self.arrays["lexicon"])

    @property
    def known_types(self) -> frozenset[str]:
        """The mention types that it learnt; none if it does not go by them."""
        recipe = self.recipe
        uses_types = recipe.types in (GIVEN, ENTITIES) and any(t.typed for t in recipe.templates)
        return frozenset(self.manifest.mention_types if uses_types else ())


class EntityModel(Model):
    """Finds and classifies mentions."""

    kind = manifests.EntityManifest.kind
    manifest: manifests.EntityManifest

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.arrays["gap_counts"], **dict(self.manifest.finder))

    def before_refit(self) -> "EntityModel":
        """The model that errs on its held-out documents as it would on new ones."""
        arrays = self.arrays
        earlier = {name: arrays.get(BEFORE_REFIT + name, arrays[name]) for name in arrays}
        return EntityModel(self.manifest, earlier, self.files.get("vectors"))


MODEL_CLASSES = {model.kind: model for model in (RelationModel, EntityModel)}

M = TypeVar("M", bound=Model)


def by_kind(
    model: Model, entities: EntityModel | None
) -> tuple[RelationModel | None, EntityModel | None]:
    """Sort out a model of either kind, and the entity model that may go with it."""
    if isinstance(model, RelationModel):
        return model, entities
    if entities:
        raise UsageError("--entities goes with a relation model, and this is an entity model")
    return None, cast(EntityModel, model)
