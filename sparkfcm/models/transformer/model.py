"""A fine-tuned transformer: its files, and the one pass of its encoder over some sentences."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sparkfcm.documents.batch import DocumentBatch
from sparkfcm.models.labels import Classes
from sparkfcm.models.manifest import ENCODER, HEADS, PIECES, Calibration, TeacherManifest
from sparkfcm.models.transformer.extra import TO_SCORE, require_extra
from sparkfcm.models.transformer.heads import Heads
from sparkfcm.models.transformer.pieces import Pieces, PieceTokenizer
from sparkfcm.models.transformer.reading import Reading
from sparkfcm.primitives.array_file import read_arrays
from sparkfcm.primitives.lists import offsets_of

BLOCK_WORDS = 16_384
BATCH_PIECES = 512

Encoder = Callable[[np.ndarray], np.ndarray]
"""From piece ids, (windows, pieces), to vectors, (windows, pieces, size)."""


class Labels(NamedTuple):
    """What the training data says there is to find."""

    types: Classes  # NOTHING alone if no mention had a type; then none can be found
    relations: Classes
    max_width: int  # of a found mention, in words
    same_type_nests: bool  # whether a mention may hold another of its own type


class Calibrations(NamedTuple):
    mentions: Calibration = Calibration()
    pairs: Calibration = Calibration()  # of mentions that are known to be right


@dataclass(frozen=True)
class Transformer:
    encoder: Encoder
    tokenizer: PieceTokenizer
    weights: Mapping[str, np.ndarray]  # of the heads
    labels: Labels
    calibrations: Calibrations = Calibrations()  # noqa: RUF009  it is immutable

    @classmethod
    def load(cls, manifest: TeacherManifest, files: Mapping[str, Path]) -> "Transformer":
        require_extra(TO_SCORE)
        labels = Labels(
            Classes.of([(name, False) for name in manifest.types], ()),
            Classes.of(manifest.relations, manifest.symmetric),
            manifest.max_width,
            manifest.same_type_nests,
        )
        return cls(
            open_encoder(files[ENCODER]),
            PieceTokenizer(files[PIECES].read_text(encoding="utf-8"), manifest.window),
            read_arrays(files[HEADS]),
            labels,
            Calibrations(manifest.mentions, manifest.pairs),
        )

    def read(self, corpus: DocumentBatch, sentences: np.ndarray) -> Iterator[Reading]:
        """Encode some sentences, given in rising order, a bounded block at a time."""
        lengths = np.diff(corpus.sentence_bounds)[sentences]
        sentences, blocks = sentences[lengths > 0], np.cumsum(lengths[lengths > 0]) // BLOCK_WORDS
        for block in np.unique(blocks):
            chosen = sentences[blocks == block]
            words = self._word_vectors(self.tokenizer.split(corpus, chosen))
            heads = Heads(self.weights, self.labels.relations, words)
            yield Reading(corpus, chosen, heads, self.labels.types, self.labels.max_width)

    def _word_vectors(self, sentences: Sequence[Pieces]) -> np.ndarray:
        """Average each word's pieces.

        A batch holds windows of exactly one length. Padding would waste time, and would change
        the order of sums, whose last bit can tip an int8 rounding and so grow layer by layer.
        """
        windows = [window for sentence in sentences for window in sentence.windows]
        by_length = defaultdict(list)
        vectors: dict[int, np.ndarray] = {}
        for number, window in enumerate(windows):
            by_length[len(window.ids)].append(number)
        for length, numbers in by_length.items():
            for batch in np.array_split(numbers, -(-len(numbers) * length // BATCH_PIECES)):
                encoded = self.encoder(np.stack([windows[number].ids for number in batch]))
                vectors.update(zip(batch.tolist(), encoded, strict=True))
        pieces = np.concatenate([vectors.pop(n)[window.own] for n, window in enumerate(windows)])
        counts = np.concatenate([sentence.per_word for sentence in sentences])
        firsts = offsets_of(counts)[:-1]
        words = pieces[firsts]
        for place in range(1, counts.max()):  # several times as fast as np.add.reduceat
            longer = np.flatnonzero(counts > place)
            words[longer] += pieces[firsts[longer] + place]
        words /= counts[:, None].astype(np.float32)
        return words


def open_encoder(path: Path) -> Encoder:
    """Run an ONNX graph on one thread, since Spark runs a task on each core."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 3
    # Without this, int8 sums can overflow on x86 processors that lack VNNI.
    options.add_session_config_entry("session.x64quantprecision", "1")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return lambda ids: session.run(None, {"ids": ids})[0]
