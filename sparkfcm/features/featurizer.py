"""The one place where templates run, for `featurize`, `train` and `extract` alike."""

from collections.abc import Sequence

import numpy as np

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.features.columns import Column, Output
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.templates.table import Template

_USUAL_ENTRIES = 32


def featurize(template: Template, tokens: Tokens, candidates: Pairs | Spans) -> Column:
    """Make a template's column for a block of candidates."""
    return featurize_together([template], tokens, candidates)


def featurize_together(
    templates: Sequence[Template], tokens: Tokens, candidates: Pairs | Spans
) -> Column:
    """Make some templates' columns, one after another in the same arrays."""
    room = count_candidates(candidates) * len(templates) * _USUAL_ENTRIES
    while True:
        out = Output(np.empty((len(Column._fields), room), np.int32), np.zeros(1, np.uint32))
        for template in templates:
            template.kernel(tokens, candidates, out)
        size = int(out.size[0])
        if size <= room:
            return Column(*out.entries[:, :size].copy())  # a view would hold on to all the room
        room = size


def count_candidates(candidates: Pairs | Spans) -> int:
    return len(candidates.first_mention if isinstance(candidates, Pairs) else candidates.start)
