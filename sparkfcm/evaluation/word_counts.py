"""Counts the words that training examples have with each label, for `evaluation.signals`."""

import json
from collections import Counter, defaultdict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.evaluation.signals import PROBES
from sparkfcm.models.recipe import Recipe
from sparkfcm.primitives.lists import booleans

_SAMPLE = 20_000
_WORDS_KEPT = 200


class WordLabelCounter:
    """Counts in the first labelled examples that it is given."""

    def __init__(self, recipe: Recipe) -> None:
        self._columns = [
            (place, template.key)
            for place, probe in PROBES[recipe.kind].items()
            for template in recipe.templates
            if template.name in probe.seen_by
        ]
        self._room = _SAMPLE
        self._counts: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)

    def commonest(self) -> dict[str, int]:
        """Counts that add, by the JSON of [place, label, word]."""
        return {
            json.dumps([*key, word]): words[word]
            for key, words in self._counts.items()
            for word in sorted(words, key=lambda word: (-words[word], word))[:_WORDS_KEPT]
        }

    def add(self, batch: pa.RecordBatch) -> None:
        if not self._room:
            return
        names = batch["labels"].flatten().field("label")
        rows = pc.list_parent_indices(batch["labels"]).to_numpy()
        taken = np.flatnonzero(booleans(names.is_valid()))[: self._room]
        self._room -= len(taken)
        for place, column in self._columns:
            lists = batch[column].take(rows[taken])
            labels = names.take(taken).take(pc.list_parent_indices(lists))
            seen = pa.table({"label": labels, "word": lists.flatten().field("word")})
            groups = seen.group_by(["label", "word"]).aggregate([([], "count_all")])
            for label, word, count in zip(*groups.to_pydict().values(), strict=True):
                self._counts[place, label][word] += count
