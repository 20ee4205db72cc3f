"""The conventions of Stanford CoreNLP's layers, which TACRED has too."""

from collections.abc import Iterable, Sequence

from sparkfcm.documents.schema import ROOT
from sparkfcm.errors import DocumentError

_PENN_TAGS = {
    "ADJ": "JJ JJR JJS AFX",
    "ADP": "IN RP",
    "ADV": "RB RBR RBS WRB",
    "AUX": "MD",
    "CCONJ": "CC",
    "DET": "DT PDT WDT",
    "INTJ": "UH",
    "NOUN": "NN NNS",
    "NUM": "CD",
    "PART": "POS TO",
    "PRON": "EX PRP PRP$ WP WP$",
    "PROPN": "NNP NNPS",
    "PUNCT": ". , : `` '' -LRB- -RRB- HYPH NFP",
    "SYM": "SYM $ #",
    "VERB": "VB VBD VBG VBN VBP VBZ",
    "X": "ADD FW GW LS XX",
}
_UNIVERSAL = {tag: name for name, tags in _PENN_TAGS.items() for tag in tags.split()}
_BY_RELATION = {
    ("VERB", "aux"): "AUX",
    ("VERB", "auxpass"): "AUX",
    ("VERB", "cop"): "AUX",
    ("ADP", "mark"): "SCONJ",
    ("PART", "case"): "ADP",
}


def universal_pos(tags: list[str], deps: Sequence[str]) -> list[str] | None:
    """Penn Treebank tags as Universal POS; None for any other tag set."""
    if not _UNIVERSAL.keys() >= set(tags):
        return None
    return [
        "PART" if tag == "POS" else _BY_RELATION.get((name, dep.partition(":")[0]), name)
        for tag, name, dep in zip(tags, map(_UNIVERSAL.__getitem__, tags), deps, strict=True)
    ]


def iob2(types: Sequence[str]) -> list[str]:
    """One sentence's bare entity types, in which a run of one type is one name."""
    return [
        kind if kind == "O" else f"{'I' if kind == previous else 'B'}-{kind}"
        for previous, kind in zip(["O", *types], types, strict=False)
    ]


def document_heads(governors: Iterable[int], offset: int) -> list[int]:
    """One sentence's heads, which count from 1 with 0 for the root."""
    heads = list(governors)
    for head in heads:
        if not 0 <= head <= len(heads):
            raise DocumentError(f"the head {head} is not among a sentence's {len(heads)} tokens")
    return [offset + head - 1 if head else ROOT for head in heads]
