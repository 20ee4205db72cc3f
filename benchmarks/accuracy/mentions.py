"""Finding mentions in unmarked text, and relations between those found."""

from collections import defaultdict
from statistics import fmean

import pyarrow as pa

from benchmarks.accuracy.bench import Bench, Outcome, Splits, in_domains
from benchmarks.accuracy.report import NOT_RUN, header, measures, pick, row, spread, verdict
from sparkfcm.evaluation.evaluator import FOUND, GIVEN

MENTION_FLOORS = {"conll": 85, "wnut": None}
REACH_FLOORS = {"politics": 65, "ai": 50}


def mentions(bench: Bench) -> None:
    """Finding mentions on whole CoNLL-2003 and on WNUT-17."""
    header("Exact-span typed micro-F1", "Corpus", "P", "R", "F1", "Floor")
    for corpus, floor in MENTION_FLOORS.items():
        if not bench.corpora.has(corpus):
            row(corpus, None, None, NOT_RUN, floor)
            continue
        outcomes = bench.repeat("entities", bench.splits(corpus), on=FOUND)
        met = floor and verdict(pick(outcomes, "micro", "f1"), floor)
        row(corpus, *measures(outcomes, "micro"), met)


def end_to_end(bench: Bench) -> None:
    """Mentions and then relations, from one CrossRE domain's train and dev files."""
    columns = ("Domain", "Mention F1", "Both arguments found", "Floor", "Relations learnt from")
    header("End to end", *columns, "F1, gold mentions", "F1, end to end", "Row ECE, end to end")
    train, dev, test = bench.splits("crossre")
    labelled = pa.concat_tables([train, dev])
    for domain, floor in REACH_FLOORS.items():
        splits = Splits(in_domains(labelled, domain), None, in_domains(test, domain))
        found, relations = _pipelines(bench, splits)
        for source, runs in relations.items():
            given, hidden = ([run[setting] for run in runs] for setting in (GIVEN, FOUND))
            reach = pick(hidden, "reachable_share")
            row(
                domain,
                spread(pick(found, "micro", "f1")),
                spread(reach),
                verdict(reach, floor),
                source,
                spread(pick(given, "micro", "f1")),
                spread(pick(hidden, "micro", "f1")),
                f"{fmean(pick(hidden, 'row_calibration_error')):.3f}",
            )


def _pipelines(
    bench: Bench, splits: Splits
) -> tuple[list[Outcome], dict[str, list[dict[str, Outcome]]]]:
    """Each seed's entity model, with a relation model trained without it and one trained with."""
    found, relations = [], defaultdict(list)
    for seed in bench.seeds:
        with bench.model("entities", seed, splits) as entities:
            found.append(bench.score(entities, splits.test)[FOUND])
            for source, teacher in (("gold mentions", None), ("found mentions", entities)):
                with bench.model("relations", seed, splits, entities=teacher) as model:
                    relations[source].append(bench.score(model, splits.test, entities))
    return found, relations
