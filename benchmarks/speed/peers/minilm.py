"""A small transformer at its fastest: all-MiniLM-L6-v2's bare encoder, int8, in ONNX Runtime.

It is given its word pieces ready-made, in batches of sentences of like length, and has no heads.
Its work is counted in our tokens of the same sentences.
"""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import onnxruntime
import pyarrow as pa
from huggingface_hub import hf_hub_download
from onnxruntime.quantization import QuantType, quantize_dynamic
from tokenizers import Tokenizer

from benchmarks.speed.bench import Bench

NAME = "int8 MiniLM"
TOKENS = 20_000
"""How many it reads in one run, on each core."""

_REPOSITORY = "Xenova/all-MiniLM-L6-v2"
_BATCH_SENTENCES, _MAX_PIECES = 16, 512


class MiniLM:
    """Reads an even sample of the batches that some documents' sentences make, on each core."""

    def __init__(self, bench: Bench, documents: pa.Table, cores: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        graph = _quantised(bench.folder)
        self._sessions = [onnxruntime.InferenceSession(graph, options) for _ in range(cores)]
        tokenizer = Tokenizer.from_file(hf_hub_download(_REPOSITORY, "tokenizer.json"))
        tokenizer.no_padding()
        tokenizer.enable_truncation(_MAX_PIECES)
        sentences, tokens = _sentences(documents)
        pieces = [encoding.ids for encoding in tokenizer.encode_batch(sentences)]
        order = np.argsort([len(ids) for ids in pieces], kind="stable")
        batches = np.split(order, range(_BATCH_SENTENCES, len(order), _BATCH_SENTENCES))
        step = max(tokens.sum() // bench.scaled(TOKENS), 1)
        sample = batches[step // 2 :: step]
        self._inputs = [_padded([pieces[i] for i in batch]) for batch in sample]
        self.tokens = cores * int(tokens[np.concatenate(sample)].sum())

    def __call__(self) -> None:
        with ThreadPoolExecutor(len(self._sessions)) as threads:
            list(threads.map(self._encode, self._sessions))

    def _encode(self, session: onnxruntime.InferenceSession) -> None:
        for inputs in self._inputs:
            session.run(None, inputs)


def _quantised(folder: Path) -> Path:
    graph = folder / "minilm-int8.onnx"
    if not graph.exists():
        exact = hf_hub_download(_REPOSITORY, "onnx/model.onnx")
        quantize_dynamic(exact, graph, per_channel=True, weight_type=QuantType.QInt8)
    return graph


def _sentences(documents: pa.Table) -> tuple[list[str], np.ndarray]:
    """Each sentence's text, and its number of our tokens."""
    rows = documents.select(["text", "sentences"]).to_pylist()
    spans = [(row["text"], span) for row in rows for span in row["sentences"]]
    texts = [text[span["start"] : span["end"]] for text, span in spans]
    return texts, np.array([span["token_end"] - span["token_start"] for _, span in spans])


def _padded(sentences: list[list[int]]) -> dict[str, np.ndarray]:
    ids, mask, types = np.zeros((3, len(sentences), max(map(len, sentences))), np.int64)
    for row, pieces in enumerate(sentences):
        ids[row, : len(pieces)], mask[row, : len(pieces)] = pieces, 1
    return {"input_ids": ids, "attention_mask": mask, "token_type_ids": types}
