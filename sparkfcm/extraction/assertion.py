"""Gives a model's rows their `assertion` and `assertion_cue`."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.features.assertion.cues import (
    ASSERTED,
    EXEMPT,
    KINDS,
    NEGATED,
    OPPOSED,
    Cues,
    language_of,
)
from sparkfcm.features.assertion.finder import CueFinder
from sparkfcm.features.pairs import Pairs
from sparkfcm.models.model import RelationModel

_ASSERTIONS = [NEGATED if kind == OPPOSED else kind for kind in (*KINDS, ASSERTED)]

_BY_CHANCE = 0.05
"""Up to this share of a label's examples may have a kind of cue that is no part of its meaning."""


class Assertions(NamedTuple):
    """One value per row."""

    assertion: pa.Array
    cue: pa.Array  # null if the row is asserted


class AssertionDetector:
    def __init__(self, model: RelationModel, own: Cues) -> None:
        self._finder = CueFinder(model_language(model), own)
        names, examples = model.classes.names, model.manifest.assertions
        self._wanted = np.array([kinds_that_count(examples.get(name or "", {})) for name in names])
        self._wanted[[(EXEMPT, name) in own for name in names]] = False

    def judge(
        self, docs: DocumentBatch, pairs: Pairs, labels: np.ndarray, chosen: np.ndarray
    ) -> Assertions:
        """Judge the `chosen` pairs. `labels` has every pair's class."""
        spans = pairs.first.take(chosen), pairs.second.take(chosen)
        found = self._finder.find(docs, *spans, self._wanted[labels[chosen]])
        return Assertions(pa.array(_ASSERTIONS).take(found.kind), found.texts(docs))


def kinds_that_count(examples: Mapping[str, int]) -> list[bool]:
    """For each of KINDS, whether it counts for a label whose examples have such cues.

    A label that is worded "rules out" is exempt from that, but not from "does not rule out".
    """
    total = max(sum(examples.values()), 1)
    hedged, negated, opposed = (examples.get(kind, 0) / total for kind in KINDS)
    is_negative = negated + opposed > 0.5
    return [
        hedged <= 0.5,
        not (is_negative and negated > _BY_CHANCE),
        not (is_negative or opposed > _BY_CHANCE),
    ]


def model_language(model: RelationModel) -> str:
    rules, manifest = model.tokenizer_rules, model.manifest
    return rules.language if rules else language_of([*manifest.annotators, manifest.vectors])
