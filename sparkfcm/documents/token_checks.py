"""Checks of the token layers that came with a document."""

from itertools import compress

import numpy as np

from sparkfcm.documents.arcs import depths
from sparkfcm.documents.raw_document import (
    UNKNOWN_SCHEME,
    RawDocument,
    Span,
    span_array,
    token_ranges,
    unescaped,
)
from sparkfcm.documents.schema import ROOT
from sparkfcm.documents.trees import UNROOTED
from sparkfcm.errors import DocumentError

UNIVERSAL_POS = frozenset(
    {"ADJ", "ADP", "ADV", "AUX", "CCONJ", "DET", "INTJ", "NOUN", "NUM"}
    | {"PART", "PRON", "PROPN", "PUNCT", "SCONJ", "SYM", "VERB", "X"}
)

_HEADS = "heads count tokens from 0 at the start of the document; a root's is -1, null or itself"


def check_token_layers(raw: RawDocument) -> None:
    """Check the layers in place. The document's token and sentence spans are already trimmed."""
    _check_lengths(raw)
    if raw.tokens is None:
        return
    raw.words = list(map(unescaped, raw.spell_words()))
    if raw.lemmas is not None:
        raw.lemmas = list(map(unescaped, raw.lemmas))
    if raw.heads is not None:
        raw.heads = _checked_heads(raw.heads, raw.deps)
        raw.parse_scheme = raw.parse_scheme or UNKNOWN_SCHEME
    elif raw.deps is not None:
        raise DocumentError("deps are given without heads; give both or neither")
    _drop_blank_tokens(raw, raw.tokens)
    if raw.sentences is not None:
        _check_sentences(raw, raw.tokens, raw.sentences)
    if raw.pos is not None and not UNIVERSAL_POS.issuperset(raw.pos):
        raw.tags.setdefault("xpos", raw.pos)
        raw.pos = None
    if raw.ner is not None:
        _check_ner(raw.ner)


def _check_lengths(raw: RawDocument) -> None:
    lengths = {name: len(values) for name, values in raw.string_layers().items()}
    if raw.heads is not None:
        lengths["heads"] = len(raw.heads)
    for name, length in lengths.items():
        if raw.tokens is None:
            raise DocumentError(f"{name} is given without tokens; give the tokens' spans too")
        if length != len(raw.tokens):
            raise DocumentError(f"{name} has {length} values for {len(raw.tokens)} tokens")


def _checked_heads(given: list[int], deps: list[str] | None) -> list[int]:
    heads = [ROOT if head == token else head for token, head in enumerate(given)]
    for token, head in enumerate(heads):
        if not ROOT <= head < len(heads):
            raise DocumentError(f"token {token} has head {head}, of {len(heads)} tokens; {_HEADS}")
        # Heads counted from 1 can happen to form a tree, but not with this token as its root.
        if head != ROOT and deps and deps[token].lower() == "root":
            raise DocumentError(f"token {token} is labelled root but has head {head}; {_HEADS}")
    cyclic = np.flatnonzero(depths(heads) == UNROOTED)
    if len(cyclic):
        raise DocumentError(f"the heads of token {cyclic[0]} run in a cycle; {_HEADS}")
    return heads


def _drop_blank_tokens(raw: RawDocument, tokens: list[Span]) -> None:
    """Tools such as spaCy export whitespace as tokens. Their dependents move up the tree."""
    keep = [start < end for start, end in tokens]
    if all(keep):
        return
    if (heads := raw.heads) is not None:
        for token in np.argsort(depths(heads)):  # heads before their dependents
            if heads[token] != ROOT and not keep[heads[token]]:
                heads[token] = heads[heads[token]]
        renumbered = (np.cumsum(keep) - 1).tolist()
        raw.heads = [ROOT if head == ROOT else renumbered[head] for head in compress(heads, keep)]
    tokens[:] = compress(tokens, keep)
    for values in raw.string_layers().values():
        values[:] = compress(values, keep)


def _check_sentences(raw: RawDocument, tokens: list[Span], sentences: list[Span]) -> None:
    spans = span_array(tokens)
    firsts, lasts = token_ranges(spans, sentences).T
    shared = np.flatnonzero(firsts[1:] < lasts[:-1])
    if len(shared):
        raise DocumentError(f"sentence {shared[0]} ends inside token {lasts[shared[0]] - 1}")
    if raw.heads is None:
        return
    heads = np.array(raw.heads, dtype=np.int64)
    sentence = np.union1d(firsts, lasts).searchsorted(np.arange(len(heads)), side="right")
    crossing = np.flatnonzero((heads != ROOT) & (sentence[heads] != sentence))
    if len(crossing):
        token = crossing[0]
        raise DocumentError(f"token {token} has head {heads[token]} in another sentence; {_HEADS}")


def _check_ner(tags: list[str]) -> None:
    for token, (previous, tag) in enumerate(zip(["O", *tags], tags, strict=False)):
        continues = tag.startswith("I-") and previous[2:] == tag[2:]
        if not (tag == "O" or tag.startswith("B-") or continues):
            raise DocumentError(f"token {token} has the ner tag {tag!r}; use IOB2: O, B-X, I-X")
