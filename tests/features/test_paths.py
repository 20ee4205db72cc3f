import pytest
from builders import batch, document

from sparkfcm.documents.validation import accept
from sparkfcm.features.paths import joins_equals


@pytest.mark.parametrize(
    ("label", "in_a_list"),
    [
        *((label, True) for label in ("conj", "appos", "conj:and", "cj", "cd", "app", "CJ")),
        *((label, False) for label in ("dobj", "preconj", "cc:preconj", "nmod:appos")),
    ],
)
def test_list_arcs_are_known_in_any_scheme(label, in_a_list):
    row = document("Oslo Lima", deps=[label, "ROOT"])
    tokens = accept(batch([row]), {"heads", "deps"}).tokens
    assert joins_equals(tokens, 0, 1) == joins_equals(tokens, 1, 0) == in_a_list
