import numpy as np
import pytest
from builders import corpus, document, toy_documents

from sparkfcm.errors import DocumentError
from sparkfcm.features.columns import as_matrix
from sparkfcm.features.examples import pair_examples
from sparkfcm.features.templates.table import templates_by_key

THREE = "Ada met Bob and Cy", [(0, 1, "PERSON"), (2, 3, "PERSON"), (4, 5, "PERSON")]


def examples(rows, *keys):
    documents = corpus(rows)
    [batch] = pair_examples(documents, documents.given_mentions, templates_by_key(keys))
    return batch


def labels(row):
    column = examples([row])["labels"].to_pylist()
    return [found and [tuple(label.values()) for label in found] for found in column]


def test_a_pair_keeps_all_its_labels_with_their_directions_and_weights():
    row = document(*THREE, [(0, "met", 1), (1, "likes", 0, 0.5)])
    assert labels(row) == [[("met", False, 1.0), ("likes", True, 0.5)], [], []]


def test_unlisted_pairs_are_negatives_only_where_all_pairs_were_labelled():
    listed = document(*THREE, [(0, None, 2)], labelled_pairs="listed")
    assert labels(listed) == [None, [(None, False, 1.0)], None]
    assert labels(document(*THREE)) == [None] * 3
    assert labels(document(*THREE, [])) == [[]] * 3


def test_mentions_with_the_same_tokens_keep_their_own_relations():
    row = document("Oslo hired Ada", [(0, 1, "ORG"), (0, 1, "PLACE"), (2, 3, None)], [(1, "r", 2)])
    assert labels(row) == [[], [], [("r", False, 1.0)]]


def test_a_mention_of_type_o_forms_no_pairs():
    batch = examples([document(THREE[0], [(0, 1, "PERSON"), (2, 3, "O"), (4, 5, None)])])
    assert batch["second"].field("id").to_pylist() == ["m2"]


def test_a_relation_to_no_mention_names_its_document():
    with pytest.raises(DocumentError, match=r"'d7'.*m9"):
        labels(document(*THREE, [(0, "met", 9)], doc_id="d7"))


@pytest.mark.parametrize("key", ["context_v1", "outer_words_v1"])
@pytest.mark.parametrize("skipped", [0, 2])
def test_a_column_becomes_a_matrix_without_a_copy(key, skipped):
    column = examples(toy_documents(5), key)[key][skipped:]
    matrix = as_matrix(column)
    buffers = [np.frombuffer(buffer, np.uint8) for buffer in column.buffers() if buffer]
    assert any(np.shares_memory(matrix.indices, buffer) for buffer in buffers)
    expected = [
        [v["role"] if isinstance(v, dict) else v for v in row] for row in column.to_pylist()
    ]
    assert [row.tolist() for row in np.split(matrix.indices, matrix.indptr[1:-1])] == expected
    assert matrix.sum(axis=1).tolist() == list(map(len, expected))
