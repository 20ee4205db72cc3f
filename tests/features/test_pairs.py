from itertools import pairwise
from unittest.mock import patch

import literal
from builders import corpus, random_documents
from hypothesis import given
from hypothesis import strategies as st

from sparkfcm.features import pairs


@given(random_documents(), st.none() | st.integers(0, 2), st.sampled_from([1, 3, 1000]))
def test_pairs_and_their_paths_are_the_literal_ones(rows, max_between, block_size):
    documents, found = corpus(rows), []
    with patch.object(pairs, "BLOCK_PAIRS", block_size):
        blocks = list(pairs.pair_blocks(documents.tokens, documents.given_mentions, max_between))
    for block in blocks:
        for p, (start, end) in enumerate(pairwise(block.paths.offsets)):
            path = block.paths.tokens[start:end] - block.first.sentence_start[p]
            found.append((block.first_mention[p], block.second_mention[p], path.tolist()))

    expected = []
    for one, other in literal.pairs(rows):
        if max_between is None or other["number"] - one["number"] - 1 <= max_between:
            path = literal.path(one["row"]["heads"], one["head"], other["head"])
            expected.append(
                (one["number"], other["number"], list(map(one["sentence"].index, path)))
            )
    assert found == expected
