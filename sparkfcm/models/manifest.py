"""A model's manifest. Reading one needs no NumPy, so that looking at a model is instant."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from sparkfcm.errors import SparkfcmError
from sparkfcm.settings import ENTITIES, RELATIONS, TrainingSettings

MANIFEST = "manifest.json"
FORMAT = "sparkfcm-model"
FORMAT_VERSION = 1


class Section(BaseModel):
    """A JSON object in a manifest. A field that is added later needs a default."""

    model_config = ConfigDict(frozen=True, extra="allow", populate_by_name=True, defer_build=True)

    def as_stored(self) -> dict[str, Any]:
        """The JSON that it was read from, without the fields that are newer than that."""
        return self.model_dump(mode="json", by_alias=True, exclude_unset=True)

    def replace(self, **changes: Any) -> Self:
        return self.model_copy(update=changes)


class Calibration(Section):
    """P(y) ∝ exp(inverse_temperature * score(y)), with `bias` added to NOTHING's exponent."""

    inverse_temperature: float = Field(
        default=1.0, validation_alias="sharpness", serialization_alias="sharpness"
    )
    bias: float = 0.0
    threshold: float = 0.5  # the lowest probability at which the best label is output


class TrainingSummary(Section):
    workers: int
    examples: int
    dev_examples: int
    epochs: int
    refit: bool
    dev_f1: float | None


class Manifest(Section):
    """What a model of any kind says about itself. It gets its `files` and `id` when it is saved."""

    kind: ClassVar[str]

    format: str = FORMAT
    format_version: int = FORMAT_VERSION
    id: str = ""
    files: dict[str, str] = {}  # by role; each is named by its content

    def sealed(self) -> Self:
        """With its `id`: a hash of the rest, and so of the files too."""
        stored = self.model_dump(mode="json", by_alias=True)
        return self.model_validate(stored | {"id": content_id(stored)})

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(self.as_stored(), indent=2) + "\n", "utf-8")


class ClassifierManifest(Manifest):
    """Describes one set of weights, which sorts candidates (pairs or spans) into classes."""

    recipe: TrainingSettings
    classes: list[tuple[str | None, bool]]  # each one's label, and whether it is reversed
    calibration: Calibration
    training: TrainingSummary
    mention_types: dict[str, int] = {}  # how often each was an argument
    vectors: str | None = None  # as the user named them
    layers: list[str] = []
    annotators: list[str] = []  # the spaCy pipelines that annotated the training documents
    parse_schemes: list[str] = []
    dependency_labels: dict[str, int] = {}  # training tokens by label
    labelled_pairs: Literal["all", "listed"] = "all"
    entity_model: str | None = None  # the id of the one whose mentions it learnt from
    signals: dict[str, dict[str, list[str]]] = {}  # the most telling words, by label and place

    @property
    def labels(self) -> list[str]:
        return sorted({name for name, _ in self.classes if name is not None})

    @property
    def summary(self) -> dict[str, Any]:
        """What `train` reports."""
        return {"model_id": self.id, "labels": len(self.labels), **dict(self.training)}


class RelationManifest(ClassifierManifest):
    kind = RELATIONS


class SpanLimits(Section):
    budget: float  # the highest cost of a candidate span
    nests: bool  # whether a mention may hold another


class EntityManifest(ClassifierManifest):
    kind = ENTITIES

    finder: SpanLimits
    listed_candidates: bool  # whether it learnt from listed spans only, not from running text


_MANIFESTS = {manifest.kind: manifest for manifest in (RelationManifest, EntityManifest)}


def kind_of(stored: Mapping[str, Any]) -> str:
    return str(stored.get("recipe", {}).get("kind", ""))


def parse_manifest(stored: Mapping[str, Any]) -> ClassifierManifest:
    return _MANIFESTS[kind_of(stored)].model_validate(stored)


def content_id(stored: Mapping[str, Any]) -> str:
    content = json.dumps({k: v for k, v in stored.items() if k != "id"}, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def read_manifest(folder: Path, name: str) -> ClassifierManifest:
    """Read and check a manifest. Messages call the model `name`."""
    if not (folder / MANIFEST).is_file():
        raise SparkfcmError(f"{name} is not a model: it has no {MANIFEST}; `train` makes one")
    try:
        stored = json.loads((folder / MANIFEST).read_bytes())
    except ValueError as error:
        raise damaged(name, f"{MANIFEST} is not JSON ({error})") from None
    if not isinstance(stored, dict) or stored.get("format") != FORMAT:
        raise SparkfcmError(f"{name} is not a model: its {MANIFEST} was not written by sparkfcm")
    version = stored.get("format_version")
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise SparkfcmError(
            f"the model {name} has format version {version}, and this release reads up to "
            f"{FORMAT_VERSION}; upgrade sparkfcm"
        )
    if stored.get("id") != content_id(stored):
        raise damaged(name, f"{MANIFEST} was altered")
    return parse_manifest(stored)


def damaged(name: str, cause: str) -> SparkfcmError:
    return SparkfcmError(f"the model {name} is damaged: {cause}; copy or train it again")
