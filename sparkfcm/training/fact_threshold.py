"""Learns from held-out documents how likely a fact must be, and scores the facts that pass."""

from collections import Counter
from collections.abc import Iterable

import numpy as np

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.documents.validation import accept
from sparkfcm.evaluation.calibration import best_threshold
from sparkfcm.evaluation.counts import NOTE, judge
from sparkfcm.evaluation.facts import compare_facts
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.models.manifest import ExtractorManifest, Score
from sparkfcm.models.model import EndToEndModel
from sparkfcm.tally import Tally
from sparkfcm.training.distributed.collective import Collective
from sparkfcm.training.examples.counts import add_counts
from sparkfcm.training.examples.split import HeldOutText


def with_fact_threshold(
    manifest: ExtractorManifest,
    before_refit: EndToEndModel,
    documents: Iterable[tuple[DocumentBatch, bool]],
    held_out: HeldOutText,
    collective: Collective,
) -> ExtractorManifest:
    """The mentions are given, since only they have the ids that facts name."""
    setup = Setup(before_refit.relations, before_refit.entities, ExtractOptions(all_pairs=True))
    extractor, counts, outcomes = Extractor(setup), Counter[str](), [np.zeros((0, 2))]
    assert extractor.predictor
    for docs, _ in held_out.documents(documents):
        if not len(batch := docs.batch.filter(docs.batch["facts"].is_valid())):
            continue
        predictions = extractor.predict(batch, Tally(), partial=True)
        notes, (candidates, gold, _) = compare_facts(
            accept(batch, ()), predictions, extractor.predictor
        )
        counts.update(gold=len(gold.keys), across=notes[NOTE, "across sentences"])
        outcome = np.column_stack([candidates.top.probability, judge(candidates, gold).right])
        outcomes.append(outcome[candidates.eligible])

    counts = Counter(add_counts(counts, collective))
    probability, right = collective.allgather(np.concatenate(outcomes)).T
    if not (counts["gold"] and manifest.relations and manifest.held_out):
        return manifest
    threshold, _ = best_threshold(probability, right > 0, counts["gold"])
    output = probability > threshold
    score = Score(right=int(right[output].sum()), output=output.sum(), gold=counts["gold"])
    part = manifest.relations.replace(fact_threshold=threshold)
    if part.recipe.from_facts:  # then nothing else says which rows are worth writing
        part = part.replace(calibration=part.calibration.replace(threshold=threshold))
    scores = manifest.held_out.replace(facts=score, facts_beyond_window=counts["across"])
    return manifest.replace(relations=part, held_out=scores)
