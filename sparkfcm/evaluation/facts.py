"""Scores by document: the facts that `document_facts` would hold, beside the gold facts.

Each fact is represented by its likeliest asserted pair, so all that counts and explains pairs
serves for facts too.
"""

from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.evaluation.comparison import count_causes, rescorer
from sparkfcm.evaluation.counts import NOTE, Candidates, Counts, Gold, count_outcomes, judge
from sparkfcm.evaluation.mistakes import Comparison
from sparkfcm.extraction.extractor import Predictions
from sparkfcm.extraction.identity.resolution import identified
from sparkfcm.extraction.relations import RelationPredictor
from sparkfcm.features.facts import GoldFacts
from sparkfcm.features.gold import MISSING, only_listed_pairs, sure_labels
from sparkfcm.models.labels import Classes
from sparkfcm.models.probabilities import TopLabels
from sparkfcm.primitives.hashing import hash_strings
from sparkfcm.primitives.lists import booleans, integers, join, pack, unpack

_Triple = tuple[int, str, int]


class _Scored(NamedTuple):
    """One value per pair."""

    keys: np.ndarray
    label: np.ndarray
    probability: np.ndarray
    nothing: np.ndarray
    eligible: np.ndarray  # whether only a threshold could keep it from being an asserted row
    is_row: np.ndarray

    def take(self, chosen: np.ndarray) -> "_Scored":
        return _Scored(*(field[chosen] for field in self))


def compare_facts(
    docs: DocumentBatch, predictions: Predictions, predictor: RelationPredictor
) -> tuple[Counts, Comparison]:
    """As `compare_relations`. A found entity is the gold one that has a mention of its name."""
    mentions, model = predictions.arguments, predictor.model
    were_given = predictions.docs.batch["mentions"].null_count == 0
    facts = GoldFacts(docs, mentions if were_given else identified(docs, docs.given_mentions))
    document, names = docs.document_of(mentions), mentions.identity("entity")
    entity = facts.find(document, names)
    strangers = pack(document + 1, integers(names.dictionary_encode().indices, null=0))
    entity = np.where((entity == MISSING) & booleans(names.is_valid()), strangers, entity)

    pairs, types = _score(predictions, predictor), hash_strings(mentions.types)
    first, second = unpack(pairs.keys)
    differ = (entity[first] != entity[second]) | (types[first] != types[second])
    pairs = pairs.take(differ & (np.minimum(entity[first], entity[second]) != MISSING))
    stated = _likeliest(pairs, entity, model.classes)
    kept, keys, backwards = _locate(facts, stated, entity, model.classes)
    own = document[unpack(stated.keys)[0]]
    judged = ~only_listed_pairs(docs.batch)[own] | np.isin(stated.keys, keys)
    stated, domains = stated.take(judged), docs.batch["domain"]
    output = stated.eligible & stated.is_row & (stated.probability > model.manifest.fact_threshold)
    top = TopLabels(stated.label, stated.probability, stated.nothing)
    candidates = Candidates(stated.keys, domains.take(own[judged]), top, output, stated.eligible)

    labels = sure_labels(facts.relation.take(kept), backwards)
    gold = Gold.of(keys, domains.take(facts.document[kept]), labels, model.classes)
    counts = count_outcomes(candidates, gold, judge(candidates, gold), model.classes)
    ends = np.array([facts.subject[kept], facts.object[kept]])
    causes = {
        "missing a mention": ~np.isin(ends, entity[entity != MISSING]).all(axis=0),
        "self-relations": ends[0] == ends[1],
        "across sentences": facts.distances()[kept] > (model.recipe.window or 0),
    }
    counts.update(count_causes(keys < 0, causes))
    counts[NOTE, "scored by facts"] = len(docs)
    return counts, Comparison(candidates, gold, rescorer(predictions, predictor))


def _score(predictions: Predictions, predictor: RelationPredictor) -> _Scored:
    kinds = np.int64, np.int32, float, float, bool, bool
    blocks = [_Scored(*(np.zeros(0, kind) for kind in kinds))]
    for block in predictions.relations:
        top, eligible = block.scores.top, predictor.eligible(predictions.arguments, block)
        judged = predictor.assertions.judge(predictions.docs, block.pairs, top.label, eligible)
        marks = np.zeros((2, len(top.label)), np.bool_)
        marks[0, eligible], marks[1, block.chosen] = booleans(judged.cue.is_null()), True
        blocks.append(_Scored(block.pairs.keys(), *top, *marks))
    return join(blocks)


def _likeliest(pairs: _Scored, entity: np.ndarray, classes: Classes) -> _Scored:
    """One pair for each label between each two entities, the likeliest first."""
    pairs = pairs.take(np.lexsort((-pairs.probability, ~pairs.eligible)))
    triples = _triples(pairs, entity, classes)
    first = {triple: place for place, triple in reversed(list(enumerate(triples)))}
    return pairs.take(np.array(sorted(first.values()), np.int64))


def _triples(pairs: _Scored, entity: np.ndarray, classes: Classes) -> list[_Triple]:
    first, second = (entity[side].tolist() for side in unpack(pairs.keys))
    return [
        _triple(b, a, classes.names[label], classes)
        if classes.reversed[label]
        else _triple(a, b, classes.names[label], classes)
        for a, b, label in zip(first, second, pairs.label.tolist(), strict=True)
    ]


def _triple(subject: int, object_: int, relation: str, classes: Classes) -> _Triple:
    if relation in classes.symmetric and subject > object_:
        return object_, relation, subject
    return subject, relation, object_


def _locate(
    facts: GoldFacts, stated: _Scored, entity: np.ndarray, classes: Classes
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct gold facts, the key of each one's pair, and whether its subject comes second.

    That is the pair that states it, else the likeliest of its entities, else a negative number.
    """
    places: dict[object, int] = {}
    for place, triple in enumerate(_triples(stated, entity, classes)):
        places[triple] = place
        places.setdefault(frozenset(triple[::2]), place)
    found: dict[object, tuple[int, int, bool]] = {}
    gold = facts.subject.tolist(), facts.object.tolist(), facts.relation.to_pylist()
    for number, (subject, object_, relation) in enumerate(zip(*gold, strict=True)):
        triple = _triple(subject, object_, relation, classes)
        at = places.get(triple, places.get(frozenset((subject, object_))))
        key = -1 - number if at is None else int(stated.keys[at])
        backwards = at is not None and entity[key >> 32] != subject
        found.setdefault(number if MISSING in triple else triple, (number, key, backwards))
    kept, keys, reversed_ = np.array(list(found.values()), np.int64).reshape(-1, 3).T.copy()
    return kept, keys, reversed_ > 0
