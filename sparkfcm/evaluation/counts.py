"""Compares guesses with gold labels. The result is counts, which add across batches and tasks."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.models.labels import NOTHING, Classes
from sparkfcm.models.probabilities import Guesses
from sparkfcm.primitives.index import build_index, look_up

BINS = 200
"""Probabilities are counted in this many equal bins."""

Counts = Counter[tuple[Any, ...]]
"""Keys, by their first element:

DECISION, domain, gold label, output label, whether it is right (None stands for no label)
CURVE, best label, bin, whether it is right: whatever the threshold
CONFIDENCE, bin, whether the likeliest class is right: NOTHING included
NOTE, name
"""

DECISION, CURVE, CONFIDENCE, NOTE = "decision", "curve", "confidence", "note"


class Candidates(NamedTuple):
    """The candidates whose true labels are known."""

    keys: np.ndarray
    domains: pa.Array
    guesses: Guesses
    output: np.ndarray  # whether the best label passed the threshold


class Gold(NamedTuple):
    """Each distinct gold label. A key that is no candidate's can only be missed."""

    keys: np.ndarray
    domains: pa.Array
    names: pa.Array
    classes: np.ndarray

    @classmethod
    def of(
        cls, keys: np.ndarray, domains: pa.Array, labels: pa.StructArray, classes: Classes
    ) -> "Gold":
        return cls(keys, domains, labels.field("label"), classes.number(labels))


class Judged(NamedTuple):
    """For each candidate: whether its best label is right, and the gold label it answers to."""

    right: np.ndarray
    gold: np.ndarray  # a row of the Gold, or -1


def distinct_gold(keys: np.ndarray, labels: pa.StructArray, classes: Classes) -> np.ndarray:
    """The rows that are left without the "no relation" labels and the repeats."""
    numbers = classes.number(labels)
    names = labels.field("label").dictionary_encode().indices.fill_null(0).to_numpy()
    _, kept = np.unique(np.column_stack([keys, numbers, names]), axis=0, return_index=True)
    return kept[numbers[kept] != NOTHING]


def judge(candidates: Candidates, gold: Gold) -> Judged:
    """A candidate answers to the gold label that it got right, else to its first."""
    owner = look_up(build_index(candidates.keys), gold.keys) - 1
    reached = np.flatnonzero(owner >= 0)
    hits = reached[candidates.guesses.label[owner[reached]] == gold.classes[reached]]
    judged = Judged(np.zeros(len(candidates.keys), np.bool_), np.full(len(candidates.keys), -1))
    judged.gold[owner[reached[::-1]]] = reached[::-1]
    judged.gold[owner[hits]], judged.right[owner[hits]] = hits, True
    return judged


def count_outcomes(candidates: Candidates, gold: Gold, judged: Judged, classes: Classes) -> Counts:
    guesses, (right, answers) = candidates.guesses, judged
    best = pa.array(classes.names).take(guesses.label)
    true = gold.names.take(pa.array(answers, mask=answers < 0))
    output = pa.array(classes.names).take(guesses.label * candidates.output)
    counts = _count(DECISION, candidates.domains, true, output, right & candidates.output)

    missed = np.setdiff1d(np.arange(len(gold.keys)), answers)
    nothing = pa.nulls(len(missed), pa.string()), np.zeros(len(missed), np.bool_)
    counts += _count(DECISION, gold.domains.take(missed), gold.names.take(missed), *nothing)
    counts[NOTE, "second labels"] = int(np.isin(gold.keys[missed], candidates.keys).sum())
    counts[NOTE, "candidates"] = len(right)

    counts += _count(CURVE, best, _bin(guesses.probability), right)
    is_label = guesses.probability > guesses.nothing
    confidence = _bin(np.maximum(guesses.probability, guesses.nothing))
    return counts + _count(CONFIDENCE, confidence, np.where(is_label, right, answers < 0))


def _bin(probabilities: np.ndarray) -> np.ndarray:
    return np.minimum((probabilities * BINS).astype(np.int32), BINS - 1)


def _count(kind: str, *columns: Any) -> Counts:
    table = pa.table({str(i): column for i, column in enumerate(columns)})
    groups = table.group_by(table.column_names, use_threads=False).aggregate([([], "count_all")])
    return Counter({(kind, *key): n for *key, n in map(dict.values, groups.to_pylist())})
