"""`load(MODEL).relations(texts)` on one core, from raw text to rows, in turn with MiniLM."""

import os
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import sparkfcm
from benchmarks.speed import texts
from benchmarks.speed.bench import Bench, count_tokens
from benchmarks.speed.measuring import DRIVER, measure, take_turns
from benchmarks.speed.peers import minilm
from benchmarks.speed.results import Faster, Result
from sparkfcm.serving.predictor import Predictor

VARIED_TOKENS = 2_000_000
_SMALL_CALLS, _PEER_TEXTS = 100, 1_000


def run(bench: Bench, scratch: Path) -> Iterator[Result]:
    folders = {corpus: bench.extractor_folder(corpus) for corpus in ("ade", "crossre")}
    news = texts.news(bench)
    few = news[:_SMALL_CALLS]
    workloads = {  # each has the texts of every call
        "news": ([news], Faster(25, 60)),
        "Wikipedia": ([texts.wikipedia(bench)], Faster(25, 60)),
        "varied": ([list(texts.varied(bench, VARIED_TOKENS))], Faster(25, 60)),
        "news, an article a call": ([[text] for text in few], Faster()),
        "news, a sentence a call": ([[s] for s in texts.sentences(few)[:_SMALL_CALLS]], Faster()),
    }
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    models = {corpus: sparkfcm.load(folder) for corpus, folder in folders.items()}
    for model in models.values():
        model.relations(few)  # loads the kernels
    for name, (calls, bound) in workloads.items():
        documents = texts.segmented([text for call in calls for text in call])
        tokens, peer = count_tokens(documents), minilm.MiniLM(bench, documents[:_PEER_TEXTS])
        ours = [partial(_call, model, calls) for model in models.values()]
        theirs, *figures = take_turns([peer, *ours], bench.repeats, DRIVER)
        theirs = theirs.per(peer.tokens, "tokens")
        note = f"{name}: {tokens:,} tokens in {len(calls)} calls."
        for corpus, figure in zip(models, figures, strict=True):
            figure = figure.per(tokens, "tokens")
            yield Result(f"{name}, {corpus}", figure, bound, minilm.NAME, theirs, note)
    for corpus, folder in folders.items():
        loading = measure(partial(sparkfcm.load, folder), bench.repeats)
        yield Result(f"load, {corpus}", loading)


def _call(model: Predictor, calls: Sequence[Sequence[str]]) -> None:
    for call in calls:
        model.relations(call)
