"""Each setting of training, declared once with its range and help. Cheap to import, for --help."""

from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from sparkfcm.errors import UsageError

RELATIONS, ENTITIES = "relations", "entities"

Count = Annotated[int, Field(ge=0)]
Rate = Annotated[float, Field(ge=0)]
Probability = Annotated[float, Field(ge=0, le=1)]
Dropout = Annotated[float, Field(ge=0, le=0.95)]


def setting(default: Any, description: str) -> Any:
    return Field(default, description=description)


class Settings(BaseModel):
    """Each field is a keyword in Python, a flag of a job, and a Param of a pyspark.ml stage."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """Check a caller's keywords. None means the default."""
        for name in sorted(given.keys() - cls.model_fields):
            raise UsageError(f"there is no option {name!r}; use {', '.join(cls.model_fields)}")
        try:
            return cls(**{name: value for name, value in given.items() if value is not None})
        except ValidationError as error:
            name = str(error.errors()[0]["loc"][0])
            raise UsageError(f"{name}={given[name]!r}: {error.errors()[0]['msg']}") from None

    def replace(self, **changes: Any) -> Self:
        return self.of(**dict(self) | changes)


class SharedSettings(Settings):
    seed: Count = setting(0, "decides all that is random")
    features: Literal["full", "paper"] = setting("full", "the set of templates")
    without: tuple[str, ...] = setting((), "templates to leave out")
    fine_tune: bool = setting(False, "also learn the training words' vectors, as hybrid does")


class RelationSettings(Settings):
    model: Literal["hybrid", "fcm", "loglinear", "head-only", "loglinear+head-only"] = setting(
        "hybrid", "the terms of the model"
    )
    symmetric: tuple[str, ...] = setting((), "labels that have no direction")
    types: Literal["given", "ner", "wordnet", "brown", "entities", "none"] = setting(
        "given", "where the mentions' types come from"
    )
    max_between: Count | None = setting(None, "skip pairs with more mentions between them")


class EntitySettings(Settings):
    factors: Annotated[Count, Field(le=256)] = setting(0, "the rank of the interaction term")
    unseen: bool = setting(False, "follow the FM paper's unseen-entity protocol")


class SgdSettings(Settings):
    loss: Literal["softmax", "hinge"] = setting("softmax", "hinge is one versus all")
    epochs: Annotated[int, Field(ge=1)] = setting(40, "the most epochs")
    patience: Annotated[int, Field(ge=1)] = setting(4, "stop after this many epochs with no gain")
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


class TrainingSettings(SgdSettings, EntitySettings, RelationSettings, SharedSettings):
    """All that decides what training makes of some data. `make_recipe` varies the defaults."""

    kind: str = RELATIONS
    template_keys: tuple[str, ...] = ()
    min_slot_count: int = 30
