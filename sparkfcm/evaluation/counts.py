"""Compares predicted with gold labels. The result is counts, which add across batches and tasks."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.models.labels import NOTHING, Classes
from sparkfcm.models.probabilities import TopLabels
from sparkfcm.primitives.index import build_index, look_up

BINS = 200
"""Probabilities are counted in this many equal bins."""

Counts = Counter[tuple[Any, ...]]
"""Keys, by their first element:

DECISION, domain, gold label, output label, whether it is right (None stands for no label)
CURVE, best label, bin, whether it is right: whatever the threshold
ROW, bin, whether it is right: only what is output
CONFIDENCE, bin, whether the likeliest class is right: NOTHING included
NOTE, name
"""

DECISION, CURVE, ROW, CONFIDENCE, NOTE = "decision", "curve", "row", "confidence", "note"


class Candidates(NamedTuple):
    """The candidates whose true labels are known."""

    keys: np.ndarray
    domains: pa.Array
    top: TopLabels
    output: np.ndarray  # whether the best label is written as a row
    eligible: np.ndarray | slice = slice(None)  # those that only a threshold could hold back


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
    """The rows that are left without the "no relation" labels and the repeats.

    A candidate with over half of its weight on "no relation" keeps none of its labels.
    """
    numbers, weights = classes.number(labels), labels.field("weight").to_numpy()
    _, owner = np.unique(keys, return_inverse=True)
    support = np.bincount(owner, np.where(numbers == NOTHING, -weights, weights))
    names = labels.field("label").dictionary_encode().indices.fill_null(0).to_numpy()
    _, kept = np.unique(np.column_stack([keys, numbers, names]), axis=0, return_index=True)
    return kept[(numbers[kept] != NOTHING) & (support[owner[kept]] >= 0)]


def judge(candidates: Candidates, gold: Gold) -> Judged:
    """A candidate answers to the gold label that it got right, else to its first."""
    owner = look_up(build_index(candidates.keys), gold.keys) - 1
    reached = np.flatnonzero(owner >= 0)
    hits = reached[candidates.top.label[owner[reached]] == gold.classes[reached]]
    judged = Judged(np.zeros(len(candidates.keys), np.bool_), np.full(len(candidates.keys), -1))
    judged.gold[owner[reached[::-1]]] = reached[::-1]
    judged.gold[owner[hits]], judged.right[owner[hits]] = hits, True
    return judged


def count_outcomes(candidates: Candidates, gold: Gold, judged: Judged, classes: Classes) -> Counts:
    top, (right, answers) = candidates.top, judged
    true = gold.names.take(pa.array(answers, mask=answers < 0))
    output = pa.array(classes.names).take(top.label * candidates.output)
    counts = _count(DECISION, candidates.domains, true, output, right & candidates.output)

    missed = np.setdiff1d(np.arange(len(gold.keys)), answers)
    nothing = pa.nulls(len(missed), pa.string()), np.zeros(len(missed), np.bool_)
    counts += _count(DECISION, gold.domains.take(missed), gold.names.take(missed), *nothing)
    counts[NOTE, "second labels"] = int(np.isin(gold.keys[missed], candidates.keys).sum())
    counts[NOTE, "candidates"] = len(right)

    bins, eligible = _bin(top.probability), candidates.eligible
    best = pa.array(classes.names).take(top.label[eligible])
    counts += _count(CURVE, best, bins[eligible], right[eligible])
    counts += _count(ROW, bins[candidates.output], right[candidates.output])
    is_label = top.probability > top.nothing
    confidence = _bin(np.maximum(top.probability, top.nothing))
    return counts + _count(CONFIDENCE, confidence, np.where(is_label, right, answers < 0))


def _bin(probabilities: np.ndarray) -> np.ndarray:
    return np.minimum((probabilities * BINS).astype(np.int32), BINS - 1)


def _count(kind: str, *columns: Any) -> Counts:
    table = pa.table({str(i): column for i, column in enumerate(columns)})
    groups = table.group_by(table.column_names, use_threads=False).aggregate([([], "count_all")])
    return Counter({(kind, *key): n for *key, n in map(dict.values, groups.to_pylist())})
