"""Finding and classifying mentions on one core, against spaCy's NER component alone.

The words are real and unrepeated, since they decide how many spans are worth scoring. Each of our
runs makes a new extractor. We read tags and parses that `ingest` made; spaCy gets tokens
and sentences, and runs on a sample of the same documents at the better of two batch sizes.
"""

from collections import deque
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import spacy
from spacy.tokens import Doc

from benchmarks.scaling_up import without
from benchmarks.speed.bench import Bench, count_tokens
from benchmarks.speed.measuring import measure
from benchmarks.speed.results import Faster, Figure, Result
from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.installed import DEFAULT_PIPELINE
from sparkfcm.models.model import Model
from sparkfcm.tally import Tally

_TEXTS = (("gum", "all"), ("crossre", "dev", "test"), ("semeval", "train", "test"))
_SAMPLE_EVERY = 12
_BATCH_SIZES = (32, 256)


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    documents = pa.concat_tables(bench.documents(*text) for text in _TEXTS)
    batches = without(documents, "mentions").to_batches()
    theirs = _time_spacy(documents[::_SAMPLE_EVERY], bench.repeats)
    for corpus in filter(bench.corpora.has, ("conll", "crossre")):
        model = bench.model("entities", corpus)
        _find(model, batches[:1])  # loads the kernels
        ours = measure(partial(_find, model, batches), bench.repeats)
        work = f"{corpus} model, {len(model.classes.labels)} types"
        ours = ours.per(count_tokens(documents), "tokens")
        yield Result(work, ours, Faster(20, 100), "spaCy's NER", theirs)


def _find(model: Model, batches: Sequence[pa.RecordBatch]) -> None:
    extractor = Extractor(Setup(None, model))
    for batch in batches:
        deque(extractor.extract(batch, Tally()), maxlen=0)


def _time_spacy(documents: pa.Table, repeats: int) -> Figure:
    nlp = spacy.load(DEFAULT_PIPELINE, enable=["ner"])
    ner, rows = nlp.get_pipe("ner"), documents.select(["words", "sentences"]).to_pylist()

    def blank_docs() -> Iterator[Doc]:
        for row in rows:
            starts = np.isin(range(len(row["words"])), [s["token_start"] for s in row["sentences"]])
            yield Doc(nlp.vocab, row["words"], sent_starts=starts.tolist())

    def timed(size: int, times: int) -> Figure:
        unused = [list(blank_docs()) for _ in range(times)]
        return measure(lambda: deque(ner.pipe(unused.pop(), batch_size=size), maxlen=0), times)

    best = min(_BATCH_SIZES, key=lambda size: timed(size, 1).cost)
    return timed(best, repeats).per(count_tokens(documents), "tokens")
