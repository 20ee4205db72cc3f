"""Annotated documents, tiny word vectors and small models, all made without spaCy."""

import random
import tempfile
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pyarrow as pa
from hypothesis import strategies as st

from sparkfcm.documents.batch import LAYERS, SPELLING
from sparkfcm.documents.raw_document import UNKNOWN_SCHEME, Mention, RawDocument, Relation
from sparkfcm.documents.rows import to_row
from sparkfcm.documents.schema import DOCUMENTS, ROOT
from sparkfcm.documents.validation import accept
from sparkfcm.models.recipe import make_recipe
from sparkfcm.training.local import train_locally
from sparkfcm.training.request import Request
from sparkfcm.vectors.table import write_vectors

ALL_LAYERS = (*LAYERS, SPELLING)

SMALLEST_ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
NAMES = {
    "PERSON": ["Ada", "Bob", "Cy", "Dee", "Eve", "Flo"],
    "ORG": ["Acme", "Bolt", "Crux", "Dyna", "Echo", "Flux"],
    "PLACE": ["Oslo", "Lima", "Kyiv", "Rome", "Bern", "Doha"],
}
# The first name's type, the verb, the second's type, and their relation.
PATTERNS = [
    ("PERSON", "joined", "ORG", (0, "works_for", 1)),
    ("ORG", "hired", "PERSON", (1, "works_for", 0)),
    ("ORG", "entered", "PLACE", (0, "based_in", 1)),
    ("PERSON", "married", "PERSON", (0, "spouse", 1)),
    ("PERSON", "ignored", "ORG", None),
    ("ORG", "ignored", "PLACE", None),
]
ENDINGS = ["last week", "this year", "once again", "so quietly"]
WORDS = [
    *(name for names in NAMES.values() for name in names),
    *dict.fromkeys(verb for _, verb, _, _ in PATTERNS),
    *" ".join(ENDINGS).split(),
    ".",
]


def document(text, mentions=None, relations=None, **fields):
    """A row of the documents table. Spaces part tokens, and newlines part sentences.

    A mention is (first token, end token, type) and gets the id "m0", "m1"... A relation is
    (subject's number, label, object's number), then perhaps a weight. `fields` are those of a
    `RawDocument`. By default each sentence's second token is its root and heads all the others.
    """
    sentences = [line.split(" ") for line in text.split("\n") if line]
    draft = RawDocument.from_words(text, sentences)
    draft.words = [word for sentence in sentences for word in sentence]
    draft.heads = []
    for sentence in sentences:
        start, root = len(draft.heads), min(1, len(sentence) - 1)
        draft.heads += [ROOT if i == root else start + root for i in range(len(sentence))]
    draft.lemmas = [word.lower() for word in draft.words]
    draft.pos = ["PROPN" if word[:1].isupper() else "VERB" for word in draft.words]
    draft.deps = ["ROOT" if head == ROOT else "dep" for head in draft.heads]
    draft.ner = ["O"] * len(draft.words)
    draft.parse_scheme = UNKNOWN_SCHEME
    if mentions is not None:
        listed = [
            Mention(f"m{number}", draft.tokens[first][0], draft.tokens[end - 1][1], kind)
            for number, (first, end, kind) in enumerate(mentions)
        ]
        draft.mentions = sorted(listed, key=lambda mention: (mention.start, mention.end))
    if relations is not None:
        draft.relations = [
            Relation(f"m{subject}", f"m{object}", label, *weight)
            for subject, label, object, *weight in relations
        ]
    for name, value in fields.items():
        setattr(draft, name, value)
    return to_row(draft)


def table(rows):
    return pa.Table.from_pylist(list(rows), DOCUMENTS)


def batch(rows):
    return pa.RecordBatch.from_pylist(list(rows), DOCUMENTS)


def corpus(rows, layers=ALL_LAYERS):
    return accept(batch(rows), layers)


