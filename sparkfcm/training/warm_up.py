"""Compiles every kernel, by training and using tiny models."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa

from sparkfcm.extraction.extractor import Extractor, Setup
from sparkfcm.formats.local import read_documents
from sparkfcm.formats.options import IngestOptions
from sparkfcm.formats.text import read_texts
from sparkfcm.models.kernels.adagrad import WeightTable
from sparkfcm.models.model import EntityModel, RelationModel, StoredModel, by_kind
from sparkfcm.models.recipe import make_recipe
from sparkfcm.settings import ENTITIES, EXTRACTOR, RELATIONS
from sparkfcm.tally import Tally
from sparkfcm.training.distributed.collective import SingleWorker
from sparkfcm.training.distributed.exchange import Exchange
from sparkfcm.training.local import train_locally
from sparkfcm.training.request import Request

_DOCUMENT = {
    "text": "Ada joined Acme",
    "mentions": [
        {"id": "a", "start": 0, "end": 3, "type": "A"},
        {"id": "b", "start": 11, "end": 15, "type": "B"},
    ],
    "relations": [{"subject": "a", "object": "b", "label": "joined"}],
}


class _TwoOfAKind(SingleWorker):
    size = 2


def warm_up() -> None:
    """Also caches the default tokenizer rules."""
    list(read_texts(pa.array(["a.txt"]), pa.array(["Some text"])))
    read_documents([{"text": "Some text", "tokens": [(0, 4), (5, 9)]}], IngestOptions(parse=False))
    documents = read_documents([_DOCUMENT, _DOCUMENT | {"relations": []}] * 10)
    with tempfile.TemporaryDirectory() as folder:
        for kind in (RELATIONS, ENTITIES, EXTRACTOR):
            train_locally(Request(make_recipe(kind, epochs=1)), documents, Path(folder, kind))
        across = Request(make_recipe(RELATIONS, epochs=1, window=1))
        train_locally(across, documents, Path(folder, "across"))
        relations = RelationModel.load(Path(folder, RELATIONS))
        entities = EntityModel.load(Path(folder, ENTITIES))
        models = (relations, entities), by_kind(StoredModel.load(Path(folder, EXTRACTOR)))
        raw = read_documents([str(_DOCUMENT["text"])])
        for batch in pa.concat_tables([documents, raw]).to_batches():
            for pair in models:
                list(Extractor(Setup(*pair)).extract(batch, Tally()))
        weights = np.zeros((1, 1), np.float32)
        table = WeightTable(weights, weights, np.ones(1, np.uint8), 0.0, 0.0)
        Exchange([table], _TwoOfAKind(), Path(folder)).merge()
