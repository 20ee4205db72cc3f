"""Checks of the token layers that came with a draft."""

from itertools import compress

import numpy as np

from sparkfcm.documents.arcs import depths
from sparkfcm.documents.draft import (
    UNKNOWN_SCHEME,
    Draft,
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


def check_token_layers(draft: Draft) -> None:
    """Check the layers in place. The draft's token and sentence spans are already trimmed."""
    _check_lengths(draft)
    if draft.tokens is None:
        return
    draft.words = list(map(unescaped, draft.spell_words()))
    if draft.lemmas is not None:
        draft.lemmas = list(map(unescaped, draft.lemmas))
    if draft.heads is not None:
        draft.heads = _checked_heads(draft.heads, draft.deps)
        draft.parse_scheme = draft.parse_scheme or UNKNOWN_SCHEME
    elif draft.deps is not None:
        raise DocumentError("deps are given without heads; give both or neither")
    _drop_blank_tokens(draft, draft.tokens)
    if draft.sentences is not None:
        _check_sentences(draft, draft.tokens, draft.sentences)
    if draft.pos is not None and not UNIVERSAL_POS.issuperset(draft.pos):
        draft.tags.setdefault("xpos", draft.pos)
        draft.pos = None
    if draft.ner is not None:
        _check_ner(draft.ner)


def _check_lengths(draft: Draft) -> None:
    lengths = {name: len(values) for name, values in draft.string_layers().items()}
    if draft.heads is not None:
        lengths["heads"] = len(draft.heads)
    for name, length in lengths.items():
        if draft.tokens is None:
            raise DocumentError(f"{name} is given without tokens; give the tokens' spans too")
        if length != len(draft.tokens):
            raise DocumentError(f"{name} has {length} values for {len(draft.tokens)} tokens")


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


def _drop_blank_tokens(draft: Draft, tokens: list[Span]) -> None:
    """Tools such as spaCy export whitespace as tokens. Their dependents move up the tree."""
    keep = [start < end for start, end in tokens]
    if all(keep):
        return
    if (heads := draft.heads) is not None:
        for token in np.argsort(depths(heads)):  # heads before their dependents
            if heads[token] != ROOT and not keep[heads[token]]:
                heads[token] = heads[heads[token]]
        renumbered = (np.cumsum(keep) - 1).tolist()
        draft.heads = [ROOT if head == ROOT else renumbered[head] for head in compress(heads, keep)]
    tokens[:] = compress(tokens, keep)
    for values in draft.string_layers().values():
        values[:] = compress(values, keep)


def _check_sentences(draft: Draft, tokens: list[Span], sentences: list[Span]) -> None:
    spans = span_array(tokens)
    firsts, lasts = token_ranges(spans, sentences).T
    shared = np.flatnonzero(firsts[1:] < lasts[:-1])
    if len(shared):
        raise DocumentError(f"sentence {shared[0]} ends inside token {lasts[shared[0]] - 1}")
    if draft.heads is None:
        return
    heads = np.array(draft.heads, dtype=np.int64)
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
