"""A batch of documents as flat arrays, in which every index counts from the batch's start."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.documents.heads import find_heads
from sparkfcm.documents.schema import ROOT
from sparkfcm.documents.spelling import Spelling, spell
from sparkfcm.documents.trees import measure_depths
from sparkfcm.primitives.distinct import distinct_strings
from sparkfcm.primitives.hashing import hash_runs, hash_strings
from sparkfcm.primitives.lists import (
    gather,
    integers,
    join,
    lengths_of,
    offsets_of,
    owners_of,
    pack,
)
from sparkfcm.primitives.strings import Texts, as_strings
from sparkfcm.vectors.identity import identify, identify_in_any_case

LAYERS = ("lemmas", "pos", "deps", "ner", "heads")
"""The columns that a document may lack."""

SPELLING, WORD_CLASSES = DERIVED_LAYERS = "spelling", "word_classes"
"""Layers that are worked out from the words; the second by `WordsOnlyBatch`."""

Encoding = Callable[[pa.Array], np.ndarray]


class WordClasses(NamedTuple):
    """One value per token: its word's `vectors.traits.WordTraits`, and a tag of sorts."""

    broad_cluster: np.ndarray
    narrow_cluster: np.ndarray
    rarity: np.ndarray
    usual_case: np.ndarray
    kind: np.ndarray  # a function word or a symbol is a kind of its own; other words go by case


class Tokens(NamedTuple):
    """One value per token. A layer that was not asked for is all zeros."""

    word: np.ndarray  # identity
    lemma: np.ndarray  # identity, in lower case
    pos: np.ndarray
    dep: np.ndarray
    dep_type: np.ndarray  # without its subtype: conj for conj:and
    ner: np.ndarray  # the type alone, or 0 outside a name
    ner_tag: np.ndarray  # with its B- or I-
    head: np.ndarray
    depth: np.ndarray
    spelling: Spelling
    classes: WordClasses
    word_number: np.ndarray  # in `distinct_words`
    distinct_words: np.ndarray  # not per token: each identity once


class Spans(NamedTuple):
    """One value per span of tokens."""

    start: np.ndarray
    end: np.ndarray
    head: np.ndarray
    sentence_start: np.ndarray
    sentence_end: np.ndarray
    level: np.ndarray  # a hash, or 0

    def take(self, chosen: np.ndarray | slice) -> "Spans":
        return Spans(*(field[chosen] for field in self))

    def keys(self) -> np.ndarray:
        """One number per span, in text order."""
        return pack(self.start, self.end)


@dataclass(frozen=True)
class Mentions:
    """Spans with what users know them by."""

    spans: Spans
    sentence: np.ndarray
    start: np.ndarray  # characters
    end: np.ndarray
    ids: pa.Array
    types: pa.Array
    confidence: np.ndarray  # a found mention's chance of being one; NaN for any other
    entity_ids: pa.Array  # null unless given
    identities: pa.StructArray | None = None  # see `extraction.identity.resolution`

    def __len__(self) -> int:
        return len(self.sentence)

    def take(self, chosen: np.ndarray) -> "Mentions":
        places = self.sentence[chosen], self.start[chosen], self.end[chosen]
        names = self.ids.take(chosen), self.types.take(chosen)
        identities = None if self.identities is None else self.identities.take(chosen)
        others = self.confidence[chosen], self.entity_ids.take(chosen)
        return Mentions(self.spans.take(chosen), *places, *names, *others, identities)

    def identity(self, field: str) -> pa.Array:
        """Each mention's `entity` or `name`, which `Extractor.predict` has worked out."""
        assert self.identities is not None
        return self.identities.field(field)

    def in_text_order(self) -> "Mentions":
        return self.take(np.argsort(self.spans.keys(), kind="stable"))

    def joined(self, other: "Mentions") -> "Mentions":
        """This set followed by the other."""
        return Mentions(
            join([self.spans, other.spans]),
            np.append(self.sentence, other.sentence),
            np.append(self.start, other.start),
            np.append(self.end, other.end),
            pa.concat_arrays([self.ids, other.ids]),
            pa.concat_arrays([self.types, other.types]),
            np.append(self.confidence, other.confidence),
            pa.concat_arrays([self.entity_ids, other.entity_ids]),
        )


class Nested:
    """A list column, flattened."""

    def __init__(self, lists: pa.Array) -> None:
        self.values = lists.flatten()
        self.offsets = offsets_of(lengths_of(lists))
        self.document = owners_of(self.offsets)

    def __getitem__(self, field: str) -> np.ndarray:
        return integers(self.values.field(field))


