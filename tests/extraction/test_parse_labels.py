from collections import Counter

import pytest
from builders import batch, document

from sparkfcm.annotation.pipeline import load_pipeline
from sparkfcm.errors import SparkfcmError
from sparkfcm.extraction.compatibility import check_annotation
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.extraction.parse_labels import SPACY_ENGLISH_LABELS
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.model import Model

UD_2 = ["nsubj", "root", "obj", "case", "obl", "punct"]
UD_1 = ["nsubj", "root", "dobj", "case", "nmod", "punct"]
TIGER = ["sb", "ROOT", "oa", "mo", "nk", "punct"]


def check(model, trained, parses, scheme="ud", **options):
    facts = {"parse_schemes": [scheme], "dependency_labels": Counter(trained)}
    model = Model.open(model.manifest.replace(**facts), model.files["weights"].parent.joinpath)
    rows = [
        document("Ada joined Acme in Oslo .", doc_id=str(n), deps=deps, parse_scheme=scheme)
        for n, deps in enumerate(parses)
    ]
    return check_annotation(batch(rows), [model], model.recipe.layers, ExtractOptions(**options))


@pytest.mark.parametrize(
    ("trained", "parses", "scheme", "message"),
    [
        (UD_2, [UD_1] * 10, "ud", "'0'.* never saw the labels dobj, nmod"),
        (UD_2, [UD_1] * 500, "ud", "'0'.* never saw the labels dobj, nmod"),
        (UD_2, [TIGER], "unknown", "labels ROOT, mo, nk, oa, sb"),
        ([], [TIGER], "spacy-english", "labels mo, nk, oa, sb"),
    ],
)
def test_other_labels_under_the_same_name_are_refused(
    toy_relation_model, trained, parses, scheme, message
):
    with pytest.raises(SparkfcmError, match=message):
        check(toy_relation_model, trained, parses, scheme)
    assert check(toy_relation_model, trained, parses, scheme, any_parse=True) is None


@pytest.mark.parametrize(
    ("trained", "parses", "scheme"),
    [
        (UD_2, [UD_2, ["nsubj", "root", "mark", "xcomp", "obj", "punct"]] * 50, "ud"),
        (UD_2, [["nsubj", "root", "mark", "xcomp", "advmod", "punct"]], "ud"),
        (
            ["nsubj", "ROOT", "dobj"],
            [["intj", "ROOT", "prep", "det", "pobj", "cc"]] * 50,
            "spacy-english",
        ),
        ([], [TIGER], "unknown"),
    ],
)
def test_labels_that_a_small_training_set_lacked_pass(toy_relation_model, trained, parses, scheme):
    assert check(toy_relation_model, trained, parses, scheme) is None


def test_the_english_labels_are_the_default_annotators():
    assert set(load_pipeline(DEFAULT_PIPELINE)._nlp.pipe_labels["parser"]) == SPACY_ENGLISH_LABELS
