"""What a model does with some rows of `builders`, in forms that are easy to compare."""

from collections import defaultdict

from builders import batch

from sparkfcm.evaluation.evaluator import GIVEN, Evaluator
from sparkfcm.evaluation.metrics import summarize
from sparkfcm.extraction.extractor import ExtractOptions, Extractor, Setup
from sparkfcm.tally import Tally


def extract(rows, relations=None, entities=None, **options):
    """Each output table's rows, as dicts."""
    tables, extractor = (
        defaultdict(list),
        Extractor(Setup(relations, entities, ExtractOptions(**options))),
    )
    for name, part in extractor.extract(batch(rows), Tally()):
        tables[name] += part.to_pylist()
    return tables


def triples(rows, relations, entities=None, **options):
    found = extract(rows, relations, entities, **options)["relations"]
    return [(row["subject_text"], row["relation"], row["object_text"]) for row in found]


def summary(model, rows, entities=None, setting=GIVEN):
    counts = Evaluator(model, entities).count([batch(rows)])
    return summarize(counts[setting], model.calibration.threshold)


def f1(model, rows, entities=None, setting=GIVEN):
    return summary(model, rows, entities, setting)["micro"]["f1"]
