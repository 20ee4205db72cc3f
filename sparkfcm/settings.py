"""Settings are declared once, and give a job's flags, a stage's Params and Python's keywords.

Here are the means, and training's own. This is cheap to import, for the sake of --help.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple, Self, cast

import pydantic
from pydantic import Field

from sparkfcm.errors import UsageError
from sparkfcm.installed import DEFAULT_PIPELINE

EXTRACTOR, RELATIONS, ENTITIES = "extractor", "relations", "entities"
ON_SPARK = "on Spark"
MAX_WINDOW = 50

Count = Annotated[int, Field(ge=0)]
Positive = Annotated[int, Field(ge=1)]
Rate = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Probability = Annotated[Rate, Field(le=1)]
Dropout = Annotated[Rate, Field(le=0.95)]
NameOrPath = Annotated[str, pydantic.BeforeValidator(str)]
Names = tuple[str, ...]


def setting(default: Any, help: str, *, only: str | None = None, **flag: Any) -> Any:
    """A field that users set, perhaps `only` in one context. `flag` is for `add_argument`."""
    return Field(default, json_schema_extra={"help": help, "only": only, "flag": flag})


class Setting(NamedTuple):
    name: str
    annotation: Any
    default: Any
    help: str
    only: str | None
    flag: dict[str, Any]

    def check(self, value: Any) -> Any:
        """Convert a value, such as the text of a number, or raise TypeError."""
        try:
            return pydantic.TypeAdapter(self.annotation).validate_python(value)
        except pydantic.ValidationError as error:
            raise TypeError(f"{value!r}: {error.errors()[0]['msg']}") from None


class Settings(pydantic.BaseModel, frozen=True, extra="forbid", defer_build=True):
    @classmethod
    def of(cls, **given: Any) -> Self:
        """Take a caller's keywords, in which None means the default."""
        return cls(**{name: value for name, value in given.items() if value is not None})

    @classmethod
    def offered(cls, *contexts: str) -> dict[str, Setting]:
        """The settings that users have everywhere, and in these contexts."""
        return {
            name: Setting(name, field.rebuild_annotation(), field.default, **declared)
            for name, field in cls.model_fields.items()
            if (declared := cast(Any, field.json_schema_extra))
            and declared["only"] in (None, *contexts)
        }

    def replace(self, **changes: Any) -> Self:
        return type(self)(**dict(self) | changes)

    @pydantic.model_validator(mode="wrap")
    @classmethod
    def _name_the_keyword(cls, given: Any, validate: Callable[[Any], Self]) -> Self:
        try:
            return validate(given)
        except pydantic.ValidationError as error:
            fault = error.errors()[0]
        if (name := fault["loc"][0]) not in cls.model_fields:
            raise UsageError(f"there is no option {name!r}; use {', '.join(cls.model_fields)}")
        raise UsageError(f"{name}={given[name]!r}: {fault['msg']}")


