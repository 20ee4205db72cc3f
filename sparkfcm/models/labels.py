"""A model's classes: "nothing", then each label in each direction that training saw."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.primitives.lists import booleans, integers

NOTHING = 0
"""The class of a pair with no relation, and of a span that is no entity."""

UNSEEN = -1


@dataclass(frozen=True)
class Classes:
    """One name and one direction per class, NOTHING's being None and false."""

    names: tuple[str | None, ...]
    reversed: tuple[bool, ...]
    symmetric: frozenset[str] = frozenset()

    @classmethod
    def of(cls, seen: Iterable[tuple[str, bool]], symmetric: Collection[str]) -> "Classes":
        """Number the (label, reversed) pairs. A symmetric label has a single class."""
        distinct = sorted({(name, backwards and name not in symmetric) for name, backwards in seen})
        names, directions = zip((None, False), *distinct, strict=True)
        return cls(names, directions, frozenset(symmetric))

    def __len__(self) -> int:
        return len(self.names)

    @property
    def labels(self) -> list[str]:
        return sorted({name for name in self.names if name is not None})

    def number(self, labels: pa.StructArray) -> np.ndarray:
        """Find the class of each of the `features.gold.LABEL`s, or UNSEEN."""
        known = self.labels
        table = np.full((len(known) + 1, 2), UNSEEN, np.int32)
        for number, (name, backwards) in enumerate(zip(self.names, self.reversed, strict=True)):
            if name is not None:
                directions = slice(None) if name in self.symmetric else int(backwards)
                table[known.index(name), directions] = number
        names = labels.field("label")
        rows = integers(pc.index_in(names, pa.array(known, pa.string())), null=len(known))
        numbers = table[rows, booleans(labels.field("reversed")).astype(np.intp)]
        return np.where(booleans(names.is_null()), np.int32(NOTHING), numbers)

    def opposites(self) -> np.ndarray:
        """For each class, that of the same label in the other direction, else itself."""
        pairs = list(zip(self.names, self.reversed, strict=True))
        flipped = [(name, not backwards) for name, backwards in pairs]
        return np.array([pairs.index(f) if f in pairs else own for own, f in enumerate(flipped)])
