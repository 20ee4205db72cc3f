"""Trained models, and their folder: `manifest.json` and files named by their content."""

import json
import shutil
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.documents.words_only import WordsOnlyBatch
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.features.mention_types import ENTITIES, GIVEN, MentionTypes
from sparkfcm.models import manifest as manifests
from sparkfcm.models.labels import Classes
from sparkfcm.models.manifest import describe
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.array_file import content_name, read_arrays, write_arrays
from sparkfcm.segmentation.rules import TokenizerRules
from sparkfcm.vectors.table import read_vectors

BEFORE_REFIT = "before_refit."
"""Starts the names of the weights that had not yet seen the held-out documents."""

BOUNDARIES, TOKENIZER = "boundaries", "tokenizer"

Arrays = Mapping[str, np.ndarray]


class StoredModel:
    """What a model folder holds. It needs no folder: `arrays` may be in memory, or mapped."""

    kind: ClassVar[str]

    def __init__(self, manifest: manifests.Manifest, arrays: Arrays, vectors: Path | None) -> None:
        self.manifest, self.id, self.arrays = manifest, manifest.id, arrays
        self.files = {"vectors": vectors} if vectors else {}
        self._tokenizer = arrays.get(TOKENIZER)

    @cached_property
    def tokenizer_rules(self) -> TokenizerRules | None:
        """An extractor and its parts have the rules by which they cut raw text."""
        stored = self._tokenizer
        return None if stored is None else TokenizerRules(**json.loads(stored.tobytes()))

    @classmethod
    def load(cls, folder: Path, name: str | None = None) -> Self:
        """Open a local model folder, after checking that it is whole and of this class.

        Messages call the model `name`, by default its folder.
        """
        name = name or str(folder)
        manifest = manifests.read_manifest(folder, name)
        if not issubclass(MODEL_CLASSES[manifest.kind], cls):
            raise SparkfcmError(
                f"{name} is {describe(manifest.kind)}, and {describe(cls.kind)} is needed here"
            )
        for file in manifest.files.values():
            if not (folder / file).is_file() or content_name(folder / file) != file:
                raise manifests.damaged(name, f"{file} is missing, truncated or altered")
        return cls.open(manifest, folder.joinpath)

    @classmethod
    def open(cls, manifest: manifests.Manifest, locate: Callable[[str], Path]) -> Self:
        """Map a saved model's files, unchecked. `locate` finds a file by its name."""
        files = {role: locate(name) for role, name in manifest.files.items()}
        arrays = read_arrays(files["weights"])
        model = MODEL_CLASSES[manifest.kind](manifest, arrays, files.get("vectors"))
        model.files = files
        return cast(Self, model)

    def save(self, folder: Path) -> Self:
        """Write a newly trained model into a folder, and return it as stored, with its id."""
        files = {"weights": write_arrays(folder, self.arrays).name}
        for role, file in self.files.items():
            if role not in files:
                files[role] = shutil.copyfile(file, folder / file.name).name
        manifest = self.manifest.replace(files=files).sealed()
        manifest.write(folder)
        return self.open(manifest, folder.joinpath)


class Model(StoredModel):
    """One set of weights, which sorts candidates into classes."""

    manifest: manifests.ClassifierManifest

    def __init__(
        self, manifest: manifests.ClassifierManifest, arrays: Arrays, vectors: Path | None
    ) -> None:
        super().__init__(manifest, arrays, vectors)
        self.arrays = _unprefixed(manifest.part, arrays) if manifest.part else arrays
        self.vectors, self.calibration = read_vectors(vectors), manifest.calibration
        self.recipe = Recipe(**dict(manifest.recipe))
        names, directions = zip(*manifest.classes, strict=True)
        self.classes = Classes(names, directions, frozenset(self.recipe.symmetric))

    def read(self, docs: DocumentBatch) -> DocumentBatch:
        """The batch as this model must be given it."""
        return WordsOnlyBatch(docs, self.vectors) if self.recipe.words_only else docs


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
    def boundaries(self) -> Model | None:
        """The tagger that proposes spans, in a model that reads words only."""
        if (manifest := self.manifest.boundaries) is None:
            return None
        return Model(manifest, _unprefixed(BOUNDARIES, self.arrays), self.files["vectors"])

    def before_refit(self) -> "EntityModel":
        """The model that errs on its held-out documents as it would on new ones."""
        arrays = self.arrays
        earlier = {name: arrays.get(BEFORE_REFIT + name, arrays[name]) for name in arrays}
        return EntityModel(self.manifest, earlier, self.files.get("vectors"))


class EndToEndModel(StoredModel):
    """What `train extractor` makes: an entity model and a relation model that read words only."""

    kind = manifests.ExtractorManifest.kind
    manifest: manifests.ExtractorManifest

    @cached_property
    def entities(self) -> EntityModel:
        return self._part(EntityModel, self.manifest.entities)

    @cached_property
    def relations(self) -> RelationModel | None:
        manifest = self.manifest.relations
        return self._part(RelationModel, manifest) if manifest else None

    def replace(self, files: Mapping[str, Path] | None = None, **changes: Any) -> Self:
        """A copy with more `files`, and with `changes` to its manifest."""
        model = type(self)(self.manifest.replace(**changes), self.arrays, self.files["vectors"])
        model.files = {**self.files, **(files or {})}
        return model

    def replace_relations(self, **changes: Any) -> Self:
        """A copy with `changes` to its relation model's manifest."""
        assert self.manifest.relations is not None
        return self.replace(relations=self.manifest.relations.replace(**changes))

    def _part(self, kind: "type[M]", manifest: manifests.ClassifierManifest) -> "M":
        """A part has the id and the files of the whole, so it travels like any other model."""
        own = manifest.replace(id=self.id, files=self.manifest.files)
        part = kind(own, self.arrays, self.files["vectors"])
        part.files = self.files
        return part


MODEL_CLASSES: dict[str, type[StoredModel]] = {
    model.kind: model for model in (EndToEndModel, RelationModel, EntityModel)
}

M = TypeVar("M", bound=StoredModel)


def by_kind(
    model: StoredModel, entities: EntityModel | None = None
) -> tuple[RelationModel | None, EntityModel | None]:
    """Sort out a model of any kind, and the entity model that may go with a relation model."""
    if isinstance(model, RelationModel):
        return model, entities
    if entities:
        raise UsageError(
            f"--entities goes with a relation model, and this is {describe(model.kind)}"
        )
    if isinstance(model, EndToEndModel):
        return model.relations, model.entities
    return None, cast(EntityModel, model)


def prefixed(part: str, arrays: Arrays) -> dict[str, np.ndarray]:
    """Name a part's arrays for the file that it shares with the other parts."""
    return {f"{part}.{name}": array for name, array in arrays.items()}


def _unprefixed(part: str, arrays: Arrays) -> Arrays:
    start = f"{part}."
    return {n.removeprefix(start): array for n, array in arrays.items() if n.startswith(start)}
