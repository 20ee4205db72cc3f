"""Sparse pair features beyond the baseline's, mostly from the dependency path."""

from sparkfcm.documents.batch import Tokens
from sparkfcm.features.columns import FIRST, NO_TOKEN, SECOND, Output, emit, emit_for
from sparkfcm.features.pairs import Pairs
from sparkfcm.features.paths import joins_equals, step
from sparkfcm.features.templates.baseline import MAX_PATTERN
from sparkfcm.features.templates.tools import bucket
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import kernel

CORE, CORE_WORDS, CORE_LENGTH, CORE_END = map(symbol, ("core", "core words", "core length", "end"))
STEPS, STEP_WORD = map(symbol, ("steps", "step word"))
HEAD_SYNTAX, AFFIX, SAME, CORE_LEMMA = map(symbol, ("head syntax", "affix", "same", "core lemma"))


@kernel
def core_path(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """The path without its steps between equals, so that all items of a list look alike."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        labels, words, length, source, target = 0, 0, 0, 0, 0
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1]):
            if not joins_equals(tokens, paths.tokens[i - 1], paths.tokens[i]):
                source, target = paths.tokens[i - 1], paths.tokens[i]
                if length:
                    words = mix(words, tokens.lemma[source])
                else:
                    emit_for(out, p, FIRST, NO_TOKEN, CORE_END, step(tokens, source, target))
                labels, length = mix(labels, step(tokens, source, target)), length + 1
        emit(out, p, NO_TOKEN, CORE_LENGTH, bucket(length))
        if length:
            emit_for(out, p, SECOND, NO_TOKEN, CORE_END, step(tokens, target, source))
        if length <= MAX_PATTERN:
            emit(out, p, NO_TOKEN, CORE, labels)
        if 1 < length <= 4:
            emit(out, p, NO_TOKEN, CORE_WORDS, words)


@kernel
def path_lemmas(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            if not joins_equals(tokens, paths.tokens[i], paths.tokens[i + 1]):
                emit(out, p, paths.tokens[i], CORE_LEMMA, tokens.lemma[paths.tokens[i]])


@kernel
def path_ngrams(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each word on the path with the step that reaches it, the one that leaves it, and both."""
    paths = pairs.paths
    for p in range(len(pairs.first_mention)):
        for i in range(paths.offsets[p] + 1, paths.offsets[p + 1] - 1):
            token = paths.tokens[i]
            back = step(tokens, token, paths.tokens[i - 1])
            onward = step(tokens, token, paths.tokens[i + 1])
            side = SECOND if back > onward else FIRST  # the steps swapped are the mirror image
            emit_for(out, p, side, NO_TOKEN, STEPS, min(back, onward), max(back, onward))
            if not joins_equals(tokens, token, paths.tokens[i + 1]):
                emit_for(out, p, FIRST, token, STEP_WORD, tokens.lemma[token], back)
                emit_for(out, p, SECOND, token, STEP_WORD, tokens.lemma[token], onward)


@kernel
def head_forms(tokens: Tokens, pairs: Pairs, out: Output) -> None:
    """Each head's part of speech, dependency label and affixes."""
    spelling = tokens.spelling
    for p in range(len(pairs.first_mention)):
        one, other = pairs.first.head[p], pairs.second.head[p]
        for side, head in ((FIRST, one), (SECOND, other)):
            emit_for(out, p, side, head, HEAD_SYNTAX, tokens.pos[head], tokens.dep[head])
            emit_for(out, p, side, head, AFFIX, 1, spelling.suffix[head])
            emit_for(out, p, side, head, AFFIX, 2, spelling.ending[head])
            emit_for(out, p, side, head, AFFIX, 3, spelling.shape[head])
        same_lemma = tokens.lemma[one] == tokens.lemma[other]
        same_governor = tokens.head[one] == tokens.head[other]
        emit(out, p, NO_TOKEN, SAME, int(same_lemma), int(same_governor))
