"""Tells, by their dependency labels, parses in another scheme than a model was trained on."""

from collections import Counter
from collections.abc import Collection, Mapping

import numpy as np
import pyarrow as pa

from sparkfcm.documents.raw_document import SPACY_ENGLISH

SPACY_ENGLISH_LABELS = frozenset(
    """ROOT acl acomp advcl advmod agent amod appos attr aux auxpass case cc ccomp compound conj
    csubj csubjpass dative dep det dobj expl intj mark meta neg nmod npadvmod nsubj nsubjpass nummod
    oprd parataxis pcomp pobj poss preconj predet prep prt punct quantmod relcl xcomp""".split()  # noqa: SIM905
)

_SAMPLE = 2_000
_FEWEST_UNSEEN = 3
_SMALLEST_SHARE = 0.02
_TELLING_ABSENCE = 8
"""A label that is expected this many times is absent by chance in one batch of about 3,000."""


def foreign_labels(
    labels: pa.Array, trained: Mapping[str, int], schemes: Collection[str]
) -> list[str]:
    """The labels that a model never saw, the commonest first, if they show another scheme.

    `trained` counts the model's training tokens by label; older models did not record it. A small
    training set lacks many labels of its own scheme. So new labels only tell if most tokens have
    one, or if a common label is gone as well, as `dobj` is where a later version says `obj`.
    """
    known = {*trained, *(SPACY_ENGLISH_LABELS if SPACY_ENGLISH in schemes else ())}
    if not known:
        return []
    if len(labels) > _SAMPLE:
        labels = labels.take(np.random.default_rng(0).integers(len(labels), size=_SAMPLE))
    names, numbers = (field.to_pylist() for field in labels.drop_null().value_counts().flatten())
    found = Counter(dict(zip(names, numbers, strict=True)))
    unseen = Counter({name: number for name, number in found.items() if name not in known})
    if unseen.total() < max(_FEWEST_UNSEEN, _SMALLEST_SHARE * found.total()):
        return []
    gone = max((number for name, number in trained.items() if name not in found), default=0)
    expected = gone and found.total() * gone / sum(trained.values())
    if 2 * unseen.total() > found.total() or expected >= _TELLING_ABSENCE:
        return [name for name, _ in unseen.most_common()]
    return []