class TrainingSettings(Settings, frozen=True):
    """All that decides what training makes of some data. `PRESETS` changes some defaults."""

    kind: str = RELATIONS
    model: Literal["hybrid", "fcm", "loglinear", "head-only", "loglinear+head-only"] = setting(
        "hybrid", "which terms the model has", only=RELATIONS
    )
    features: str = "full"
    without: Names = setting((), "templates to leave out", metavar="TEMPLATE")
    template_keys: Names = ()
    types: Literal["given", "ner", "wordnet", "brown", "entities", "none"] = setting(
        "given", "where the mentions' types come from", only=RELATIONS
    )
    symmetric: Names = setting((), "labels with no direction", only=RELATIONS, metavar="LABEL")
    max_between: Count | None = setting(None, "the most mentions between a pair", only=RELATIONS)
    window: Annotated[Count, Field(le=MAX_WINDOW)] | None = setting(
        None,
        "pair mentions up to this many sentences apart (default: 0, or for an extractor by where "
        "the labels lie)",
        only=RELATIONS,
    )
    from_facts: bool = False  # whether its only labels were facts of whole documents
    unseen: bool = setting(False, "follow the FM paper's unseen-entity protocol", only=ENTITIES)
    factors: Annotated[Count, Field(le=256)] = setting(0, "the interactions' rank", only=ENTITIES)
    fine_tune: bool = setting(False, "also learn the words' vectors (default: only for hybrid)")
    loss: Literal["softmax", "hinge"] = setting("softmax", "hinge is one versus all")
    seed: Count = setting(0, "decides all that is random")
    epochs: Positive = setting(40, "the most epochs")
    patience: Positive = setting(4, "stop after this many epochs with no gain on dev data")
    refit: bool = setting(True, "train again with the held-out documents")
    rate: Rate = setting(0.05, "AdaGrad's rate for the linear term")
    embedding_rate: Rate = setting(0.35, "the rate for the embedding term")
    factor_rate: Rate = setting(0.02, "the rate for the interaction term")
    tuning_rate: Rate = setting(0.05, "the rate for word vectors that are fine-tuned")
    l2: Rate = setting(0.0, "the L2 penalty on each weight that a step uses")
    dropout: Dropout = setting(0.3, "the share of sparse features hidden in a step")
    vector_dropout: Dropout = setting(0.2, "the share of the vectors' dimensions hidden in a step")
    type_dropout: Dropout = setting(0.1, "the share of mentions' types hidden in a step")
    tying: Probability = setting(0.7, "how much a label's two directions share")
    averaging: Dropout = setting(0.5, "the weight of earlier epochs in the model")
    min_slot_count: int = 30

    @pydantic.model_serializer(mode="wrap")
    def _as_release_1_reads(self, dump: Callable[[Self], dict[str, Any]]) -> Any:
        """It refuses settings that it does not know, so those are stored only if used."""
        unused = {"window": None, "from_facts": False}.items()
        return dict(item for item in dump(self).items() if item not in unused)


class TrainingOptions(TrainingSettings, frozen=True):
    """With the resources, which are no part of a stored recipe."""

    features: Literal["full", "paper"] = setting("full", "the set of templates")
    vectors: NameOrPath = setting(DEFAULT_PIPELINE, "a spaCy pipeline or a vectors file")
    lexicon: NameOrPath | None = setting(
        None, "a WordNet 3 folder or a Brown paths file, for such types", only=RELATIONS
    )
    encoder: NameOrPath | None = setting(
        None,
        "also fine-tune this Hugging Face encoder, for --accurate (docs/accurate.md)",
        only=EXTRACTOR,
        metavar="NAME|FOLDER",
    )
    encoder_epochs: Positive | None = setting(None, "default: by the data", only=EXTRACTOR)
    sample: Positive | None = setting(
        None, "how many unlabelled sentences to label (default: by the cores)", only=EXTRACTOR
    )
    workers: Positive | None = setting(None, "default: by the data and the cluster", only=ON_SPARK)

    @classmethod
    def offered(cls, *contexts: str) -> dict[str, Setting]:
        if EXTRACTOR not in contexts:
            return super().offered(*contexts)
        settings = super().offered(RELATIONS, *contexts)
        return {name: settings[name] for name in _EXTRACTOR_SETTINGS if name in settings}


# The rest differ from part to part of an extractor.
_EXTRACTOR_SETTINGS = (
    *("symmetric", "max_between", "window", "vectors", "workers"),
    *("seed", "epochs", "patience", "refit"),
    *("encoder", "encoder_epochs", "sample"),
)


PRESETS: dict[str, dict[str, Any]] = {
    "hybrid": {"fine_tune": True},
    "fcm": {"embedding_rate": 0.8},
    "head-only": {"embedding_rate": 0.8},
    ENTITIES: {
        "factors": 5,
        "embedding_rate": 0.8,
        "dropout": 0.4,
        "vector_dropout": 0.3,
        "type_dropout": 0.0,
        "tying": 0.0,
    },
}
