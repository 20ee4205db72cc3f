"""Sparse pair features beyond the baseline's, mostly from the dependency path."""

from sparkfcm.documents.corpus import Tokens
from sparkfcm.features.columns import NO_TOKEN, Output, emit
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.paths import step
from sparkfcm.features.templates.baseline import MAX_PATTERN
from sparkfcm.features.templates.tools import bucket, lower
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import inline, kernel

CONJ, APPOS = map(symbol, ("conj", "appos"))
CORE, CORE_WORDS, CORE_LENGTH, CORE_END = map(symbol, ("core", "core words", "core length", "end"))
STEP, STEPS, STEP_WORD, WORD_STEP = map(symbol, ("step", "steps", "step word", "word step"))
GAP_WORDS, GAP_POS, GAP_BIGRAM = map(symbol, ("gap words", "gap POS", "gap bigram"))
HEAD_SYNTAX, AFFIX, SAME, CORE_LEMMA = map(symbol, ("head syntax", "affix", "same", "core lemma"))


@inline
def _joins_equals(tokens: Tokens, source: int, target: int) -> bool:
    """Whether a step only moves along a list or to an apposition."""
    dependent = source if tokens.head[source] == target else target
    return tokens.dep[dependent] == CONJ or tokens.dep[dependent] == APPOS


@kernel
def core_path(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The path without its steps between equals, so that all items of a list look alike."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        labels, words, length, first, last = 0, 0, 0, 0, 0
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1]):
            source, target = paths.tokens[i - 1], paths.tokens[i]
            if not _joins_equals(tokens, source, target):
                last = step(tokens, source, target)
                if length:
                    words = mix(words, tokens.lemma[source])
                else:
                    first = last
                labels, length = mix(labels, last), length + 1
        emit(out, p, NO_TOKEN, CORE_LENGTH, bucket(length))
        emit(out, p, NO_TOKEN, CORE_END, 1, first)
        emit(out, p, NO_TOKEN, CORE_END, 2, last)
        if length <= MAX_PATTERN:
            emit(out, p, NO_TOKEN, CORE, labels)
        if 1 < length <= 4:
            emit(out, p, NO_TOKEN, CORE_WORDS, words)


@kernel
def path_lemmas(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            if not _joins_equals(tokens, paths.tokens[i], paths.tokens[i + 1]):
                emit(out, p, paths.tokens[i], CORE_LEMMA, tokens.lemma[paths.tokens[i]])


@kernel
def path_ngrams(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each word on the path with the step that reaches it, the one that leaves it, and both."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            token = paths.tokens[i]
            into = step(tokens, paths.tokens[i - 1], token)
            onward = step(tokens, token, paths.tokens[i + 1])
            emit(out, p, NO_TOKEN, STEPS, into, onward)
            if not _joins_equals(tokens, token, paths.tokens[i + 1]):
                emit(out, p, token, STEP_WORD, into, tokens.lemma[token])
                emit(out, p, token, WORD_STEP, tokens.lemma[token], onward)


@kernel
def gap_patterns(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """A short gap between the mentions as a whole, and the two ends of a longer one."""
    for p in range(len(pairs.first_mention)):
        start, end = pairs.first.end[p], pairs.second.start[p]
        if end - start <= MAX_PATTERN:
            words, tags = 0, 0
            for token in range(start, end):
                words, tags = mix(words, lower(tokens, token)), mix(tags, tokens.pos[token])
            emit(out, p, NO_TOKEN, GAP_WORDS, words)
            emit(out, p, NO_TOKEN, GAP_POS, tags)
        if end - start > 2:
            for side, token in ((1, start + 0), (2, end - 2)):
                emit(
                    out,
                    p,
                    NO_TOKEN,
                    GAP_BIGRAM,
                    side,
                    lower(tokens, token),
                    lower(tokens, token + 1),
                )


@kernel
def head_forms(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each head's part of speech, dependency label and affixes."""
    spelling = tokens.spelling
    for p in range(len(pairs.first_mention)):
        one, other = pairs.first.head[p], pairs.second.head[p]
        for side, head in ((1, one), (2, other)):
            emit(out, p, head, HEAD_SYNTAX, side, tokens.pos[head], tokens.dep[head])
            emit(out, p, head, AFFIX, side, 1, spelling.suffix[head])
            emit(out, p, head, AFFIX, side, 2, spelling.ending[head])
            emit(out, p, head, AFFIX, side, 3, spelling.shape[head])
        emit(
            out,
            p,
            NO_TOKEN,
            SAME,
            int(tokens.lemma[one] == tokens.lemma[other]),
            int(tokens.head[one] == tokens.head[other]),
        )
