"""What a user may change at extraction time."""

from collections.abc import Mapping
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.errors import UsageError
from sparkfcm.models.model import Model

ANY_TYPE = "*"


@dataclass(frozen=True)
class Controls:
    """Each table of rules may be given in any order, or as a dict; it is kept as sorted tuples."""

    mentions_from_ner: bool = False
    min_probability: float | None = None  # by default, the model's own threshold
    label_probabilities: tuple[tuple[str, float], ...] = ()  # `min_probability`, by relation
    type_map: tuple[tuple[str, str], ...] = ()  # (old, new); a new type of O forms no pairs
    allowed_types: tuple[tuple[str, str, str], ...] = ()  # (relation, subject type, object type)
    max_token_distance: int | None = None  # tokens between the two mentions
    max_dependency_distance: int | None = None  # arcs between their heads
    all_pairs: bool = False  # even for a model that was trained on listed pairs
    any_parse: bool = False  # even in a scheme that the models were not trained on

    def __post_init__(self) -> None:
        for name in ("label_probabilities", "type_map", "allowed_types"):
            given = getattr(self, name)
            rules = given.items() if isinstance(given, Mapping) else given
            object.__setattr__(self, name, tuple(sorted(set(map(tuple, rules)))))
        for rules in (self.label_probabilities, self.type_map):
            last = dict(rules)
            for key, value in rules:
                if value != last[key]:
                    raise UsageError(f"{key!r} is given both {value!r} and {last[key]!r}; keep one")

    def threshold(self, model: Model) -> float:
        """The lowest probability of a model's rows, but for those in `label_probabilities`."""
        return model.calibration.threshold if self.min_probability is None else self.min_probability

    def rename(self, types: pa.Array) -> pa.Array:
        """Apply `type_map`."""
        if not self.type_map:
            return types
        old, new = map(pa.array, zip(*self.type_map, strict=True))
        return pc.coalesce(new.take(pc.index_in(types, old)), types)
