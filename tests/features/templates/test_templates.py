from dataclasses import replace

import literal
import numpy as np
import pytest
from builders import ALL_LAYERS, corpus, document, random_documents, tiny_vectors
from hypothesis import given, settings

from sparkfcm.documents.batch import WORD_CLASSES
from sparkfcm.documents.words_only import WordsOnlyBatch
from sparkfcm.features.columns import NO_TOKEN
from sparkfcm.features.featurizer import featurize
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.features.templates.table import PAIR_TEMPLATES, SPAN_TEMPLATES, WORDS
from sparkfcm.vectors.table import read_vectors

TEMPLATES = {template.name: template for template in PAIR_TEMPLATES + SPAN_TEMPLATES}


def entries(template, documents, kernel=None):
    """Each candidate's (place in its sentence or None, feature)s."""
    mentions, found = documents.given_mentions, []
    blocks = [(mentions.spans, mentions.spans)]
    if template in PAIR_TEMPLATES:
        blocks = [(pairs, pairs.first) for pairs in pair_blocks(documents.tokens, mentions)]
    for candidates, spans in blocks:
        chosen = replace(template, kernel=kernel or template.kernel)
        column = featurize(chosen, documents.tokens, candidates)
        assert (np.diff(column.owners) >= 0).all()
        for c in range(len(spans.start)):
            sentence = range(spans.sentence_start[c], spans.sentence_end[c])
            tokens = column.tokens[column.owners == c].tolist()
            places = [None if token == NO_TOKEN else sentence.index(token) for token in tokens]
            found.append(
                list(zip(places, column.features[column.owners == c].tolist(), strict=True))
            )
    return found


def check_table_2(rows):
    documents = corpus(rows)
    tables = [(one["sentence"], literal.table_2(one, other)) for one, other in literal.pairs(rows)]
    for name in ("heads", "context", "in_between", "on_path"):
        assert entries(TEMPLATES[name], documents) == [
            [(sentence.index(token), role) for token, role in table[name]]
            for sentence, table in tables
        ]


@given(random_documents())
def test_fcm_templates_are_table_2(rows):
    check_table_2(rows)


def test_a_column_outgrows_its_first_buffer():
    check_table_2([document(" ".join("a" * 500), [(0, 1, None), (499, 500, None)])])


@given(random_documents())
def test_fm_templates_are_table_3(rows):
    documents, tables = corpus(rows), list(map(literal.table_3, literal.mentions(rows)))
    for name in ("context_words", "letter_case"):
        found = [[f for _, f in candidate] for candidate in entries(TEMPLATES[name], documents)]
        assert found == [table[name] for table in tables]


@pytest.fixture(scope="module")
def vectors(tmp_path_factory):
    return read_vectors(tiny_vectors(tmp_path_factory.mktemp("vectors")))


def as_read(template, rows, vectors, layers=ALL_LAYERS):
    if WORD_CLASSES in template.layers:
        return WordsOnlyBatch(corpus(rows, ()), vectors)
    return corpus(rows, layers)


@settings(max_examples=40)
@given(random_documents())
def test_a_template_reads_only_its_own_sentence_and_the_layers_that_it_declares(vectors, rows):
    for template in TEMPLATES.values():
        layers = template.layers.split()
        found = entries(template, as_read(template, rows, vectors))
        assert set(layers) <= {*ALL_LAYERS, WORD_CLASSES}
        assert found == entries(template, as_read(template, rows, vectors, layers)), template.name
        alone = [as_read(template, [row], vectors) for row in rows]
        assert found == [c for one in alone for c in entries(template, one)], template.name
        if template.emits == WORDS:
            assert all(place is not None for candidate in found for place, _ in candidate)


@settings(max_examples=10)
@given(random_documents())
def test_compiled_templates_emit_what_their_python_does(vectors, rows):
    """An overflow that the compiler assumes away would change stored models' keys unseen."""
    for template in TEMPLATES.values():
        documents = as_read(template, rows, vectors)
        with np.errstate(over="ignore"):
            interpreted = entries(template, documents, template.kernel.py_func)
        assert interpreted == entries(template, documents), template.name


def test_template_keys_are_distinct():
    keys = [template.key for template in PAIR_TEMPLATES + SPAN_TEMPLATES]
    assert len(np.unique(keys)) == len(keys)
