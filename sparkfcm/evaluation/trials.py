"""Sets a model's decisions on a corpus beside the gold labels."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from sparkfcm.documents.corpus import Corpus, Mentions
from sparkfcm.documents.schema import MAX_MENTIONS_PER_SENTENCE
from sparkfcm.evaluation.counts import (
    NOTE,
    Candidates,
    Counts,
    Gold,
    count_outcomes,
    distinct_gold,
    judge,
)
from sparkfcm.evaluation.mistakes import Block, Trial
from sparkfcm.extraction.linker import Linker
from sparkfcm.extraction.tagger import Tagger
from sparkfcm.features.gold import GoldRelations, entity_labels
from sparkfcm.features.spans import in_blocks
from sparkfcm.models.probabilities import Guesses, join_guesses
from sparkfcm.primitives.lists import booleans, join, pack, unpack


def try_relations(corpus: Corpus, linker: Linker, mentions: Mentions) -> tuple[Counts, Trial]:
    relations, domains = GoldRelations(corpus, mentions), corpus.batch["domain"]
    document = corpus.document_of(mentions)

    def score(among: np.ndarray) -> Iterator[Block]:
        numbers = np.flatnonzero(among)
        for pairs, scored in linker.score(corpus, mentions.take(numbers)):
            keys = pack(numbers[pairs.first_mention], numbers[pairs.second_mention])
            yield keys, (pairs.first, pairs.second), scored

    def rescore(keys: np.ndarray) -> Iterator[Block]:
        first, _ = unpack(keys)
        return score(np.isin(mentions.sentence, mentions.sentence[first]))

    # Extraction rejects a document with a crowded sentence.
    crowded = np.bincount(mentions.sentence)[mentions.sentence] > MAX_MENTIONS_PER_SENTENCE
    keys, guessed = [np.zeros(0, np.int64)], []
    for key, _, scored in score(~np.isin(document, document[crowded])):
        known = booleans(relations.labels_of(*unpack(key)).is_valid())
        keys.append(key[known])
        guessed.append(scored.guesses.take(known))
    key, guesses = np.concatenate(keys), join_guesses(guessed)
    output = guesses.probability >= linker.model.calibration.threshold
    first, _ = unpack(key)
    candidates = Candidates(key, domains.take(document[first]), guesses, output)

    # Repeats are judged on the gold mentions, so that every setting has the same gold relations.
    as_given, classes = GoldRelations(corpus, corpus.given_mentions), linker.model.classes
    kept = distinct_gold(as_given.keys, as_given.labels, classes)
    gold = Gold.of(
        relations.keys[kept],
        domains.take(relations.document[kept]),
        relations.labels.take(kept),
        classes,
    )
    counts = count_outcomes(candidates, gold, judge(candidates, gold), classes)

    sentence = corpus.given_mentions.sentence
    across = (sentence[as_given.subject] != sentence[as_given.object])[kept]
    lost = ~np.isin(gold.keys, key) & ~across
    counts[NOTE, "across sentences"] = int(across.sum())
    counts[NOTE, "missing a mention"] = int((lost & (gold.keys < 0)).sum())
    counts[NOTE, "beyond a limit"] = int((lost & (gold.keys >= 0)).sum())
    return counts, Trial(candidates, gold, rescore)


def try_entities(
    corpus: Corpus,
    tagger: Tagger,
    given: Mentions,
    mentions: Mentions,
    guesses: Guesses,
    output: np.ndarray,
) -> tuple[Counts, Trial]:
    """Judge the guesses about `mentions` by the types of the `given` ones."""
    labels, domains, classes = entity_labels(given), corpus.batch["domain"], tagger.model.classes
    kept = distinct_gold(given.spans.keys(), labels, classes)
    entities = given.take(kept)
    gold = Gold.of(
        entities.spans.keys(),
        domains.take(corpus.document_of(entities)),
        labels.take(kept),
        classes,
    )
    candidates = Candidates(
        mentions.spans.keys(), domains.take(corpus.document_of(mentions)), guesses, output
    )
    lost = np.flatnonzero(np.isin(gold.keys, candidates.keys, invert=True))
    counts = count_outcomes(candidates, gold, judge(candidates, gold), classes)
    counts += Counter({(NOTE, "missing a mention"): len(lost)})

    # The entities that were no candidates are the worst misses, so they join the trial.
    unfound = entities.spans.take(lost[np.unique(gold.keys[lost], return_index=True)[1]])
    spans = join([mentions.spans, unfound])
    everything = Candidates(
        spans.keys(),
        domains.take(corpus.words.document[spans.head]),
        join_guesses([guesses, *(tagger.score(corpus, b).guesses for b in in_blocks(unfound))]),
        np.append(output, np.zeros(len(unfound.head), np.bool_)),
    )

    def rescore(keys: np.ndarray) -> Iterator[Block]:
        chosen = spans.take(np.flatnonzero(np.isin(everything.keys, keys)))
        yield chosen.keys(), [chosen], tagger.score(corpus, chosen)

    return counts, Trial(everything, gold, rescore)