def toy_documents(count=240, seed=0, patterns=PATTERNS, **fields):
    """Rows such as "Ada joined Acme last week .", which any model can learn perfectly."""
    draw, rows = random.Random(seed), []
    for number in range(count):
        first, verb, second, relation = patterns[number % len(patterns)]
        one, other = draw.choice(NAMES[first]), draw.choice(NAMES[second])
        text = f"{one} {verb} {other} {draw.choice(ENDINGS)} ."
        own = {"doc_id": f"toy-{seed}-{number}", "ner": [f"B-{first}", "O", f"B-{second}", *"OOO"]}
        mentions = [(0, 1, first), (2, 3, second)]
        rows.append(document(text, mentions, [relation] if relation else [], **own | fields))
    return rows


def tiny_vectors(folder, words=WORDS, dimensions=20, seed=0):
    """Write random vectors in `folder`, and return their file."""
    matrix = np.random.default_rng(seed).normal(size=(len(words), dimensions))
    return write_vectors(Path(folder), pa.array(words), np.arange(len(words)), matrix)


class TinyRequest(Request):
    """A request whose `vectors` is a file of `tiny_vectors`."""

    def plan(self, stats, **options):
        with patch("sparkfcm.training.request.load_vectors", Path):
            return super().plan(stats, **options)


def tiny_request(folder, kind="relations", *, lexicon=None, entities=None, **settings):
    return TinyRequest(make_recipe(kind, **settings), str(tiny_vectors(folder)), lexicon, entities)


def train_tiny(folder, rows, kind="relations", *, dev=None, supervisor=None, **settings):
    """Train on tiny vectors, and save the model in a new folder under `folder`."""
    own = Path(tempfile.mkdtemp(dir=folder))
    request = tiny_request(own, kind, **settings)
    return train_locally(
        request, table(rows), own / "model", dev=dev and table(dev), supervisor=supervisor
    )


def folder_of(model):
    return model.files["weights"].parent


_ODD_WORDS = ["ADA", "acme", "U.S.", "McDonald's", "42", "é", "東京", "😀", "a😀b", "-"]


@st.composite
def _forests(draw, size):
    """Heads for one sentence: each token hangs on one placed before it, or is a root."""
    order, heads = draw(st.permutations(range(size))), [ROOT] * size
    for placed, token in enumerate(order):
        heads[token] = draw(st.sampled_from([*reversed(order[:placed]), ROOT]))
    return heads


@st.composite
def random_document(draw, doc_id="random"):
    """A sound row, perhaps empty, with forests and nested, crossing and untyped mentions."""
    words = st.lists(st.sampled_from(WORDS[::3] + _ODD_WORDS), min_size=1, max_size=9)
    sentences, heads, mentions = draw(st.lists(words, max_size=3)), [], []
    for sentence in sentences:
        start, size = len(heads), len(sentence)
        heads += [ROOT if head == ROOT else start + head for head in draw(_forests(size))]
        for first in draw(st.lists(st.integers(0, size - 1), max_size=4)):
            end = min(first + draw(st.integers(1, 3)), size)
            mentions.append((start + first, start + end, draw(st.sampled_from([*NAMES, None]))))

    def layer(*values):
        return draw(st.lists(st.sampled_from(values), min_size=len(heads), max_size=len(heads)))

    relations = []
    if len(mentions) > 1:
        ends = st.lists(st.integers(0, len(mentions) - 1), min_size=2, max_size=2, unique=True)
        labels = st.sampled_from(["works_for", "based_in", "spouse"])
        relations = [(s, draw(labels), o) for s, o in draw(st.lists(ends, max_size=3))]
    return document(
        "\n".join(map(" ".join, sentences)),
        mentions,
        relations,
        doc_id=doc_id,
        heads=heads,
        pos=layer("NOUN", "PROPN", "VERB", "ADP", "PUNCT"),
        deps=layer("nsubj", "dobj", "conj", "appos"),
        ner=layer("O", "B-ORG", "I-ORG", "I-PERSON"),
    )


@st.composite
def random_documents(draw, max_size=3):
    """Up to `max_size` rows of `random_document`, with distinct ids."""
    return [draw(random_document(f"random-{i}")) for i in range(draw(st.integers(1, max_size)))]
