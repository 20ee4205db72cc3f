"""A model's most confident errors, each with its sentence and every word's share of the score."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import DocumentBatch, Spans
from sparkfcm.evaluation.counts import Candidates, Gold, judge
from sparkfcm.extraction.relation_scorer import Scores
from sparkfcm.models.labels import UNSEEN, Classes

_LONGEST_WHOLE, _CONTEXT, _LONGEST_TEXT = 120, 20, 80


class Word(NamedTuple):
    text: str
    share: float
    mention: int  # 1 in the subject or the entity, 2 in the object, else 0


class Mistake(NamedTuple):
    """`remainder` and the words' shares add up to score(`explained`) - score(no label)."""

    confidence: float  # the probability of `output` or, for a miss, of no label
    doc_id: str
    output: str | None
    gold: str | None
    explained: str
    remainder: float
    words: list[Word]


Block = tuple[np.ndarray, Sequence[Spans], Scores]
"""Some candidates' keys, their one or two mentions in text order, and their scores."""


class Comparison(NamedTuple):
    """One setting's decisions on a batch. `rescore` yields at least the keys that it is given."""

    candidates: Candidates
    gold: Gold
    rescore: Callable[[np.ndarray], Iterable[Block]]


def most_confident(mistakes: Iterable[Mistake], count: int) -> list[Mistake]:
    """The first `count` wrong outputs, then the first `count` misses."""
    ranked = sorted(mistakes, key=lambda mistake: (-mistake.confidence, mistake.doc_id))
    wrong = [mistake for mistake in ranked if mistake.output is not None]
    return wrong[:count] + [mistake for mistake in ranked if mistake.output is None][:count]


def find_mistakes(
    docs: DocumentBatch, comparison: Comparison, classes: Classes, count: int
) -> Iterator[Mistake]:
    """Explain up to `count` errors of each sort. Only those are scored a second time."""
    candidates, gold, rescore = comparison
    top, output = candidates.top, candidates.output
    right, answers = judge(candidates, gold)
    confidence = np.where(output, top.probability, top.nothing)
    sorts = np.flatnonzero(output & ~right), np.flatnonzero(~output & (answers >= 0))
    worst = np.concatenate([s[np.argsort(-confidence[s], kind="stable")[:count]] for s in sorts])
    wanted = dict(zip(candidates.keys[worst].tolist(), worst, strict=True))
    for keys, mentions, scores in rescore(candidates.keys[worst]) if wanted else ():
        for row in np.flatnonzero(np.isin(keys, candidates.keys[worst])).tolist():
            c = wanted[keys[row]]
            # A miss is explained by what its gold label lacked, if the model has that label.
            missed = not output[c] and gold.classes[answers[c]] != UNSEEN
            label = gold.classes[answers[c]] if missed else top.label[c]
            ends = [Spans._make(field[row] for field in spans) for spans in mentions]
            if classes.reversed[label]:
                ends.reverse()
            words = _words(docs, ends, scores, row, label)
            margin = float(scores.margins(np.array([row]))[0, label])
            yield Mistake(
                float(confidence[c]),
                docs.batch["doc_id"][docs.words.document[ends[0].head]].as_py(),
                classes.names[label] if output[c] else None,
                gold.names[answers[c]].as_py() if answers[c] >= 0 else None,
                str(classes.names[label]),
                margin - sum(word.share for word in words),
                words,
            )


def _words(
    docs: DocumentBatch, ends: list[Spans], scores: Scores, row: int, label: int
) -> list[Word]:
    """In a very long sentence, each run of words far from the mentions becomes an ellipsis."""
    start, end = min(int(e.sentence_start) for e in ends), max(int(e.sentence_end) for e in ends)
    tokens, mention = np.arange(start, end), np.zeros(end - start, np.int64)
    labels, origins = np.array([[label], [-start]], np.int32)
    shares = scores.attributions(np.array([row]), labels, origins, len(tokens))
    shown = np.full(len(tokens), len(tokens) <= _LONGEST_WHOLE)
    # The longer mention first, so that one nested in it still shows.
    for number, span in sorted(enumerate(ends, 1), key=lambda item: item[1].start - item[1].end):
        mention[span.start - start : span.end - start] = number
        shown |= abs(tokens - span.head) <= _CONTEXT
    firsts = np.flatnonzero(shown | np.append(True, shown[:-1]))
    texts = docs.words.values.take(tokens[firsts]).fill_null("").to_pylist()
    return [
        Word(text[:_LONGEST_TEXT], share, int(mention[at])) if shown[at] else Word("…", share, 0)
        for at, text, share in zip(
            firsts, texts, np.add.reduceat(shares, firsts).tolist(), strict=True
        )
    ]
