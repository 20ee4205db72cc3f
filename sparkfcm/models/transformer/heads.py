"""The small networks that score spans and pairs from the encoder's word vectors.

They use only what NumPy and torch have in common, so training and scoring run the same code.
"""

from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

import numpy as np

from sparkfcm.models.labels import Classes
from sparkfcm.primitives.lists import ranges

Tensor = Any
"""A NumPy array or a torch tensor. Indices are always NumPy's."""

HIDDEN = 256
_WIDTHS = np.array([2, 3, 4, 5, 6, 8, 11, 16])
"""Bucket edges for a span's length in words."""

_GAPS = np.array([0, 1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 64])
"""Bucket edges for the number of words between two mentions, which is negative if they overlap."""


def weight_shapes(size: int, types: Classes, relations: Classes) -> dict[str, tuple[int, int]]:
    """For word vectors of `size` numbers. The tables and `*_bias` are added, not multiplied."""
    from_words = ["span_first", "span_last", "span_inside", "between"]
    from_words += ["mention_first", "mention_last", "mention_inside"]
    from_mentions = ["subject", "object", "subject_factor", "object_factor"]
    return {
        **dict.fromkeys(from_words, (size, HIDDEN)),
        **dict.fromkeys(from_mentions, (HIDDEN, HIDDEN)),
        "boundary": (size, 2),
        "boundary_bias": (1, 2),
        "width_table": (len(_WIDTHS) + 1, HIDDEN),
        "span_output": (HIDDEN, len(types)),
        "span_bias": (1, len(types)),
        "type_table": (len(types) - 1, HIDDEN),
        "forward_gap_table": (len(_GAPS) + 1, HIDDEN),
        "backward_gap_table": (len(_GAPS) + 1, HIDDEN),
        "pair_output": (HIDDEN, len(relations.labels)),
        "pair_bias": (1, len(relations)),
    }


class Heads:
    """Scores over `words`, of shape (words, size). A span is a range of its rows."""

    def __init__(
        self,
        weights: Mapping[str, Tensor],
        relations: Classes,
        words: Tensor,
        library: ModuleType = np,
        dropout: Callable[[Tensor], Tensor] = lambda values: values,
    ) -> None:
        self._weights, self._relations, self._words = weights, relations, dropout(words)
        self._library, self._dropout = library, dropout
        self._projections: dict[str, Tensor] = {}

    def boundaries(self) -> Tensor:
        """(words, 2): the log odds that a mention starts, and that one ends, at each word."""
        return self._projected("boundary") + self._weights["boundary_bias"]

    def spans(self, start: np.ndarray, end: np.ndarray) -> Tensor:
        """(spans, types): scores from a span's two ends, all its words and its width."""
        hidden = (
            self._projected("span_first")[start]
            + self._projected("span_last")[end - 1]
            + self._maxima("span_inside", start, end)
            + self._weights["width_table"][np.digitize(end - start, _WIDTHS)]
        )
        return self._activated(hidden) @ self._weights["span_output"] + self._weights["span_bias"]

    def pairs(
        self,
        start: np.ndarray,
        end: np.ndarray,
        types: Tensor,
        first: np.ndarray,
        second: np.ndarray,
    ) -> Tensor:
        """(pairs, relations): scores from two mentions, the words between and their distance.

        `first` and `second` index the mentions, and `types` has each mention's share of each type.
        One network scores both directions, so an example of either teaches the other.
        """
        weights = self._weights
        mentions = self._activated(
            self._words[start] @ weights["mention_first"]
            + self._words[end - 1] @ weights["mention_last"]
            + self._maxima("mention_inside", start, end)
            + types @ weights["type_table"]
        )
        as_subject, as_object, subject_factor, object_factor = (
            mentions @ weights[name]
            for name in ("subject", "object", "subject_factor", "object_factor")
        )
        between = self._maxima("between", end[first], start[second])
        gap = np.digitize(start[second] - end[first], _GAPS)
        scores = weights["pair_bias"]
        for subject, object_, backward in ((first, second, False), (second, first, True)):
            hidden = (
                as_subject[subject]
                + as_object[object_]
                + subject_factor[subject] * object_factor[object_]
                + between
                + weights["backward_gap_table" if backward else "forward_gap_table"][gap]
            )
            by_label = self._activated(hidden) @ weights["pair_output"]
            scores = scores + by_label @ self._constant(_label_classes(self._relations, backward))
        return scores

    def _activated(self, hidden: Tensor) -> Tensor:
        return self._dropout(hidden.clip(min=0))

    def _projected(self, name: str) -> Tensor:
        if name not in self._projections:
            self._projections[name] = self._words @ self._weights[name]
        return self._projections[name]

    def _constant(self, values: np.ndarray) -> Tensor:
        return self._library.asarray(values, device=self._words.device)

    def _maxima(self, name: str, start: np.ndarray, end: np.ndarray) -> Tensor:
        """Max-pool a projection over each range of words. An empty range gives zeros.

        Two runs of 2**level words cover a range, so its cost does not grow with its length.
        """
        levels = np.frexp(np.maximum(end - start, 0))[1] - 1
        maximum, runs = self._library.maximum, self._projected(name)
        parts = [self._constant(np.zeros((np.count_nonzero(levels < 0), HIDDEN), np.float32))]
        for level in range(levels.max(initial=-1) + 1):
            if level:
                runs = maximum(runs[: -(2 ** (level - 1))], runs[2 ** (level - 1) :])
            here = levels == level
            parts.append(maximum(runs[start[here]], runs[end[here] - 2**level]))
        return self._library.concatenate(parts)[np.argsort(np.argsort(levels, kind="stable"))]


def _label_classes(relations: Classes, backward: bool) -> np.ndarray:
    """(labels, classes): what a label's score in one direction adds to each class."""
    labels = relations.labels
    shares = np.zeros((len(labels), len(relations)), np.float32)
    for number, (name, reverse) in enumerate(zip(relations.names, relations.reversed, strict=True)):
        if name is not None:
            share = 0.5 if name in relations.symmetric else reverse == backward
            shares[labels.index(name), number] = share
    return shares


def spans_between(
    starts: np.ndarray, ends: np.ndarray, bounds: np.ndarray, max_width: int
) -> tuple[np.ndarray, np.ndarray]:
    """Join each of the sorted `starts` to each of the sorted `ends` in reach in its sentence."""
    limits = np.minimum(starts + max_width, bounds[np.searchsorted(bounds, starts, side="right")])
    lowest = np.searchsorted(ends, starts, side="right")
    counts = np.searchsorted(ends, limits, side="right") - lowest
    return np.repeat(starts, counts), ends[ranges(lowest, counts)]
