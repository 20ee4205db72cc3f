"""The FCM authors' C++, as released. It is timed between the lines that it prints.

That leaves out loading the vectors and building the model. It cannot leave out reading the
instances, which the program parses anew on each pass. Pairs and paths come ready-made. Types go in
as supersenses, which it conjoins singly: as NER tags, conjoined in pairs too, they slow it down.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from benchmarks.speed.measuring import stamped_lines
from benchmarks.speed.results import Figure
from sparkfcm.documents.validation import accept
from sparkfcm.features.examples import pairable
from sparkfcm.features.gold import GoldRelations
from sparkfcm.features.pairs import pair_blocks
from sparkfcm.vectors.table import Vectors

NAME = "authors' C++"
_MAX_TOKENS, _MAX_LINE = 298, 4_999  # of its buffers; we spare it longer sentences
_DIMENSIONS = 300
_NOTHING, _RATE = "Other", 0.005


class Instance(NamedTuple):
    text: str
    words: np.ndarray  # rows of the vectors


class Timings(NamedTuple):
    training: Figure  # per epoch
    scoring: Figure


def instances(
    documents: pa.RecordBatch,
    vectors: Vectors,
    *,
    typed: bool,
    labelled: bool = True,
    every: int = 1,
) -> Iterator[Instance]:
    """Every n-th pair, in the program's format. It lower-cases words, so they go by number."""
    corpus = accept(documents, {"heads"})
    mentions, rows = pairable(corpus.given_mentions), vectors.rows_of(corpus.tokens.word)
    types = [name if typed and name else "0" for name in mentions.types.to_pylist()]
    gold = GoldRelations(corpus, mentions) if labelled else None
    for pairs in pair_blocks(corpus.tokens, mentions):
        labels = gold.labels_of(pairs.first_mention, pairs.second_mention) if gold else None
        for p in range(0, len(pairs.first_mention), every):
            start, paths = pairs.first.sentence_start[p], pairs.paths
            words = rows[start : pairs.first.sentence_end[p]]
            path = set((paths.tokens[paths.offsets[p] : paths.offsets[p + 1]] - start)[1:-1])
            sentence = "\t".join(f"{w}\tN\t0\t0\t{int(i in path)}" for i, w in enumerate(words))
            heads = pairs.first.head[p] - start, pairs.second.head[p] - start
            label = _NOTHING if labels is None else _label(labels[p].as_py())
            lines = [
                "\t".join([label, *(f"{head}\t{head}\t{words[head]}" for head in heads)]),
                sentence,
                *(f"1\t{types[m[p]]} 0" for m in (pairs.first_mention, pairs.second_mention)),
            ]
            if len(words) <= _MAX_TOKENS and len(sentence) <= _MAX_LINE:
                yield Instance("\n".join(lines) + "\n", words)


def time_passes(
    program: Path,
    train: list[Instance],
    test: list[Instance],
    vectors: Vectors,
    epochs: int,
    scratch: Path,
) -> Timings:
    """In each epoch the program trains, scores `train`, and scores `test`."""
    files = [scratch / name for name in ("train", "test", "predictions", "vectors")]
    for file, chosen in zip(files, (train, test), strict=False):
        file.write_text("".join(instance.text for instance in chosen))
    _write_vectors(files[-1], vectors, np.concatenate([one.words for one in train + test]))
    lines, peak = stamped_lines([program, *files, epochs, _RATE])
    begun = [i for i, (_, line) in enumerate(lines) if line.startswith("Iter ")]
    scored = [when for when, line in lines if line.startswith("Acc:")]
    training = [lines[i + 1][0] - lines[i][0] for i in begun]
    scoring = [scored[2 * epoch + 1] - scored[2 * epoch] for epoch in range(epochs)]
    return Timings(
        Figure(training, peak_mb=peak).per(len(train), "pairs"),
        Figure(scoring, peak_mb=peak).per(len(test), "pairs"),
    )


def _label(labels: list[dict[str, object]] | None) -> str:
    if not labels or labels[0]["label"] is None:
        return _NOTHING
    return f"{labels[0]['label']}({'e2,e1' if labels[0]['reversed'] else 'e1,e2'})"


def _write_vectors(file: Path, vectors: Vectors, used: np.ndarray) -> None:
    """In word2vec's binary format. Row 0 is left out, so that unknown words stay unknown."""
    rows = np.setdiff1d(used, [0])
    matrix = vectors.codes[rows, :_DIMENSIONS] * vectors.scales[rows, None]
    entries = (b"%d %b\n" % (row, v.tobytes()) for row, v in zip(rows, matrix, strict=True))
    file.write_bytes(b"%d %d\n" % matrix.shape + b"".join(entries))
