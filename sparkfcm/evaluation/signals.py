"""The words that most signal each label, found by trying training words in a made-up sentence."""

import json
from collections import Counter, defaultdict
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.documents.schema import ROOT
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.features.spans import in_blocks
from sparkfcm.models.model import Model
from sparkfcm.models.recipe import Recipe
from sparkfcm.models.scorer import Scorer
from sparkfcm.primitives.lists import booleans
from sparkfcm.settings import ENTITIES, RELATIONS
from sparkfcm.vectors.table import spell_out

WORDS_SHOWN = 10
_SAMPLE = 20_000
_WORDS_KEPT = 200

WordLabelCounts = list[tuple[Any, ...]]
"""How often training saw a word with a label, as (place, label, word identity, count)."""


class Probe(NamedTuple):
    """A sentence of blank tokens, but for the word at `slot`."""

    heads: list[int]
    mentions: list[int]  # of one token each
    slot: int
    seen_by: tuple[str, ...]  # the word templates whose words are worth trying


PROBES = {
    RELATIONS: {
        "between the mentions": Probe(
            [ROOT, 2, 0], [0, 2], 1, ("in_between", "on_path", "gap_roles")
        ),
        "on the path": Probe([3, 3, 3, ROOT], [0, 1], 3, ("on_path",)),
    },
    ENTITIES: {
        "in the mention": Probe([ROOT], [0], 0, ("span_roles",)),
        "before it": Probe([ROOT, ROOT], [1], 0, ("neighbour_roles", "nearest_words")),
        "after it": Probe([ROOT, ROOT], [0], 1, ("neighbour_roles", "nearest_words")),
    },
}


def find_signals(model: Model, word_counts: WordLabelCounts) -> dict[str, dict[str, list[str]]]:
    """By label and place, the words that raise that label above every other, strongest first.

    A word's strength is that lead times the root of its count, so that flukes come last.
    """
    identities = np.array([word for _, _, word, _ in word_counts], np.int64)
    spelling = spell_out(model.files["vectors"], identities) if word_counts else {}
    signals: dict[str, dict[str, list[str]]] = defaultdict(dict)
    scorer = Scorer(model)
    for place, probe in PROBES[model.recipe.kind].items():
        seen = [(y, spelling[w], n) for at, y, w, n in word_counts if at == place and w in spelling]
        if not seen:
            continue
        leaders = _leaders(scorer, sorted({word for _, word, _ in seen}), probe)
        strengths = [(-leaders[w][1] * n**0.5, y, w) for y, w, n in seen if leaders[w][0] == y]
        for _, label, word in sorted(strengths):
            words = signals[label].setdefault(place, [])
            if len(words) < WORDS_SHOWN and word.lower() not in map(str.lower, words):
                words.append(word)
    return dict(sorted(signals.items()))


def _leaders(scorer: Scorer, words: list[str], probe: Probe) -> dict[str, tuple[str, float]]:
    """The label that each word raises most beyond the average word, and its lead on the next."""
    scores, names = _try_words(scorer, words, probe), np.array(scorer.model.classes.names)
    gains = scores - scores.mean(axis=0)
    best = names[gains.argmax(axis=1)]
    leads = gains.max(axis=1) - np.where(names == best[:, None], -np.inf, gains).max(axis=1)
    return dict(zip(words, zip(best, leads.tolist(), strict=True), strict=True))


def _try_words(scorer: Scorer, words: list[str], probe: Probe) -> np.ndarray:
    """The margins, (words, classes), of a document with one sentence for each word."""
    model, length = scorer.model, len(probe.heads)
    starts = length * np.arange(len(words), dtype=np.int32)[:, None]
    blanks = pa.repeat("", length * len(words))
    tokens = pa.array([w if i == probe.slot else "" for w in words for i in range(length)])
    heads = np.where(np.equal(probe.heads, ROOT), ROOT, starts + probe.heads).ravel()
    sentences = pa.StructArray.from_arrays([starts.ravel() + length], ["token_end"])
    columns = {"words": tokens, "lemmas": tokens, "heads": heads, "sentences": sentences}
    columns |= dict.fromkeys(("pos", "deps", "ner"), blanks)
    columns |= dict.fromkeys(("token_starts", "token_ends"), np.zeros(len(tokens), np.int32))
    document = {name: pa.ListArray.from_arrays([0, len(c)], c) for name, c in columns.items()}
    docs = model.read(DocumentBatch(pa.record_batch(document), model.recipe.layers))

    at = (starts + np.array(probe.mentions, np.int32)).ravel()
    mentions = docs.new_mentions(docs.spans(at, at + 1, at), pa.nulls(len(at), pa.string()))
    is_pair = model.recipe.kind == RELATIONS
    blocks = pair_blocks(docs.tokens, mentions) if is_pair else in_blocks(mentions.spans)
    margins = np.concatenate([scorer.score(docs.tokens, block).margins for block in blocks])
    return np.pad(margins[:, : len(model.classes) - 1], [(0, 0), (1, 0)])


class WordLabelCounter:
    """Counts the words that the first labelled examples have with each label."""

    def __init__(self, recipe: Recipe) -> None:
        self._columns = [
            (place, template.key)
            for place, probe in PROBES[recipe.kind].items()
            for template in recipe.templates
            if template.name in probe.seen_by
        ]
        self._room = _SAMPLE
        self._counts: dict[tuple[str, str], Counter[int]] = defaultdict(Counter)

    def commonest(self) -> dict[str, int]:
        """Counts that add, by the JSON of [place, label, word]."""
        return {
            json.dumps([*key, word]): words[word]
            for key, words in self._counts.items()
            for word in sorted(words, key=lambda word: (-words[word], word))[:_WORDS_KEPT]
        }

    def add(self, batch: pa.RecordBatch) -> None:
        if not self._room:
            return
        names = batch["labels"].flatten().field("label")
        rows = pc.list_parent_indices(batch["labels"]).to_numpy()
        taken = np.flatnonzero(booleans(names.is_valid()))[: self._room]
        self._room -= len(taken)
        for place, column in self._columns:
            lists = batch[column].take(rows[taken])
            labels = names.take(taken).take(pc.list_parent_indices(lists))
            seen = pa.table({"label": labels, "word": lists.flatten().field("word")})
            groups = seen.group_by(["label", "word"]).aggregate([([], "count_all")])
            for label, word, count in zip(*groups.to_pydict().values(), strict=True):
                self._counts[place, label][word] += count
