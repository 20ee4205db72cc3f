import numpy as np
import pyarrow as pa
from drafts import PARSED

from sparkfcm.documents.validation import accept
from sparkfcm.features.gold import MISSING, GoldRelations, count_across_sentences
from sparkfcm.formats.local import read_documents


def corpus_of(*documents):
    return accept(read_documents(documents).to_batches()[0], {"heads", "pos"})


def found(corpus, *ranges):
    start, end = np.array(ranges, np.int32).T.copy()
    return corpus.new_mentions(corpus.new_spans(start, end), pa.nulls(len(ranges), pa.string()))


def test_a_found_mention_stands_for_a_gold_one_only_with_the_same_characters():
    ada_byron, acm = PARSED["mentions"][0], PARSED["mentions"][1] | {"end": 20}
    acme_she = acm | {"end": 26, "head": 3}
    corpus = corpus_of(
        PARSED | {"doc_id": "inside a token", "mentions": [ada_byron, acm]},
        PARSED | {"doc_id": "across sentences", "mentions": [ada_byron, acme_she]},
        PARSED,
    )
    mentions = found(corpus, (0, 2), (3, 4), (8, 10), (11, 13), (16, 18), (19, 20))
    gold = GoldRelations(corpus, mentions)
    assert gold.subject.tolist() == [0, 2, 4]
    assert gold.object.tolist() == [MISSING, MISSING, 5]


def test_a_span_has_one_head_whether_it_is_given_or_found():
    ranges = [(first, last) for first in range(5) for last in range(first + 1, 6)]
    tokens = PARSED["tokens"]
    mentions = [{"start": tokens[first][0], "end": tokens[last - 1][1]} for first, last in ranges]
    corpus = corpus_of(PARSED | {"mentions": mentions, "relations": None})
    heads = corpus.given_mentions.spans.head.tolist()
    assert found(corpus, *ranges).spans.head.tolist() == heads
    assert heads[-3:] == [3, 3, 4]  # "Acme", "Acme." and "."


def test_relations_across_sentences_are_counted():
    mentions = [*PARSED["mentions"], {"id": "she", "start": 23, "end": 26}]
    across = [{"subject": "m1", "object": "she", "label": "is"}]
    unrelated = [{"subject": "m2", "object": "she", "label": None}]
    labelled = PARSED | {
        "mentions": mentions,
        "relations": PARSED["relations"] + across + unrelated,
    }
    [documents] = read_documents(
        [PARSED | {"doc_id": "0", "relations": None}, labelled]
    ).to_batches()
    assert [count_across_sentences(part) for part in (documents, documents[:1], documents[:0])] == [
        1,
        0,
        0,
    ]
