"""Templates on pairs that span sentences. Run it with NUMBA_BOUNDSCHECK=1 after changing one."""

import numpy as np
from builders import corpus, random_documents, tiny_vectors
from hypothesis import given

from sparkfcm.documents.words_only import WordsOnlyBatch
from sparkfcm.extraction.identity.resolution import identified
from sparkfcm.extraction.relations import WindowPairs
from sparkfcm.features.columns import NO_TOKEN
from sparkfcm.features.featurizer import featurize
from sparkfcm.features.templates.table import DOCUMENT_TEMPLATES, PAIR_TEMPLATES
from sparkfcm.models.recipe import make_recipe
from sparkfcm.vectors.table import read_vectors


def test_every_feature_is_about_a_token_that_the_pairs_explanation_has(tmp_path):
    vectors = read_vectors(tiny_vectors(tmp_path))

    @given(random_documents())
    def check(rows):
        docs = WordsOnlyBatch(corpus(rows), vectors)
        mentions = identified(docs, docs.given_mentions)
        for from_facts in (False, True):
            recipe = make_recipe("relations", window=2, from_facts=from_facts)
            for pairs in WindowPairs(recipe)(docs, mentions):
                for template in PAIR_TEMPLATES + DOCUMENT_TEMPLATES:
                    owners, _, tokens = featurize(template, docs.tokens, pairs)
                    inside = tokens >= pairs.first.sentence_start[owners]
                    inside &= tokens < pairs.second.sentence_end[owners]
                    assert np.all(inside | (tokens == NO_TOKEN)), template.name

    check()
