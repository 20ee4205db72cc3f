"""The joint loss of some sentences: on boundaries, on all spans, and on the labelled pairs."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch.nn.functional import binary_cross_entropy_with_logits, one_hot

from sparkfcm.models.labels import NOTHING
from sparkfcm.models.transformer.heads import Heads, spans_between
from sparkfcm.models.transformer.model import Labels
from sparkfcm.primitives.lists import offsets_of, pack
from sparkfcm.training.transformer.examples import Example

SMOOTHING = 0.1
"""Boundary smoothing (Zhu and Li 2022): spans one word off share this much of a mention's label."""

BOUNDARY_WEIGHT = 0.5
GIVEN_TYPE_SHARE = 0.5
"""How often a pair sees a mention's true type and not the guess, so that it can use either."""


def joint_loss(
    heads: Heads, examples: Sequence[Example], labels: Labels, device: torch.device
) -> torch.Tensor:
    """A sum over candidates. `heads` has the words of `examples`, one sentence after another."""
    tensor = partial(torch.as_tensor, device=device)
    bounds = offsets_of(np.array([len(example.pieces.per_word) for example in examples]))
    start, end, types, first, second, targets = _joined(examples, bounds)
    loss, shares = tensor(0.0), tensor(np.zeros((len(start), 0), np.float32))
    if len(labels.types) > 1:
        words = np.arange(bounds[-1])
        spans = spans_between(words, words + 1, bounds, labels.max_width)
        span_targets = _span_targets(pack(*spans), start, end, types, len(labels.types))
        edges = np.column_stack([np.isin(words, start), np.isin(words, end - 1)])
        loss = _cross_entropy(heads.spans(*spans), tensor(span_targets))
        loss += BOUNDARY_WEIGHT * binary_cross_entropy_with_logits(
            heads.boundaries(), tensor(edges).float(), reduction="sum"
        )
        guessed = heads.spans(start, end).detach()[:, 1:].softmax(dim=1)
        given = one_hot(tensor(types).long(), len(labels.types))[:, 1:]
        shown = tensor(types != NOTHING) & (
            torch.rand(len(types), device=device) < GIVEN_TYPE_SHARE
        )
        shares = torch.where(shown[:, None], given, guessed)
    return loss + _cross_entropy(heads.pairs(start, end, shares, first, second), tensor(targets))


def _joined(examples: Sequence[Example], bounds: np.ndarray) -> list[np.ndarray]:
    mention_bounds = offsets_of(np.array([len(example.start) for example in examples]))
    shifted = [
        (e.start + word, e.end + word, e.types, e.first + mention, e.second + mention, e.targets)
        for e, word, mention in zip(examples, bounds[:-1], mention_bounds[:-1], strict=True)
    ]
    return [np.concatenate(field) for field in zip(*shifted, strict=True)]


def _span_targets(
    keys: np.ndarray, start: np.ndarray, end: np.ndarray, types: np.ndarray, classes: int
) -> np.ndarray:
    """(spans, classes), for spans with these sorted keys. An untyped mention teaches nothing."""
    targets = np.zeros((len(keys), classes), np.float32)
    for left, right in ((0, 0), (-1, 0), (1, 0), (0, -1), (0, 1)):
        wanted = pack(start + left, end + right)
        present = np.isin(wanted, keys)
        share = SMOOTHING / 4 if left or right else 1 - SMOOTHING
        np.add.at(targets, (np.searchsorted(keys, wanted[present]), types[present]), share)
    targets[:, NOTHING] = np.maximum(1 - targets[:, 1:].sum(axis=1), 0)
    targets[np.isin(keys, pack(start, end)[types == NOTHING])] = 0
    return targets


def _cross_entropy(scores: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
    return -(scores.log_softmax(dim=1) * targets).sum()
