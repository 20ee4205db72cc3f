"""Entity features beyond the FM paper's: what a span is made of, and how its edges look."""

from sparkfcm.documents.batch import Spans, Tokens
from sparkfcm.documents.schema import ROOT
from sparkfcm.features.columns import NO_TOKEN, Output, emit
from sparkfcm.features.templates.tools import bucket, lower, lower_at, token_at, value_at, within
from sparkfcm.primitives.hashing import mix, symbol
from sparkfcm.primitives.kernel import kernel

WHOLE, PART, NEIGHBOUR, LENGTH = map(symbol, ("whole", "part", "neighbour", "length"))
SHAPES, SHAPE_EDGE, AFFIX, TAGS = map(symbol, ("shapes", "shape edge", "affix", "tags"))
TAG_EDGE, ATTACHMENT, GOVERNOR, CUT = map(symbol, ("tag edge", "attachment", "governor", "cut"))
NER_MATCH, NER_HEAD, ROLE = map(symbol, ("NER match", "NER head", "role"))

FIRST, LAST, INNER, ONLY, HEAD = 11, 12, 13, 14, 15


@kernel
def span_words(tokens: Tokens, spans: Spans, out: Output) -> None:
    """The span's string, and each of its words by place."""
    for s in range(len(spans.start)):
        start, last, whole = spans.start[s], spans.end[s] - 1, 0
        for token in range(start, last + 1):
            whole = mix(whole, lower(tokens, token))
            if start < token < last:
                emit(out, s, token, PART, INNER, lower(tokens, token))
        emit(out, s, start, PART, FIRST, lower(tokens, start))
        emit(out, s, last, PART, LAST, lower(tokens, last))
        emit(out, s, NO_TOKEN, WHOLE, whole)
        emit(out, s, NO_TOKEN, LENGTH, bucket(last - start))


@kernel
def ordered_context(tokens: Tokens, spans: Spans, out: Output) -> None:
    """The two words on each side, by position."""
    for s in range(len(spans.start)):
        for shift in (-2, -1, 0, 1):
            token = shift + (spans.start[s] if shift < 0 else spans.end[s])
            word = lower_at(tokens, spans, s, token)
            emit(out, s, token_at(spans, s, token), NEIGHBOUR, shift, word)


@kernel
def shapes(tokens: Tokens, spans: Spans, out: Output) -> None:
    """The span's shape, the shapes across each of its edges, and its affixes."""
    spelling, shape = tokens.spelling, tokens.spelling.shape
    for s in range(len(spans.start)):
        start, last, whole = spans.start[s], spans.end[s] - 1, 0
        for token in range(start, last + 1):
            whole = mix(whole, shape[token])
        before, after = value_at(shape, spans, s, start - 1), value_at(shape, spans, s, last + 1)
        emit(out, s, NO_TOKEN, SHAPES, whole)
        emit(out, s, NO_TOKEN, SHAPE_EDGE, FIRST, before, shape[start])
        emit(out, s, NO_TOKEN, SHAPE_EDGE, LAST, shape[last], after)
        emit(out, s, NO_TOKEN, SHAPE_EDGE, ONLY, before, mix(whole, after))
        emit(out, s, start, AFFIX, 1, spelling.prefix[start])
        emit(out, s, last, AFFIX, 2, spelling.suffix[last])
        emit(out, s, last, AFFIX, 3, spelling.ending[last])


@kernel
def span_tags(tokens: Tokens, spans: Spans, out: Output) -> None:
    """The span's parts of speech, with runs shortened, and those across each of its edges."""
    pos = tokens.pos
    for s in range(len(spans.start)):
        start, last = spans.start[s], spans.end[s] - 1
        whole = pos[start]
        for token in range(start + 1, last + 1):
            if pos[token] != pos[token - 1]:
                whole = mix(whole, pos[token])
        emit(out, s, NO_TOKEN, TAGS, whole)
        emit(out, s, NO_TOKEN, TAG_EDGE, FIRST, value_at(pos, spans, s, start - 1), pos[start])
        emit(out, s, NO_TOKEN, TAG_EDGE, LAST, pos[last], value_at(pos, spans, s, last + 1))


@kernel
def span_syntax(tokens: Tokens, spans: Spans, out: Output) -> None:
    """How the span hangs in the parse, and whether its edges cut a phrase."""
    for s in range(len(spans.start)):
        start, end, head = spans.start[s], spans.end[s], spans.head[s]
        leaving = 0
        for token in range(start, end):
            leaving += not start <= tokens.head[token] < end
        emit(out, s, NO_TOKEN, ATTACHMENT, min(leaving, 3), tokens.dep[head])
        for side, token in ((FIRST, start - 1), (LAST, end + 0)):  # + 0: both must be int64
            if within(spans, s, token):
                inward = start <= tokens.head[token] < end
                emit(out, s, NO_TOKEN, CUT, side, int(inward), tokens.dep[token])
        if tokens.head[head] != ROOT:
            governor = tokens.head[head]
            emit(out, s, governor, GOVERNOR, tokens.dep[head], lower(tokens, governor))


@kernel
def span_ner(tokens: Tokens, spans: Spans, out: Output) -> None:
    """How far the annotator's NER agrees."""
    tag = tokens.ner_tag
    for s in range(len(spans.start)):
        start, last = spans.start[s], spans.end[s] - 1
        breaks = 0
        for token in range(start + 2, last + 1):
            breaks |= tag[token] != tag[token - 1]
        kind = tokens.ner[last]
        goes_on = kind != 0 and value_at(tokens.ner, spans, s, last + 1) == kind
        after = value_at(tag, spans, s, last + 1) if goes_on else 0
        emit(out, s, NO_TOKEN, NER_MATCH, mix(tag[start], tag[last]), breaks, after)
        emit(out, s, NO_TOKEN, NER_HEAD, tokens.ner[spans.head[s]])


@kernel
def span_roles(tokens: Tokens, spans: Spans, out: Output) -> None:
    """Word roles: first, last, inner or only in the span."""
    for s in range(len(spans.start)):
        start, last = spans.start[s], spans.end[s] - 1
        emit(out, s, start, ROLE, FIRST)
        for token in range(start + 1, last):
            emit(out, s, token, ROLE, INNER)
        emit(out, s, last, ROLE, LAST)
        emit(out, s, spans.head[s], ROLE, ONLY if start == last else HEAD)


@kernel
def neighbour_roles(tokens: Tokens, spans: Spans, out: Output) -> None:
    """Word roles: the two words on each side."""
    for s in range(len(spans.start)):
        for shift in (-2, -1, 0, 1):
            token = shift + (spans.start[s] if shift < 0 else spans.end[s])
            if within(spans, s, token):
                emit(out, s, token, ROLE, shift)
