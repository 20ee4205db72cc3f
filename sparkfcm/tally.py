"""What a job saw in some documents. The tallies of parts add up to that of the whole."""

from collections import Counter
from dataclasses import dataclass, field


@dataclass
class Tally:
    counts: Counter[str] = field(default_factory=Counter)  # of documents, words, each table's rows
    skipped: Counter[str] = field(default_factory=Counter)  # in the input and not kept, by kind
    unseen_types: Counter[str] = field(default_factory=Counter)  # mentions, by their type
    errors: set[str] = field(default_factory=set)  # why the documents cannot be used

    def add(self, other: "Tally") -> None:
        for name, part in vars(other).items():
            getattr(self, name).update(part)