class DocumentBatch:
    """Some columns of the documents table. Make one with `validation.accept`, which checks it."""

    def __init__(self, batch: pa.RecordBatch, layers: Collection[str]) -> None:
        self.batch = batch
        self.layers = frozenset(layers)
        self.words = Nested(batch["words"])
        self.sentences = Nested(batch["sentences"])

    def __len__(self) -> int:
        return self.batch.num_rows

    @cached_property
    def texts(self) -> Texts:
        return Texts(self.batch["text"])

    @cached_property
    def sentence_bounds(self) -> np.ndarray:
        """Sentence `s` holds the tokens from `sentence_bounds[s]` to `sentence_bounds[s + 1]`."""
        ends = self.sentences["token_end"] + self.words.offsets[self.sentences.document]
        return np.append(np.int32(0), ends)

    @cached_property
    def sentence_of_token(self) -> np.ndarray:
        return owners_of(self.sentence_bounds)

    @cached_property
    def sentence_keys(self) -> np.ndarray:
        """A hash of each sentence's words, by which a model knows its training text again."""
        return hash_runs(self.tokens.word, self.sentence_bounds[:-1], self.sentence_bounds[1:])

    @cached_property
    def vocabulary(self) -> tuple[np.ndarray, pa.Array]:
        """Each token's number among the distinct words, and those words."""
        return distinct_strings(self.words.values)

    @cached_property
    def tokens(self) -> Tokens:
        count = len(self.words.values)
        absent = np.zeros(count, np.int64)
        numbers, words = self.vocabulary
        spelling = Spelling(*[absent] * len(Spelling._fields))
        if SPELLING in self.layers:
            spelling = Spelling(*(gather(field, numbers) for field in spell(words)))

        def layer(name: str, encode: Encoding = hash_strings) -> np.ndarray:
            return encode(self.batch[name].flatten()) if name in self.layers else absent

        head = np.full(count, ROOT, np.int32)
        if "heads" in self.layers:
            head = integers(self.batch["heads"].flatten())
            head += gather(self.words.offsets, self.words.document) * (head != ROOT)
        depth = measure_depths(head, self.sentence_bounds)
        identities = identify(words)
        dep = dep_type = layer("deps")
        if "deps" in self.layers and ord(":") in as_strings(self.batch["deps"].flatten()).data:
            dep_type = layer("deps", _once_each(_hash_dep_types))
        return Tokens(
            word=gather(identities, numbers),
            lemma=layer("lemmas", _once_each(identify_in_any_case)),
            pos=layer("pos"),
            dep=dep,
            dep_type=dep_type,
            ner=layer("ner", _once_each(_hash_ner_types)),
            ner_tag=layer("ner"),
            head=head,
            depth=depth,
            spelling=spelling,
            classes=WordClasses(*[absent] * len(WordClasses._fields)),
            word_number=numbers,
            distinct_words=identities,
        )

    @property
    def written_words(self) -> np.ndarray:
        """Each token's identity, in the case that the text has."""
        return self.tokens.word

    @cached_property
    def listed(self) -> Nested:
        """The `mentions` column."""
        return Nested(self.batch["mentions"])

    @cached_property
    def facts(self) -> Nested:
        """The `facts` column, which only training and evaluation read."""
        return Nested(self.batch["facts"])

    @cached_property
    def given_mentions(self) -> Mentions:
        listed = self.listed
        base = self.words.offsets[listed.document]
        start, end, head = (listed[name] + base for name in ("token_start", "token_end", "head"))
        ids, types, levels = (listed.values.field(name) for name in ("id", "type", "level"))
        spans = self.spans(start, end, head)._replace(level=hash_strings(levels))
        places = self.sentence_of_token[head], listed["start"], listed["end"]
        entity_ids = listed.values.field("entity_id")
        return Mentions(spans, *places, ids, types, np.full(len(head), np.nan), entity_ids)

    def spans(self, start: np.ndarray, end: np.ndarray, head: np.ndarray) -> Spans:
        """Place token ranges in the sentences of their heads, cutting off what lies outside."""
        sentence, bounds = self.sentence_of_token[head], self.sentence_bounds
        first, limit, level = bounds[sentence], bounds[sentence + 1], np.zeros(len(head), np.int64)
        return Spans(np.maximum(start, first), np.minimum(end, limit), head, first, limit, level)

    def new_spans(self, start: np.ndarray, end: np.ndarray) -> Spans:
        """As `spans`, for ranges whose heads are not known. Needs the layers `heads` and `pos`."""
        return self.spans(start, end, find_heads(self.tokens.depth, self.tokens.pos, start, end))

    def new_mentions(self, spans: Spans, types: pa.Array) -> Mentions:
        """Make mentions of spans that the documents do not list. Their ids are "start-end"."""
        start = integers(self.batch["token_starts"].flatten())[spans.start]
        end = integers(self.batch["token_ends"].flatten())[spans.end - 1]
        ids = pc.binary_join_element_wise(
            *(pa.array(at).cast(pa.string()) for at in (start, end)), "-"
        )
        places = self.sentence_of_token[spans.head], start, end
        unknown = np.full(len(start), np.nan), pa.nulls(len(start), pa.string())
        return Mentions(spans, *places, ids, types, *unknown)

    def document_of(self, mentions: Mentions) -> np.ndarray:
        return self.sentences.document[mentions.sentence]

    def sentence_index(self, sentence: np.ndarray) -> np.ndarray:
        """Number sentences from the start of their own document."""
        return sentence - self.sentences.offsets[self.sentences.document[sentence]]


def ner_types(tags: pa.Array) -> pa.Array:
    """Each NER tag without its prefix; empty outside a name."""
    return pc.utf8_slice_codeunits(tags, 2)


def _hash_ner_types(tags: pa.Array) -> np.ndarray:
    return hash_strings(ner_types(tags))


def _hash_dep_types(labels: pa.Array) -> np.ndarray:
    return hash_strings(pc.replace_substring_regex(labels, ":.*", ""))


def _once_each(encode: Encoding) -> Encoding:
    """For an encoding that costs more than finding the distinct values does."""

    def encode_distinct(values: pa.Array) -> np.ndarray:
        numbers, distinct = distinct_strings(values)
        return gather(encode(distinct), numbers)

    return encode_distinct


def columns_for(layers: Collection[str], *, offsets: bool) -> list[str]:
    """The columns that a batch with these layers reads. New mentions need the `offsets`."""
    wanted = [name for name in LAYERS if name in layers]
    if offsets:
        wanted += ["token_starts", "token_ends"]
    return ["doc_id", "text", "words", "sentences", "mentions", *wanted]
