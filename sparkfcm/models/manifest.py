"""A model's manifest. Reading one needs no NumPy, so that looking at a model is instant."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, ClassVar, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

from sparkfcm.errors import SparkfcmError
from sparkfcm.settings import ENTITIES, EXTRACTOR, RELATIONS, TrainingSettings

MANIFEST = "manifest.json"
FORMAT = "sparkfcm-model"
FORMAT_VERSION = 2
"""Only extractors need it, so the other kinds are still written as 1, for older releases."""

ENCODER, PIECES, HEADS = TEACHER_FILES = "encoder", "pieces", "heads"
"""The roles of a teacher's files: an ONNX graph, a tokenizer.json and an array file."""

UNTYPED = "ENTITY"
"""The one class of an extractor whose training mentions had no types."""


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


class JointCalibration(Section):
    """A row's probability is `ceiling` times its label's and its mentions', each to a power."""

    relation_power: float
    mention_power: float
    ceiling: float


class Score(Section):
    right: int
    output: int
    gold: int

    def describe(self) -> dict[str, float]:
        return {
            "precision": self.right / max(self.output, 1),
            "recall": self.right / max(self.gold, 1),
            "f1": 2 * self.right / max(self.output + self.gold, 1),
            **dict(self),
        }


class HeldOutScores(Section):
    """How an extractor did from text to rows, before it was refitted with that text."""

    sentences: int
    reread_share: float | None = None  # of those, by a teacher
    no_vector_share: float  # of the words
    mentions: Score
    relations: Score | None = None
    across_sentences: int = 0  # of the gold relations: those beyond the window
    missing_a_mention: int = 0  # likewise
    with_a_wrong_mention: int = 0  # of the rows
    facts: Score | None = None  # by document, with the mentions given
    facts_beyond_window: int = 0


class TrainingSummary(Section):
    workers: int
    examples: int
    dev_examples: int
    epochs: int
    refit: bool
    dev_f1: float | None


class TeacherTraining(Section):
    workers: int
    device: str
    sentences: int
    epochs: float
    precision: str  # int8 or float32
    disagreement: float  # between the exported encoder and the trained one
    dev_f1: float  # with the mentions given


class TeacherManifest(Section):
    """An extractor's fine-tuned transformer. Its files have the roles in `TEACHER_FILES`."""

    pretrained: str
    window: int  # in word pieces
    types: list[str]
    relations: list[tuple[str, bool]]  # each class's label, and whether it is reversed
    symmetric: list[str]
    max_width: int
    same_type_nests: bool
    mentions: Calibration
    pairs: Calibration  # its threshold is that of the rows
    training: TeacherTraining
    joint: JointCalibration | None = None
    screen: float = 0.0  # the lowest score by the fast model of a sentence that is reread
    held_out_text: tuple[int, int] = (0, 0)  # the `HeldOutText` that it was not trained on
    held_out: HeldOutScores | None = None  # behind the screen


class Distillation(Section):
    """How the fast model did on held-out text, without the teacher's labels and with them."""

    sentences: int  # that the teacher labelled
    undistilled: HeldOutScores
    student: HeldOutScores
    kept: Literal["student", "undistilled"]


class Manifest(Section):
    """What a model of any kind says about itself. It gets its `files` and `id` when it is saved."""

    kind: ClassVar[str]

    format: str = FORMAT
    format_version: int = 1
    id: str = ""
    files: dict[str, str] = {}  # by role; each is named by its content
    recipe: TrainingSettings

    def sealed(self) -> Self:
        """With its `id`: a hash of the rest, and so of the files too."""
        stored = self.model_dump(mode="json", by_alias=True)
        return self.model_validate(stored | {"id": content_id(stored)})

    def write(self, folder: Path) -> None:
        (folder / MANIFEST).write_text(json.dumps(self.as_stored(), indent=2) + "\n", "utf-8")


class ClassifierManifest(Manifest):
    """Describes one set of weights, which sorts candidates (pairs or spans) into classes."""

    part: str | None = None  # in an extractor, what the names of its arrays start with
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


class RelationManifest(ClassifierManifest):
    kind = RELATIONS

    joint: JointCalibration | None = None  # in an extractor, for pairs of found mentions
    fact_threshold: float = 0.5  # a fact is likelier than this; document-level labels may move it
    teacher: TeacherManifest | None = None
    assertions: dict[str, dict[str, int]] = {}  # each label's examples, by their kind of cue


class SpanLimits(Section):
    budget: float  # the highest cost of a candidate span
    nests: bool  # whether a mention may hold another
    nests_in_own_class: bool = True


class EntityManifest(ClassifierManifest):
    kind = ENTITIES

    finder: SpanLimits
    listed_candidates: bool  # whether it learnt from listed spans only, not from running text
    boundaries: ClassifierManifest | None = None  # the tagger that proposes its spans, if any


class ExtractorManifest(Manifest):
    kind = EXTRACTOR

    format_version: int = FORMAT_VERSION
    entities: EntityManifest
    relations: RelationManifest | None = None  # None if only mentions were labelled
    held_out: HeldOutScores | None = None
    distillation: Distillation | None = None


_MANIFESTS = {kind.kind: kind for kind in (ExtractorManifest, RelationManifest, EntityManifest)}


def kind_of(stored: Mapping[str, Any]) -> str:
    return str(stored.get("recipe", {}).get("kind", ""))


def describe(kind: str) -> str:
    return "an extractor" if kind == EXTRACTOR else f"a model of {kind}"


def parse_manifest(stored: Mapping[str, Any]) -> Manifest:
    return _MANIFESTS[kind_of(stored)].model_validate(stored)


def content_id(stored: Mapping[str, Any]) -> str:
    content = json.dumps({k: v for k, v in stored.items() if k != "id"}, sort_keys=True)
    return hashlib.sha256(content.encode()).hexdigest()[:16]


def read_manifest(folder: Path, name: str) -> Manifest:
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
