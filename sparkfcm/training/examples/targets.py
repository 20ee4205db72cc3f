"""What each example teaches, and whether the examples together teach when to say "nothing"."""

from typing import NamedTuple

import numpy as np
import pyarrow as pa

from sparkfcm.errors import SparkfcmError
from sparkfcm.models.labels import NOTHING, Classes
from sparkfcm.primitives.lists import booleans, lengths_of, offsets_of, owners_of, sort_by
from sparkfcm.settings import RELATIONS
from sparkfcm.training.distributed.collective import Collective

MIN_NEGATIVE_SHARE = 0.05
"""With fewer negatives, a model that accepts everything scores an F1 of over 0.97."""


class Targets(NamedTuple):
    """An example's labels, "nothing" among them, share its target in proportion to their weights.

    The example itself weighs as much as its heaviest label.
    """

    weights: np.ndarray  # (examples,)
    negative: np.ndarray  # (examples,): the share of "nothing"
    owners: np.ndarray  # (labels,): each label's example
    shares: np.ndarray  # (labels,)

    @classmethod
    def of(cls, lists: pa.Array) -> "Targets":
        """From a column of `features.gold.LABELS`. An unlabelled example weighs nothing."""
        labels, count, lengths = lists.flatten(), len(lists), lengths_of(lists)
        owners = owners_of(offsets_of(lengths))
        weight = np.array(labels.field("weight").fill_null(1))
        if not np.all(np.isfinite(weight) & (weight >= 0)):
            raise SparkfcmError("a relation's weight is negative or not a number")
        weights = ((lengths == 0) & booleans(lists.is_valid())).astype(np.float32)
        np.maximum.at(weights, owners, weight)
        weight = np.where(weights[owners] > 0, weight, 1)
        shares = weight / np.bincount(owners, weight, count)[owners]
        negative = np.bincount(owners, shares * booleans(labels.field("label").is_null()), count)
        return cls(weights, negative + (lengths == 0), owners, shares)


def encode_targets(lists: pa.Array, classes: Classes) -> tuple[np.ndarray, ...]:
    """A shard's `weights`, `negative` and three `target_*` arrays."""
    targets, numbers = Targets.of(lists), classes.number(lists.flatten())
    labels = np.flatnonzero((numbers != NOTHING) & (targets.shares > 0))
    negatives = np.flatnonzero(targets.negative)
    offsets, order = sort_by(np.append(targets.owners[labels], negatives), len(lists))
    numbers = np.append(numbers[labels], np.full(len(negatives), NOTHING))
    shares = np.append(targets.shares[labels], targets.negative[negatives])
    return targets.weights, targets.negative, offsets, numbers[order], shares[order]


class Balance:
    """Weighs the positive examples against the negative, in training data and in dev data."""

    def __init__(self, kind: str) -> None:
        self._kind = kind
        # Rows: training, dev. Columns: positive, negative, and negative by not being listed.
        self._weights = np.zeros((2, 3))

    def add(self, lists: pa.Array, is_dev: np.ndarray) -> None:
        weights, negative, _, _ = Targets.of(lists)
        for column, share in enumerate((1 - negative, negative, lengths_of(lists) == 0)):
            self._weights[:, column] += np.bincount(is_dev, weights * share, 2)

    def check(self, collective: Collective) -> None:
        """Add up all ranks' weights, and refuse data in which nearly everything is positive."""
        collective.allreduce(self._weights)
        for is_dev, (positive, negative, _) in enumerate(self._weights.tolist()):
            if negative < MIN_NEGATIVE_SHARE * (positive + negative):
                raise too_few_negatives(self._kind, bool(is_dev), negative / (positive + negative))

    @property
    def has_unlisted_negatives(self) -> bool:
        """After `check`: whether enough is learnt from documents that label all their pairs."""
        positive, negative, unlisted = self._weights[0].tolist()
        return bool(unlisted >= MIN_NEGATIVE_SHARE * (positive + negative))


def too_few_negatives(kind: str, is_dev: bool, share: float, what: str = "") -> SparkfcmError:
    if kind == RELATIONS:
        what = "labelled pairs are unrelated"
        remedy = (
            "mark the mentions that are in no relation too, add sentences whose mentions are "
            "unrelated, or, if unlisted pairs are unrelated, ingest with --pairs all"
        )
    else:
        what = what or "candidates are no entity"
        remedy = "give whole sentences, with words and nouns that are no entities"
    if is_dev:
        harm = "a model that accepts everything would score as nearly perfect"
        remedy += "; or leave --dev out"
    else:
        harm = "the model would accept everything"
    return SparkfcmError(
        f"{int(1000 * share) / 10:g}% of the {'dev' if is_dev else 'training'} data's {what}, so "
        f"{harm}. It takes {MIN_NEGATIVE_SHARE:.0%}: {remedy}"
    )
