"""Every template, and the sets that `--features` and `--model` choose from.

A stored model names its templates with their versions. So never change what a released template
emits: add a row with the next version, and keep the old one out of every set.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from sparkfcm.documents.batch import SPELLING, WORD_CLASSES, Tokens
from sparkfcm.errors import SparkfcmError
from sparkfcm.features.columns import Output
from sparkfcm.features.templates import baseline, documents, fcm, fm, gaps, names, roles, syntax
from sparkfcm.features.templates import untagged_pairs as pairs
from sparkfcm.features.templates import untagged_spans as spans

WORDS, SPARSE = "words", "sparse"


@dataclass(frozen=True)
class Template:
    """A kernel over a block of candidates, and what the rest of the code must know about it."""

    name: str
    kernel: Callable[[Tokens, Any, Output], None]
    emits: str  # WORDS: (token, role), for the embedding term. SPARSE: hashes, for the others
    sets: str  # names, with spaces between
    layers: str = ""  # what it reads beside the words, with spaces between
    typed: bool = False  # whether it is conjoined with the mentions' types
    version: int = 1

    @cached_property
    def key(self) -> str:
        """Its name in manifests, and its column's."""
        return f"{self.name}_v{self.version}"


PAIR_TEMPLATES = [
    Template("heads", fcm.heads, WORDS, "paper full fast", typed=True),
    Template("context", fcm.context, WORDS, "paper full"),
    Template("in_between", fcm.in_between, WORDS, "paper", typed=True),
    Template("on_path", fcm.on_path, WORDS, "paper full", "heads", typed=True),
    Template("untyped_heads", fcm.heads, WORDS, "head-only"),
    Template("head_steps", roles.head_steps, WORDS, "full", "heads deps"),
    Template("head_links", roles.head_links, WORDS, "full", "heads pos"),
    Template("head_gaps", roles.head_gaps, WORDS, "full fast"),
    Template("path_steps", roles.path_steps, WORDS, "full", "heads deps"),
    Template("path_links", roles.path_links, WORDS, "full", "heads pos"),
    Template("mention_words", baseline.mention_words, SPARSE, "paper full fast"),
    Template("between_words", baseline.between_words, SPARSE, "paper full fast"),
    Template("outer_words", baseline.outer_words, SPARSE, "paper full fast"),
    Template("arrangement", baseline.arrangement, SPARSE, "paper full fast", typed=True),
    Template("phrase_heads", baseline.phrase_heads, SPARSE, "paper full", "pos"),
    Template("governors", baseline.governors, SPARSE, "paper full", "heads", typed=True),
    Template("dependencies", baseline.dependencies, SPARSE, "paper full", "heads deps"),
    Template("core_path", syntax.core_path, SPARSE, "full", "heads deps lemmas", typed=True),
    Template("path_lemmas", syntax.path_lemmas, SPARSE, "full", "heads deps lemmas", typed=True),
    Template("path_ngrams", syntax.path_ngrams, SPARSE, "full", "heads deps lemmas"),
    Template("list_places", gaps.list_places, SPARSE, "full", "pos", typed=True),
    Template("gap_edges", gaps.gap_edges, SPARSE, "full", "pos", typed=True),
    Template("gap_patterns", gaps.gap_patterns, SPARSE, "full", "pos lemmas"),
    Template("head_forms", syntax.head_forms, SPARSE, "full", f"heads deps pos lemmas {SPELLING}"),
    Template("gap_roles", pairs.gap_roles, WORDS, "fast", WORD_CLASSES),
    Template("gap_cues", pairs.gap_cues, WORDS, "fast", WORD_CLASSES),
    Template("gap_links", pairs.gap_links, WORDS, "fast", WORD_CLASSES),
    Template("outer_cues", pairs.outer_cues, WORDS, "fast", WORD_CLASSES),
    Template("list_positions", gaps.list_places, SPARSE, "fast", WORD_CLASSES, typed=True),
    Template("gap_ends", gaps.gap_edges, SPARSE, "fast", WORD_CLASSES, typed=True),
    Template("gap_phrases", pairs.gap_phrases, SPARSE, "fast", WORD_CLASSES),
    Template("gap_skeleton", pairs.gap_skeleton, SPARSE, "fast", WORD_CLASSES),
    Template("cue_forms", pairs.cue_forms, SPARSE, "fast", WORD_CLASSES, typed=True),
    Template("rivals", pairs.rivals, SPARSE, "fast", WORD_CLASSES, typed=True),
    Template("head_classes", pairs.head_classes, SPARSE, "fast", WORD_CLASSES),
    Template("list_edges", pairs.list_edges, SPARSE, "fast", WORD_CLASSES),
]

DOCUMENT_TEMPLATES = [
    Template("prominence", documents.prominence, SPARSE, "paper full fast", typed=True),
    Template("entity_meetings", documents.entity_meetings, SPARSE, "paper full fast", typed=True),
    Template("entity_names", documents.entity_names, SPARSE, "paper full fast"),
    Template("entity_company", documents.entity_company, SPARSE, "paper full fast"),
    Template("competitors", documents.competitors, SPARSE, "paper full fast", typed=True),
    Template("gaps_elsewhere", documents.gaps_elsewhere, SPARSE, "paper full fast", typed=True),
]
"""Of pairs too, but only for a model that reads more than a sentence at a time."""

SPAN_TEMPLATES = [
    Template("context_words", fm.context_words, SPARSE, "paper full fast"),
    Template("letter_case", fm.letter_case, SPARSE, "paper full fast", SPELLING),
    Template("span_words", names.span_words, SPARSE, "full fast"),
    Template("ordered_context", names.ordered_context, SPARSE, "full fast"),
    Template("shapes", names.shapes, SPARSE, "full fast", SPELLING),
    Template("span_tags", names.span_tags, SPARSE, "full", "pos"),
    Template("span_syntax", names.span_syntax, SPARSE, "full", "heads deps"),
    Template("span_ner", names.span_ner, SPARSE, "full", "ner"),
    Template("span_roles", names.span_roles, WORDS, "full fast"),
    Template("neighbour_roles", names.neighbour_roles, WORDS, "full"),
    Template("edge_clusters", spans.edge_clusters, SPARSE, "fast", WORD_CLASSES),
    Template("span_kinds", spans.span_kinds, SPARSE, "fast", WORD_CLASSES),
    Template("edge_habits", spans.edge_habits, SPARSE, "fast", WORD_CLASSES),
    Template("edge_roles", spans.edge_roles, WORDS, "fast", WORD_CLASSES),
    Template("span_bag", spans.span_bag, WORDS, "fast", WORD_CLASSES),
    Template("topic", spans.topic, WORDS, "fast", WORD_CLASSES),
    Template("nearest_words", spans.nearest_words, WORDS, "fast", WORD_CLASSES),
    Template("token_kinds", spans.token_kinds, SPARSE, "boundaries", WORD_CLASSES),
    Template("token_window", spans.token_window, WORDS, "boundaries", WORD_CLASSES),
]


def templates_by_key(keys: Iterable[str]) -> tuple[Template, ...]:
    """Find the templates that a model or a pairs table names."""
    known = {t.key: t for t in PAIR_TEMPLATES + DOCUMENT_TEMPLATES + SPAN_TEMPLATES}
    for key in keys:
        if key not in known:
            raise SparkfcmError(f"this release has no template {key!r}; upgrade sparkfcm")
    return tuple(known[key] for key in keys)


def layers_of(templates: Iterable[Template]) -> frozenset[str]:
    """All that the templates read beside the words."""
    return frozenset(layer for template in templates for layer in template.layers.split())
