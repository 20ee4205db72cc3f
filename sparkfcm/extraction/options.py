"""What a user may change at extraction time. Cheap to import, for the sake of --help."""

from collections.abc import Mapping
from typing import Annotated, Any, Self, TypeVar

from pydantic import AfterValidator, BeforeValidator, PlainValidator, model_validator

from sparkfcm.errors import UsageError
from sparkfcm.features.assertion.cues import as_cues
from sparkfcm.models.manifest import ClassifierManifest, RelationManifest
from sparkfcm.settings import Count, Probability, Settings, setting

ANY_TYPE = "*"
_LATER = ("accurate", "aliases", "cues")

Rule = TypeVar("Rule")
Rules = Annotated[
    tuple[Rule, ...],
    BeforeValidator(lambda given: given.items() if isinstance(given, Mapping) else given),
    AfterValidator(lambda rules: tuple(sorted(set(rules)))),
]
"""Given in any order, or as a dict, and kept sorted, so that the same rules compare equal."""


def _as_aliases(given: Any) -> Any:
    if given is None:
        return None
    from sparkfcm.extraction.identity.aliases import Aliases  # slow to import

    return Aliases.of(given)


class ExtractOptions(Settings, frozen=True):
    accurate: bool = setting(False, "let the model's transformer reread the likely sentences")
    mentions_from_ner: bool = setting(False, "where no mentions are given, use the NER spans")
    min_probability: Probability | None = setting(None, "default: the model's threshold")
    label_probabilities: Rules[tuple[str, Probability]] = setting((), "a threshold by relation")
    type_map: Rules[tuple[str, str]] = setting((), "new names for mention types; O drops a type")
    allowed_types: Rules[tuple[str, str, str]] = setting(
        (), "keep a relation only between these subject and object types, where * is any type"
    )
    max_token_distance: Count | None = setting(None, "the most tokens between the two mentions")
    max_dependency_distance: Count | None = setting(None, "the most arcs between their heads")
    cues: Annotated[Rules[tuple[str, str]], BeforeValidator(as_cues)] = setting(
        (), "a file of further words that negate or hedge a relation"
    )
    aliases: Annotated[Any, PlainValidator(_as_aliases)] = setting(
        None, "a table of names and their entities: alias, entity and perhaps type", metavar="FILE"
    )
    all_pairs: bool = setting(False, "apply a model of listed pairs to all pairs")
    any_parse: bool = setting(False, "accept a parse in another scheme than the model's")

    @model_validator(mode="after")
    def _refuse_contradictions(self) -> Self:
        for rules in (self.label_probabilities, self.type_map):
            last: dict[str, Any] = dict(rules)
            for key, value in rules:
                if value != last[key]:
                    raise UsageError(f"{key!r} is given both {value!r} and {last[key]!r}; keep one")
        return self

    @property
    def settings(self) -> dict[str, Any]:
        """What a batch records. One of format 1 stays current while no later option is used."""
        given = dict(self) | {"aliases": self.aliases and self.aliases.digest}
        return {name: value for name, value in given.items() if value or name not in _LATER}

    def threshold(self, model: ClassifierManifest) -> float:
        """The lowest probability of a model's rows, but for those in `label_probabilities`."""
        if self.min_probability is not None:
            return self.min_probability
        if self.accurate and isinstance(model, RelationManifest) and model.teacher:
            return model.teacher.pairs.threshold
        return model.calibration.threshold
