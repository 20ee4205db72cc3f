"""The one place where templates run, for `featurize`, `train` and `extract` alike."""

from collections.abc import Sequence

import numpy as np

from sparkfcm.documents.corpus import Spans, Tokens
from sparkfcm.features.columns import Column, Output
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.table import Template

_USUAL_ENTRIES = 24


def featurize(
    templates: Sequence[Template], tokens: Tokens, candidates: Pairs | Spans
) -> list[Column]:
    """Make one column per template for a block of candidates."""
    count = len(candidates.first_mention if isinstance(candidates, Pairs) else candidates.start)
    columns = []
    for template in templates:
        out = _output(count, count * _USUAL_ENTRIES)
        template.kernel(tokens, candidates, out)
        size = int(out.size[0])
        if size > len(out.features):
            out = _output(count, size)
            template.kernel(tokens, candidates, out)
        # A candidate that was given nothing ends where the one before it did.
        np.maximum.accumulate(out.offsets, out=out.offsets)
        columns.append(Column(out.offsets, out.features[:size], out.tokens[:size]))
    return columns


def _output(count: int, room: int) -> Output:
    features, tokens = np.empty((2, room), np.int32)
    return Output(np.zeros(count + 1, np.int32), features, tokens, np.zeros(1, np.int64))
